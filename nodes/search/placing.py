"""Growing a lead's few pairs into a pose, and all the pairs that support it."""

from typing import NamedTuple

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry import fit_pose, plausible
from foveate.kernels.pairing import pair_by_pose
from foveate.nodes.search.catalog import Loaded
from foveate.nodes.search.leads import Lead

TOLERANCE = 2.0  # pixels, for the keypoints' own error
BEND = 0.012  # more tolerance, as a share of the pairs' extent, since few objects are flat
REACH = 3.0  # tolerances within which a pose's predictions are tried
ROUNDS = 4


class Placement(NamedTuple):
    pose: Array
    stored: Array  # (N, 2)
    live: Array  # (N, 2)
    places: int  # the distinct places among the pairs; SIFT gives one place several angles


def place(lead: Lead, loaded: Loaded, table: Array, signatures: Array) -> Placement | None:
    """`table` and `signatures` are the live keypoints', sorted by x."""
    view = loaded.view
    stored, live = lead.stored, lead.live
    pose, inliers = _fit(stored, live, view.outline, 1.5)
    found = 0
    for _ in range(ROUNDS):
        if pose is None:
            return None
        radius = REACH * _tolerance(live)
        first, second = pair_by_pose(
            pose, view.keypoints.table, loaded.signatures, table, signatures, radius
        )
        stored, live = view.keypoints.table[first, :2], table[second, :2]
        pose, inliers = _fit(stored, live, view.outline, 1.0)
        found, before = np.count_nonzero(inliers), found
        if found <= 1.1 * before:
            break
    if pose is None:
        return None
    stored, live = stored[inliers], live[inliers]
    return Placement(pose, stored, live, 1 + int(np.count_nonzero(live[1:, 0] != live[:-1, 0])))


def _tolerance(live: Array) -> float:
    return TOLERANCE + BEND * max(cv2.boundingRect(np.ascontiguousarray(live))[2:])


def _fit(stored: Array, live: Array, outline: Array, slack: float) -> tuple[Array | None, Array]:
    """Perspective measured on a small part can fold the rest, and then affine does better."""
    tolerance = slack * _tolerance(live)
    for perspective in (True, False):
        pose, inliers = fit_pose(stored, live, tolerance, perspective=perspective)
        if pose is None or plausible(pose, outline):
            return pose, inliers
    return None, inliers
