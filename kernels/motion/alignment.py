"""Follow a stored view from frame to frame by aligning small patches of it.

Each frame is compared with the view itself, never with the frame before. So errors do not add up,
and the share of patches that still correlate says how much of the object is really there.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import as_points, similarity, zoom_at
from foveate.kernels.geometry.polygons import area
from foveate.kernels.jit.compiler import inline, kernel
from foveate.kernels.jit.floats import WIDTH, as_floats, interpolate, total
from foveate.kernels.jit.vectors import load
from foveate.kernels.motion.pyramids import Pyramid

LARGEST_SIDE = 112  # of a template, as the root of its area; larger is slower and more exact
HIDDEN, FAILED, HOLDS = 0, 1, 2  # an anchor is outside the picture, does not fit, or does
_PATCH = 11
_HALF = _PATCH // 2
_MOST_ANCHORS = (56, 24)  # on the fine and the coarse level
_CORRELATION = 0.65  # lower follows through more blur and glare, and lets more chance fits in
_TOLERANCE = 1.6  # pixels of the template between a patch and where the pose puts it
_STEPS = 6
# How firmly the pose keeps its predicted shift, linear part and perspective, in anchors' worth.
_STIFFNESS = np.array([1e-3, 1e-3, 0.1, 0.1, 0.1, 0.1, 0.6, 0.6])
_SAMPLES = 128  # a patch's pixels, padded to whole vectors with copies of its middle
_COUNTED = (np.arange(_SAMPLES) < _PATCH**2).astype(np.float32)
_ROWS, _COLUMNS = (_COUNTED * (np.array(divmod(np.arange(_SAMPLES), _PATCH)) - _HALF)).astype("f")


class Patches(NamedTuple):
    """One level of a template."""

    to_view: Array  # the pose from this level's pixels to the view's
    anchors: Array  # (N, 2) patch centres
    filters: Array  # (N, 3, patch pixels): the patch, and what measures its shift in x and y
    extent: Array  # centre x, centre y and radius


@dataclass(frozen=True, slots=True)
class Template:
    fine: Patches
    coarse: Patches
    centre: Array  # pixels of the view
    anchors: Array  # the fine level's, in pixels of the view


def make_template(image: Array, outline: Array, side: float) -> Template:
    """The patches of a view, shrunk until the root of its outline's area is `side` pixels."""
    zoom = min(side / max(area(outline), 1.0) ** 0.5, 1.0)
    pyramid = Pyramid(cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))
    levels = []
    for level, most in enumerate(_MOST_ANCHORS):
        grey, step, offset = pyramid[level], 2**level / zoom, 0.5 / zoom - 0.5
        corners = np.rint((outline - offset) / step).astype(np.int32)
        mask = cv2.fillPoly(np.zeros_like(grey), [corners], (1,))
        # Patches stay almost wholly on the object: what lies around it changes.
        mask = cv2.erode(mask, None, iterations=_HALF - 1 - level)  # type: ignore[call-overload]
        mask[: _HALF + 1] = mask[-_HALF - 1 :] = mask[:, : _HALF + 1] = mask[:, -_HALF - 1 :] = 0
        spacing = max(0.7 * (np.count_nonzero(mask) / most) ** 0.5, 3)
        found = cv2.goodFeaturesToTrack(grey, most, 0.01, spacing, mask=mask, blockSize=5)
        anchors = as_points(np.zeros(0) if found is None else found)
        extent = np.array([*corners.mean(axis=0), max(np.ptp(corners, axis=0).mean() / 2, 1)])
        levels.append(
            Patches(similarity(step, offset, offset), anchors, _filters(grey, anchors), extent)
        )
    fine, coarse = levels
    anchors = as_points(fine.anchors * fine.to_view[0, 0] + fine.to_view[0, 2])
    return Template(fine, coarse, outline.mean(axis=0), anchors)


def _filters(grey: Array, anchors: Array) -> Array:
    span = np.arange(-_HALF - 1, _HALF + 2)
    x, y = anchors.astype(np.intp).T[..., None, None]
    wide = grey[y + span[:, None], x + span].astype(np.float64)
    dx, dy = wide[:, 1:-1, 2:] - wide[:, 1:-1, :-2], wide[:, 2:, 1:-1] - wide[:, :-2, 1:-1]
    rows = np.stack([wide[:, 1:-1, 1:-1], dx / 2, dy / 2], axis=1).reshape(-1, 3, _PATCH**2)
    rows -= rows.mean(axis=2, keepdims=True)
    rows /= np.linalg.norm(rows[:, :1], axis=2, keepdims=True) + 1e-9
    patch, slopes = rows[:, :1], rows[:, 1:]
    slopes -= slopes @ patch.mT * patch  # blind to a change of contrast
    slopes[:] = np.linalg.solve(slopes @ slopes.mT + 2e-3 * np.eye(2), slopes)
    filters = np.zeros((len(rows), 3, _SAMPLES), np.float32)
    filters[..., : _PATCH**2] = rows
    return filters


def align(template: Template, pyramid: Pyramid, pose: Array) -> tuple[Array, Array]:
    """Improve the pose from view to picture. Also returns the state of each of the anchors."""
    pose = np.array(pose, np.float64, order="C")
    zoom = zoom_at(pose, *template.centre)
    for patches in (template.coarse, template.fine):
        level = min(int(math.log2(max(1.3 * zoom * patches.to_view[0, 0], 1))), 6)
        states = np.empty(len(patches.anchors), np.uint8)
        pose = _improve(pyramid[level], 2.0**level, pose, *patches, states)
    return pose / (pose[2, :2] @ template.centre + pose[2, 2]), states


@kernel
def _improve(
    grey: Array,
    pixel: float,
    pose: Array,
    to_view: Array,
    anchors: Array,
    filters: Array,
    extent: Array,
    states: Array,
) -> Array:
    """On one level of the pyramid, whose pixels are `pixel` times the picture's."""
    local = _product(pose, to_view)
    for cell in range(6):
        local[cell // 3, cell % 3] /= pixel
    shifts = np.empty((len(anchors), 2), np.float32)
    _find_patches(grey, local, anchors, filters, shifts, states)
    better = _product(local, _fit_change(anchors, shifts, states, extent))
    for row in range(3):  # undo both changes of scale
        x, y = better[row, 0] / to_view[0, 0], better[row, 1] / to_view[1, 1]
        rest = better[row, 2] - x * to_view[0, 2] - y * to_view[1, 2]
        gain = pixel if row < 2 else 1.0
        better[row, 0], better[row, 1], better[row, 2] = gain * x, gain * y, gain * rest
    return better


@inline
def _product(first: Array, second: Array) -> Array:
    """Numba's own `@` needs SciPy."""
    product = np.zeros((3, 3))
    for i in range(3):
        for j in range(3):
            for k in range(3):
                product[i, j] += first[i, k] * second[k, j]
    return product


@inline
def _find_patches(
    grey: Array, pose: Array, anchors: Array, filters: Array, shifts: Array, states: Array
) -> None:
    """Lucas-Kanade for each patch: its shift from where `pose` puts it, in template pixels."""
    height, width = grey.shape
    for n in range(len(anchors)):
        x, y = anchors[n, 0], anchors[n, 1]
        depth = pose[2, 0] * x + pose[2, 1] * y + pose[2, 2]
        u = (pose[0, 0] * x + pose[0, 1] * y + pose[0, 2]) / depth
        v = (pose[1, 0] * x + pose[1, 1] * y + pose[1, 2]) / depth
        a, b = (pose[0, 0] - pose[2, 0] * u) / depth, (pose[0, 1] - pose[2, 1] * u) / depth
        c, d = (pose[1, 0] - pose[2, 0] * v) / depth, (pose[1, 1] - pose[2, 1] * v) / depth
        reach_x, reach_y = _HALF * (abs(a) + abs(b)) + 0.01, _HALF * (abs(c) + abs(d)) + 0.01
        dx = dy = 0.0
        states[n] = HIDDEN
        for _ in range(_STEPS):
            cx, cy = u + a * dx + b * dy, v + c * dx + d * dy
            states[n] = min(states[n], FAILED)
            if not (reach_x <= cx < width - 1 - reach_x and reach_y <= cy < height - 1 - reach_y):
                break
            sums = squares = alike = along_x = along_y = as_floats(0)
            for i in range(0, _SAMPLES, WIDTH):
                column, row, at = load(_COLUMNS, i), load(_ROWS, i), 3 * _SAMPLES * n + i
                seen = interpolate(grey, cx + a * column + b * row, cy + c * column + d * row)
                seen = (seen - 128) * load(_COUNTED, i)
                sums, squares = sums + seen, squares + seen * seen
                alike += load(filters, at) * seen
                along_x += load(filters, at + _SAMPLES) * seen
                along_y += load(filters, at + 2 * _SAMPLES) * seen
            contrast = np.sqrt(abs(total(squares) - total(sums) ** 2 / _PATCH**2) + _PATCH**2)
            states[n] = HOLDS if total(alike) > _CORRELATION * contrast else FAILED
            gain = max(total(alike), 0.5 * contrast)
            move_x, move_y = total(along_x) / gain, total(along_y) / gain
            dx, dy = dx - min(max(move_x, -2), 2), dy - min(max(move_y, -2), 2)
            if abs(move_x) + abs(move_y) < 0.25:
                break
        shifts[n, 0], shifts[n, 1] = dx, dy


@inline
def _fit_change(anchors: Array, shifts: Array, states: Array, extent: Array) -> Array:
    """The small homography behind most of the shifts. Anchors that disagree with it fail."""
    cx, cy, radius = extent[0], extent[1], extent[2]
    terms, system, row = np.zeros(8), np.empty((8, 9)), np.zeros((2, 9))
    terms[0], terms[1] = _commonest(shifts, states)
    for tolerance in (3.0, 2.0, 1.3, 1.0, 0.0):
        for i in range(8):
            for j in range(9):
                system[i, j] = _STIFFNESS[i] * (i == j)
        for n in range(len(anchors)):
            if states[n] != HOLDS:
                continue
            x, y = (anchors[n, 0] - cx) / radius, (anchors[n, 1] - cy) / radius
            error = 0.0
            for axis in range(2):
                own = y if axis else x
                row[axis, axis], row[axis, 2 + 2 * axis], row[axis, 3 + 2 * axis] = 1, x, y
                row[axis, 6], row[axis, 7], row[axis, 8] = -own * x, -own * y, shifts[n, axis]
                miss = shifts[n, axis]
                for i in range(8):
                    miss -= row[axis, i] * terms[i]
                error += (miss / _TOLERANCE) ** 2
            if not tolerance:
                states[n] = HOLDS if error < 1 else FAILED
            elif error < tolerance**2:
                weight = (1 - error / tolerance**2) ** 2
                for i in range(8):
                    for j in range(9):
                        system[i, j] += weight * (row[0, i] * row[0, j] + row[1, i] * row[1, j])
        if tolerance:
            _solve(system, terms)
    return _homography(terms, cx, cy, radius)


@inline
def _commonest(shifts: Array, states: Array) -> tuple[float, float]:
    most, x, y = 0.0, 0.0, 0.0
    for n in range(len(shifts)):
        near = 0.0
        for m in range(len(shifts)):
            gap = (shifts[n, 0] - shifts[m, 0]) ** 2 + (shifts[n, 1] - shifts[m, 1]) ** 2
            near += (states[m] == HOLDS) / (1 + gap)
        if states[n] == HOLDS and near > most:
            most, x, y = near, shifts[n, 0], shifts[n, 1]
    return x, y


@inline
def _solve(system: Array, unknowns: Array) -> None:
    """Gauss-Jordan elimination. The system is positive definite, so it needs no pivoting."""
    for i in range(8):
        for j in range(8):
            factor = system[j, i] / system[i, i] if j != i else 0.0
            for k in range(9):
                system[j, k] -= factor * system[i, k]
    for i in range(8):
        unknowns[i] = system[i, 8] / system[i, i]


@inline
def _homography(terms: Array, cx: float, cy: float, radius: float) -> Array:
    """The fitted terms, which are about the centre and in radii, as a pose in pixels."""
    pose = np.empty((3, 3))
    pose[2, 0], pose[2, 1] = terms[6] / radius**2, terms[7] / radius**2
    pose[2, 2] = 1 - pose[2, 0] * cx - pose[2, 1] * cy
    for axis in range(2):
        by_x = terms[2 + 2 * axis] / radius + (axis == 0)
        by_y = terms[3 + 2 * axis] / radius + (axis == 1)
        pose[axis, 0], pose[axis, 1], pose[axis, 2] = (
            by_x,
            by_y,
            terms[axis] - by_x * cx - by_y * cy,
        )
        for j in range(3):
            pose[axis, j] += (cy if axis else cx) * pose[2, j]
    return pose
