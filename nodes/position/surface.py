"""The depth of a thing, from the pixels of its mask.

A mask's pixels are not all the thing's: depth is never quite aligned at the rim, and a hole or a
pane shows what is behind. So the surround is taken as a plane, and what stands out from it is the
thing. A thing that lies flush, such as a book or a poster, must have depth nearly all over.

Planes are fitted to inverse depth, in which a plane in space is linear in the pixels.
"""

from typing import NamedTuple

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.boxes import box_of
from foveate.kernels.segmentation.masks import fill

RELIEF = 0.015  # share of the depth by which a point must be nearer than a plane, to stand out
_SIDE = 32  # samples across a thing, which bounds the work
_RIM = 0.3  # share of the way from the outline to the innermost point, whose depth is not used
# the ring's inner and outer distance from the outline, in sides of the thing
_SURROUND = 0.15, 0.35
_STANDING = 0.15  # share of a mask that must stand out; with less, the thing counts as flush
_MOST = 0.5  # share of a mask from which all that stands out counts, even if it joins the surround
_FLUSH = 0.7  # share of a mask that must have depth, if too little stands out
_FLAT = 0.8  # share of a thing's points that lie on a plane, if it is flat
# how far a point on a plane may be from it: the larger of these shares of the depth and of the
# thing's size
_ROUGHNESS = 0.005, 0.02
_FEWEST = 8  # samples; fewer are too few for a plane or a median
_TRIALS = np.random.default_rng(0).random((32, 3))  # RANSAC's triples; fixed, so a replay is exact
_FITTED = 256  # the most samples that a plane is fitted to


class Surface(NamedTuple):
    """What the sensor saw of a thing."""

    pixels: Array  # (N, 2)
    metres: Array  # (N,)

    @property
    def depth(self) -> float:
        return float(np.median(self.metres))

    def plane(self, size: float) -> Array | None:
        """The plane that the thing lies in, or None if it is not flat.

        `size` is its longest side, as a share of its depth.
        """
        tolerance = max(_ROUGHNESS[0], _ROUGHNESS[1] * size)
        plane = fit_plane(self.pixels, self.metres, tolerance)
        if plane is None:
            return None
        on_it = abs(self.metres / depth_on(plane, self.pixels) - 1) < tolerance
        return plane if on_it.mean() >= _FLAT else None


class _Patch:
    """Samples of the depth in and around an outline. Arrays are (rows, columns)."""

    def __init__(self, depth: Array, outline: Array) -> None:
        box = box_of(outline)
        side = max(float(np.prod(box[2:] - box[:2])) ** 0.5, 8.0)
        self.step = max(int(side // _SIDE), 1)
        margin = _SURROUND[1] * side + 1
        bounds = (box + np.repeat([-margin, margin], 2)).clip(0, np.tile(depth.shape[::-1], 2))
        x0, y0, x1, y1 = bounds.astype(int).tolist()
        self.origin = np.array([x0, y0])
        self.metres = depth[y0 : y1 : self.step, x0 : x1 : self.step] * np.float32(0.001)
        self.valid = self.metres > 0
        self._side = side / self.step
        self.mask = np.zeros(self.metres.shape, np.uint8)
        if self.metres.size:
            self.mask = fill((outline - self.origin) / self.step, self.metres.shape)

    def core(self) -> Array:
        """The mask without its rim."""
        inward = cv2.distanceTransform(np.pad(self.mask, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
        return np.asarray(inward > _RIM * inward.max())

    def surround(self) -> Array:
        outward = cv2.distanceTransform(1 - self.mask, cv2.DIST_L2, 3) / self._side
        return np.asarray((outward > _SURROUND[0]) & (outward < _SURROUND[1]))

    def surface(self, chosen: Array) -> Surface:
        rows, columns = np.nonzero(chosen & self.valid)
        return Surface(np.c_[columns, rows] * self.step + self.origin, self.metres[rows, columns])

    def relief(self, surround: Array) -> Array | None:
        """How far each sample stands out from the surround's plane; 0 where it has no depth."""
        plane = fit_plane(*self.surface(surround), RELIEF / 2)
        if plane is None:
            return None
        return plane_relief(np.r_[plane[:2] * self.step, plane @ (*self.origin, 1)], self.metres)


def own_surface(depth: Array, outline: Array) -> Surface | None:
    """None where there is too little depth to be sure that it is the thing's."""
    patch = _Patch(depth, outline)
    if not (patch.valid & patch.mask).any():
        return None
    core, surround = patch.core(), patch.surround()
    heights = patch.relief(surround)
    standing = patch.valid if heights is None else heights > RELIEF
    standing_share = standing[core].mean()
    if standing_share < _STANDING:
        chosen, least = patch.valid & ~standing, _FLUSH
    elif standing_share > _MOST:
        chosen, least = standing, _MOST
    else:
        # A piece that goes on into the surround may be something else, in front of the thing.
        pieces = cv2.connectedComponents(standing.view(np.uint8))[1]
        chosen, least = standing & ~np.isin(pieces, pieces[surround]), _STANDING
    enough = chosen[core].sum() >= max(least * core.sum(), _FEWEST)
    return patch.surface(chosen & core) if enough else None


def plane_relief(plane: Array, metres: Array) -> Array:
    """The share of the plane's depth by which each sample of a grid is nearer; 0 in a hole."""
    rows, columns = np.ogrid[: len(metres), : metres.shape[1]]
    return np.asarray((metres > 0) - metres * (plane[0] * columns + (plane[1] * rows + plane[2])))


def depth_on(plane: Array, pixels: Array) -> Array:
    return np.asarray(1 / np.maximum(pixels @ plane[:2] + plane[2], 1e-6))


def fit_plane(pixels: Array, metres: Array, tolerance: float) -> Array | None:
    """(a, b, c) with 1 / depth = a·x + b·y + c for as many points as can be, by RANSAC."""
    if len(metres) < _FEWEST:
        return None
    every = len(metres) // _FITTED + 1
    pixels, metres = pixels[::every], metres[::every]
    centre = pixels.mean(axis=0)
    terms = np.c_[pixels - centre, np.ones(len(metres))] * metres[:, None]  # terms @ plane = 1
    triples = terms[(_TRIALS * len(terms)).astype(int)]
    triples = triples[abs(np.linalg.det(triples)) > 1e-6]
    if not len(triples):
        return None
    planes = np.linalg.solve(triples, np.ones(3))
    misses = abs(planes @ terms.T - 1)
    plane = planes[np.minimum(misses, tolerance).sum(axis=1).argmin()]
    near = terms[abs(terms @ plane - 1) < tolerance]
    a, b, c = np.linalg.lstsq(near.T @ near, near.sum(axis=0))[0]
    return np.array([a, b, c - a * centre[0] - b * centre[1]])
