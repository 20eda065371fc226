"""Geometric verification: grow a hypothesis's few pairs into a pose and all its inliers."""

from typing import NamedTuple

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.fitting import fit_pose
from foveate.kernels.geometry.homography import plausible
from foveate.kernels.matching.pairing import Field, pair_by_pose
from foveate.nodes.search.catalog import Loaded
from foveate.nodes.search.hypotheses import Hypothesis

TOLERANCE = 2.0  # pixels, for the keypoints' own error
BEND = 0.012  # more tolerance, as a share of the pairs' extent, since few objects are flat
REACH = 3.0  # tolerances within which a pose's predictions are tried
ROUNDS = 4  # the most times that keypoints are paired by the pose, and the pose is fitted again
GROWTH = 1.25  # the factor by which a round must raise the inliers for another to follow
FIRST_SLACK = 1.5  # times the tolerance, for the first fit, which has only a few pairs


class Placement(NamedTuple):
    pose: Array
    stored: Array  # (N, 2)
    live: Array  # (N, 2)
    paired: Array  # (N,), the numbers of those live keypoints
    places: int  # the distinct places among the pairs; SIFT gives one place several angles


def place(hypothesis: Hypothesis, loaded: Loaded, points: Array, field: Field) -> Placement | None:
    """`points` are the positions of the live keypoints that `field` sorts."""
    view = loaded.view
    stored, live = hypothesis.stored, points[hypothesis.live]
    pose, inliers = _fit(stored, live, view.outline, FIRST_SLACK)
    found = int(np.count_nonzero(inliers))
    for _ in range(ROUNDS):
        if pose is None:
            return None
        radius = reach(live)
        first, second = pair_by_pose(pose, view.keypoints.table, loaded.signatures, field, radius)
        stored, live = view.keypoints.table[first, :2], points[second]
        pose, inliers = _fit(stored, live, view.outline, 1.0)
        found, before = int(np.count_nonzero(inliers)), found
        if found <= GROWTH * before:
            break
    if pose is None:
        return None
    stored, live = stored[inliers], live[inliers]
    return Placement(pose, stored, live, second[inliers], len(set(live[:, 0].tolist())))


def reach(live: Array) -> float:
    """How far from where a pose puts it a keypoint may be, among these live ones."""
    return REACH * _tolerance(live)


def _tolerance(live: Array) -> float:
    return TOLERANCE + BEND * max(cv2.boundingRect(np.ascontiguousarray(live))[2:])


def _fit(stored: Array, live: Array, outline: Array, slack: float) -> tuple[Array | None, Array]:
    """A homography fitted to a small part can fold the outline; then an affine pose is fitted."""
    tolerance = slack * _tolerance(live)
    for perspective in (True, False):
        pose, inliers = fit_pose(stored, live, tolerance, perspective=perspective)
        if pose is None or plausible(pose, outline):
            return pose, inliers
    return None, inliers
