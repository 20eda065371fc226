"""Which parts of a picture move with a given point, and unlike the background."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.fitting import fit_pose
from foveate.kernels.geometry.homography import project
from foveate.kernels.motion.detector import advect, cell_centres, in_cells

# Distances are in 640ths of the picture's width.
_CLEAR, _LEAST = 7.0, 3.0  # of travel against the background: plenty, and the least of any use
_NEAR, _FAR = 40.0, 110.0  # around the point: what is sure to move with it, and what may
_TOLERANCE = 1.5
_PROOF = 0.0  # mean evidence around the point
_SEARCH = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)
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
            start = start + later - advect(flow, size, start)
        camera = camera @ past[-age].camera
        travel = float(np.linalg.norm(project(camera, start) - point))
    if travel < _LEAST * unit:
        return None
    now, then = past[-1].image, past[-1 - age].image
    before, after = _correspondences(past[-1 - age :], size, point)
    own = _motion_around(point, before, after, unit)
    if own is None:
        return None
    resting = np.linalg.norm(project(camera, before) - after, axis=1) < _LEAST * unit
    if (
        refined := fit_pose(before[resting], after[resting], unit, perspective=False)[0]
    ) is not None:
        camera = refined
    as_room, as_object = (_mismatch(then, now, in_cells(p, now.shape, size)) for p in (camera, own))
    evidence = (as_room - 2 * as_object + _NOISE / 2) / (as_room + as_object + 2 * _NOISE)
    # Errors in the flow add up as well, so the pixels must bear the motion out.
    zoom = now.shape[1] / size[0]
    window = max(round(1.5 * _NEAR * unit * zoom), 1)
    if cv2.getRectSubPix(evidence, (window, window), (point * zoom).tolist()).mean() < _PROOF:
        return None
    return np.array(evidence.clip(-1, 1), np.float32)


def _correspondences(
    past: Sequence[Moment], size: tuple[int, int], point: Array
) -> tuple[Array, Array]:
    """Points in the first and last moment: many around `point`, and a few from everywhere."""
    before = after = cell_centres(past[0].flow.shape, size)
    for moment in past[1:]:
        after = advect(moment.flow, size, after)
    distance, order = np.linalg.norm(after - point, axis=1) * 640 / size[0], np.arange(len(after))
    chosen = (distance < _NEAR) | ((distance < _FAR) & (order % 3 == 0)) | (order % 17 == 0)
    # The chained flow is only good to a pixel or two, which would spoil the comparison.
    zoom = past[0].image.shape[1] / size[0]
    first, last = (cv2.cvtColor(moment.image, cv2.COLOR_BGR2GRAY) for moment in (past[0], past[-1]))
    start, guess = ((points[chosen] + 0.5) * zoom - 0.5 for points in (before, after))
    end, found, _ = cv2.calcOpticalFlowPyrLK(
        first,
        last,
        start,
        guess,
        winSize=(11, 11),
        maxLevel=1,
        criteria=_SEARCH,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        minEigThreshold=1e-3,
    )
    good = found.ravel() > 0
    return before[chosen][good], (end[good] + 0.5) / zoom - 0.5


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
