"""Which parts of a picture move with a given point, and unlike the background."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry import fit_pose, project
from foveate.kernels.motion import carry, cell_centres, in_cells

# Distances are in 640ths of the picture's width.
_CLEAR, _LEAST = 7.0, 3.0  # of travel against the background: plenty, and the least of any use
_NEAR, _FAR = 36.0, 110.0  # around the point: what is sure to move with it, and what may
_TOLERANCE = 1.5
_NOISE = 5.0  # grey levels


@dataclass(frozen=True, slots=True)
class Moment:
    """One frame, and how the one before it moved to get here."""

    image: Array  # BGR, of any size
    flow: Array
    camera: Array


def common_motion(past: Sequence[Moment], size: tuple[int, int], point: Array) -> Array | None:
    """A map over the last image: up to 1 where it moves with `point`, down to -1 where not.

    It is 0 on plain ground, which fits any motion, and None if the point rests in the scene.
    """
    unit = size[0] / 640
    start, camera, age, travel = point[None], np.eye(3), 0, 0.0
    while age + 1 < len(past) and travel < _CLEAR * unit:
        age += 1
        flow, later = past[-age].flow, start
        for _ in range(3):  # the flow runs forwards, so find its inverse by iteration
            start = start + later - carry(flow, size, start)
        camera = camera @ past[-age].camera
        travel = float(np.linalg.norm(project(camera, start) - point))
    if travel < _LEAST * unit:
        return None
    before = after = cell_centres(past[-1].flow.shape, size)
    for moment in past[-age:]:
        after = carry(moment.flow, size, after)
    own = _motion_around(point, before, after, unit)
    if own is None:
        return None
    now, then = past[-1].image, past[-1 - age].image
    as_room, as_object = (_mismatch(then, now, in_cells(p, now.shape, size)) for p in (camera, own))
    evidence = (as_room - 2 * as_object + _NOISE / 2) / (as_room + as_object + 2 * _NOISE)
    return np.array(evidence.clip(-1, 1), np.float32)


def _motion_around(point: Array, before: Array, after: Array, unit: float) -> Array | None:
    distance = np.linalg.norm(after - point, axis=1)
    chosen = distance < _NEAR * unit
    for _ in range(3):
        pose, _ = fit_pose(before[chosen], after[chosen], _TOLERANCE * unit, perspective=False)
        if pose is None:
            return None
        error = np.linalg.norm(project(pose, before) - after, axis=1)
        chosen = (distance < _FAR * unit) & (error < _TOLERANCE * unit)
    return pose


def _mismatch(then: Array, now: Array, pose: Array) -> Array:
    moved = cv2.warpAffine(then, pose[:2], now.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    difference = cv2.cvtColor(cv2.absdiff(moved, now), cv2.COLOR_BGR2GRAY)
    return cv2.blur(difference.astype(np.float32), (5, 5))
