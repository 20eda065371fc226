"""Follow a stored view from frame to frame by aligning small patches of it.

Each frame is compared with the view itself, never with the frame before. So errors do not add up,
and the share of patches that still correlate says how much of the object is really there.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import as_points, similarity, zoom_at
from foveate.kernels.geometry.polygons import area
from foveate.kernels.jit.compiler import inline, kernel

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
_f = np.float32


@dataclass(frozen=True, slots=True)
class Patches:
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


class Pyramid:
    """A grey picture, slightly blurred, and its halvings, each made when first needed."""

    def __init__(self, picture: Array) -> None:
        self._picture = picture
        self._levels: list[Array] = []

    def __getitem__(self, level: int) -> Array:
        if not self._levels:
            grey = cv2.cvtColor(self._picture, cv2.COLOR_BGR2GRAY)
            self._levels.append(cv2.GaussianBlur(grey, (3, 3), 0))
        while len(self._levels) <= level:
            self._levels.append(cv2.pyrDown(self._levels[-1]))
        return self._levels[level]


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
    return rows.astype(np.float32)


def align(template: Template, pyramid: Pyramid, pose: Array) -> tuple[Array, Array]:
    """Improve the pose from view to picture. Also returns the state of each of the anchors."""
    zoom = zoom_at(pose, *template.centre)
    for patches in (template.coarse, template.fine):
        level = min(int(np.log2(max(1.3 * zoom * patches.to_view[0, 0], 1))), 6)
        to_picture = similarity(2.0**level)
        local = similarity(0.5**level) @ pose @ patches.to_view
        shifts = np.empty((len(patches.anchors), 2), np.float32)
        states = np.empty(len(patches.anchors), np.uint8)
        _find_patches(pyramid[level], local, patches.anchors, patches.filters, shifts, states)
        change = _fit_change(patches.anchors, shifts, states, patches.extent)
        step, offset = patches.to_view[0, 0], patches.to_view[0, 2]
        pose = to_picture @ local @ change @ similarity(1 / step, -offset / step, -offset / step)
    return pose / (pose[2, :2] @ template.centre + pose[2, 2]), states


@kernel
def _find_patches(
    grey: Array, pose: Array, anchors: Array, filters: Array, shifts: Array, states: Array
) -> None:
    """Lucas-Kanade for each patch: its shift from where `pose` puts it, in template pixels."""
    height, width = grey.shape
    seen = np.empty(_PATCH * _PATCH, np.float32)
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
            _sample(grey, _f(cx), _f(cy), _f(a), _f(b), _f(c), _f(d), seen)
            total = squares = gain = along_x = along_y = _f(0)
            for i in range(_PATCH * _PATCH):
                total, squares = total + seen[i], squares + seen[i] * seen[i]
                gain += filters[n, 0, i] * seen[i]
                along_x += filters[n, 1, i] * seen[i]
                along_y += filters[n, 2, i] * seen[i]
            contrast = np.sqrt(abs(squares - total * total / _PATCH**2) + _PATCH**2)
            states[n] = HOLDS if gain > _CORRELATION * contrast else FAILED
            gain = max(gain, _f(0.5 * contrast))
            move_x, move_y = float(along_x / gain), float(along_y / gain)
            dx, dy = dx - min(max(move_x, -2), 2), dy - min(max(move_y, -2), 2)
            if abs(move_x) + abs(move_y) < 0.25:
                break
        shifts[n, 0], shifts[n, 1] = dx, dy


@inline
def _sample(grey: Array, x: _f, y: _f, a: _f, b: _f, c: _f, d: _f, seen: Array) -> None:
    one = np.uintp(1)
    for j in range(_PATCH):
        for i in range(_PATCH):
            u = x + a * _f(i - _HALF) + b * _f(j - _HALF)
            v = y + c * _f(i - _HALF) + d * _f(j - _HALF)
            column, row = np.uintp(np.uint32(np.int32(u))), np.uintp(np.uint32(np.int32(v)))
            across, down = u - _f(np.int32(u)), v - _f(np.int32(v))
            upper, lower = _f(grey[row, column]), _f(grey[row + one, column])
            upper += across * (_f(grey[row, column + one]) - upper)
            lower += across * (_f(grey[row + one, column + one]) - lower)
            seen[j * _PATCH + i] = upper + down * (lower - upper) - _f(128)


@kernel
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
