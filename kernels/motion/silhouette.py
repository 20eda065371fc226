"""Follow a mask by its colours, which needs no texture.

Points inside the mask should keep their colours. Points just outside it should not have the colour
that lies just inside, which is what holds a plain thing's size and angle.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.polygons import area
from foveate.kernels.jit.compiler import inline, kernel
from foveate.kernels.segmentation.masks import fill

_INNER, _OUTER = 160, 64  # points
_SIDE = 44  # pixels: a mask is followed at the halving that leaves the root of its area under this
_TOLERANCE = 42.0  # levels, summed over the channels, at which a colour half fits
_RIM_WEIGHT = 0.35  # of the outer points together, against the inner
_INERTIA = 0.04  # the cost of lying one radius from where the mask was expected
_STIFFNESS = 0.6  # the same for a turn of one radian, and a quarter of it for growing e-fold


class Silhouette(NamedTuple):
    level: int
    centre: Array  # pixels of the picture
    radius: float  # pixels of the level, as are the points, which are taken from the centre
    points: Array  # (N, 2): the inner ones, and then the outer
    colours: Array  # (N, 3)
    inner: int


class ColourPyramid:
    """A picture and its halvings, each made when first needed."""

    def __init__(self, picture: Array) -> None:
        self._levels = [np.require(picture, requirements=["C", "W"])]

    def __getitem__(self, level: int) -> Array:
        while len(self._levels) <= level:
            self._levels.append(cv2.pyrDown(self._levels[-1]))
        return self._levels[level]


def make_silhouette(pyramid: ColourPyramid, outline: Array) -> Silhouette:
    level = max(math.ceil(math.log2(max(area(outline), 1) ** 0.5 / _SIDE)), 0)
    image, corners = pyramid[level], outline / 2**level
    low = np.floor(corners.min(axis=0)).astype(int) - 4
    mask = fill(corners - low, (np.ptp(corners, axis=0).astype(int) + 10)[::-1].tolist())
    # Each point outside learns which point inside is nearest.
    distances, nearest = cv2.distanceTransformWithLabels(
        1 - mask, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    own, rim = np.argwhere(mask), np.argwhere((distances > 1.5) & (distances < 3.5))
    inner, outer = (p[np.arange(n) * len(p) // n] for p, n in ((own, _INNER), (rim, _OUTER)))
    sources = np.vstack([inner, own[nearest[outer[:, 0], outer[:, 1]].astype(int) - 1]])
    points = np.vstack([inner, outer])

    def colours(places: Array) -> Array:
        y, x = np.clip(places + low[::-1], 0, np.array(image.shape[:2]) - 1).T
        return np.asarray(image[y, x], np.float32)

    wanted = colours(sources)
    telling = abs(wanted - colours(points)).sum(axis=1) > _TOLERANCE
    telling[:_INNER] = True
    centre = inner.mean(axis=0)
    offsets = np.ascontiguousarray((points - centre)[telling, ::-1], np.float32)
    radius = float(np.sqrt((offsets[:_INNER] ** 2).sum(axis=1).mean())) + 1
    middle = (centre[::-1] + low) * 2**level
    return Silhouette(level, middle, radius, offsets, wanted[telling], _INNER)


def locate(
    silhouette: Silhouette, pyramid: ColourPyramid, starts: Array, usual: float
) -> tuple[Array, float]:
    """The best state near the (N, 4) starts, and the share of the mask that fits there.

    A state is the centre's x and y, the angle, and the log of the zoom. The first start is the
    expected one. The search widens if the fit is well under the `usual`.
    """
    scale = np.array([2.0**silhouette.level] * 2 + [1, 1])
    state = np.empty(4)
    fit = _search(
        pyramid[silhouette.level],
        silhouette.points,
        silhouette.colours,
        silhouette.inner,
        silhouette.radius,
        starts / scale,
        usual,
        state,
    )
    return state * scale, fit


@inline
def _fit(
    image: Array, points: Array, colours: Array, inner: int, state: Array
) -> tuple[float, float]:
    """The shares of the inner and of the outer points that have their colours."""
    a, b = math.exp(state[3]) * math.cos(state[2]), math.exp(state[3]) * math.sin(state[2])
    own = rim = 0.0
    for n in range(len(points)):
        x = state[0] + a * points[n, 0] - b * points[n, 1] + 0.5
        y = state[1] + b * points[n, 0] + a * points[n, 1] + 0.5
        fit = 0.4  # beyond the border: neither a reason to leave the picture, nor to stay in it
        if 0 <= x < image.shape[1] and 0 <= y < image.shape[0]:
            gap = 0.0
            for channel in range(3):
                gap += abs(image[int(y), int(x), channel] - colours[n, channel])
            fit = _TOLERANCE**2 / (_TOLERANCE**2 + gap * gap)
        own, rim = own + fit * (n < inner), rim + fit * (n >= inner)
    return own / inner, rim / _OUTER


@kernel
def _search(
    image: Array,
    points: Array,
    colours: Array,
    inner: int,
    radius: float,
    starts: Array,
    usual: float,
    best: Array,
) -> float:
    """Try the starts, then a grid if need be, and then walk downhill in ever smaller steps."""
    state, most, fit = np.empty(4), -np.inf, 0.0
    step, tried, idle = max(0.12 * radius, 1.0), 0, 0
    for turn in range(len(starts) + 169 + 200):
        cell = turn - len(starts)
        if 0 <= cell < 169 and fit > 0.85 * usual:
            continue
        for axis in range(4):
            state[axis] = starts[max(turn * (cell < 0), 0), axis] if cell < 169 else best[axis]
        if 0 <= cell < 169:
            state[0] += (cell % 13 - 6) * 0.3 * radius
            state[1] += (cell // 13 - 6) * 0.3 * radius
        elif cell >= 169:
            if idle == 8:
                step, idle = step / 2, 0
                if step < 0.4:
                    break
            axis = tried // 2 % 4
            state[axis] += (1 - tried % 2 * 2) * (step if axis < 2 else 0.7 * step / radius)
        own, rim = _fit(image, points, colours, inner, state)
        score = own - _RIM_WEIGHT * rim
        score -= _INERTIA * math.hypot(state[0] - starts[0, 0], state[1] - starts[0, 1]) / radius
        score -= _STIFFNESS * ((state[2] - starts[0, 2]) ** 2 + 4 * (state[3] - starts[0, 3]) ** 2)
        if score > most:
            most, fit, idle = score, own, 0
            for axis in range(4):
                best[axis] = state[axis]
        elif cell >= 169:
            tried, idle = tried + 1, idle + 1
    return fit
