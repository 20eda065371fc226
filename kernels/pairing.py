"""Pairs of stored and live keypoints: which agree on a pose, and which a pose predicts.

A place is a keypoint's x, y, scale and angle.
"""

import math

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.dots import signature_distance
from foveate.kernels.jit import inline, kernel
from foveate.kernels.signatures import UNIT

SMALLEST_GROUP = 4
MAX_TURN = 0.55  # radians by which a keypoint's angle may differ from the one expected
MAX_ZOOM = 1.55  # the same for its scale, as a factor
MAX_SHEAR = 0.4  # the error allowed in an offset from the seed, as a share of that offset
SEEDS = 12  # pairs tried as the seed of each group
MAX_DISTANCE = (0.5 * UNIT) ** 2  # between signatures at a predicted place


def group_pairs(labels: Array, stored: Array, live: Array, weights: Array) -> tuple[Array, Array]:
    """Group the pairs of one label that imply about the same shift, turn and zoom.

    The pairs are sorted by label, then heaviest first; `stored` and `live` are their (N, 4) places.
    Returns each pair's group, or -1, and each group's weight. Copies give separate groups.
    """
    zoom, turn = live[:, 2] / stored[:, 2], live[:, 3] - stored[:, 3]
    rows = [*stored.T[:2], *live.T[:3], zoom * np.cos(turn), zoom * np.sin(turn), weights]
    spots = np.unique(live[:, 0] + np.float64(1e5) * live[:, 1], return_inverse=True)[1]
    groups = np.full(len(labels), -1, np.int32)
    totals = np.zeros(len(labels) // SMALLEST_GROUP, np.float32)
    count = _group(labels.astype(np.int32), np.array(rows, np.float32), spots, groups, totals)
    return groups, totals[:count]


def pair_by_pose(
    pose: Array,
    stored: Array,
    stored_signatures: Array,
    live: Array,
    live_signatures: Array,
    radius: float,
) -> tuple[Array, Array]:
    """Indices of the stored and live keypoints that look alike, and lie as `pose` predicts.

    `stored` and `live` are keypoint tables, the live one sorted by x. No keypoint is used twice.
    """
    partners = np.full(len(live), -1, np.int32)
    _pair(pose, stored, stored_signatures, live, live_signatures, float(radius), partners)
    paired = np.flatnonzero(partners >= 0)
    return partners[paired], paired


@inline
def _agrees(pairs: Array, seed: int, other: int) -> bool:
    """Rows: stored x, y; live x, y, scale; zoom · cos(turn), zoom · sin(turn); weight."""
    c, s, c2, s2 = pairs[5, seed], pairs[6, seed], pairs[5, other], pairs[6, other]
    zoom, zoom2, along = c * c + s * s, c2 * c2 + s2 * s2, c * c2 + s * s2
    if along <= 0 or along * along < math.cos(MAX_TURN) ** 2 * zoom * zoom2:
        return False
    dx, dy = pairs[0, other] - pairs[0, seed], pairs[1, other] - pairs[1, seed]
    du, dv = pairs[2, other] - pairs[2, seed], pairs[3, other] - pairs[3, seed]
    c, s = (c + c2) / 2, (s + s2) / 2
    error = (c * dx - s * dy - du) ** 2 + (s * dx + c * dy - dv) ** 2
    allowed = MAX_SHEAR**2 * (du * du + dv * dv) + pairs[4, other] ** 2
    return bool((error < allowed) & (max(zoom, zoom2) < MAX_ZOOM**2 * min(zoom, zoom2)))


@kernel
def _group(labels: Array, pairs: Array, spots: Array, groups: Array, totals: Array) -> int:
    """Pairs at one live spot count once: SIFT gives a spot several angles, and patterns repeat."""
    count = start = trial = 0
    counted = np.zeros(len(labels), np.int32)
    while start < len(labels):
        end = start + 1
        while end < len(labels) and labels[end] == labels[start]:
            end += 1
        left = end - start
        while left >= SMALLEST_GROUP:
            best, heaviest, tried = -1, 0.0, 0
            for seed in range(start, end):
                if groups[seed] >= 0 or tried == SEEDS:
                    continue
                tried, trial, size, weight = tried + 1, trial + 1, 0, 0.0
                for other in range(start, end):
                    free = groups[other] < 0 and counted[spots[other]] != trial
                    if free and _agrees(pairs, seed, other):
                        counted[spots[other]] = trial
                        size, weight = size + 1, weight + pairs[7, other]
                if size >= SMALLEST_GROUP and weight > heaviest:
                    best, heaviest = seed, weight
            if best < 0:
                break
            for other in range(start, end):
                if groups[other] < 0 and _agrees(pairs, best, other):
                    groups[other] = count
                    left -= 1
            totals[count] = heaviest
            count += 1
        start = end
    return count


@kernel
def _pair(
    pose: Array,
    stored: Array,
    stored_signatures: Array,
    live: Array,
    live_signatures: Array,
    radius: float,
    partners: Array,
) -> None:
    distances = np.empty(len(live), np.float64)
    for i in range(len(stored)):
        x, y = stored[i, 0], stored[i, 1]
        depth = pose[2, 0] * x + pose[2, 1] * y + pose[2, 2]
        u = (pose[0, 0] * x + pose[0, 1] * y + pose[0, 2]) / depth
        v = (pose[1, 0] * x + pose[1, 1] * y + pose[1, 2]) / depth
        a, b = (pose[0, 0] - pose[2, 0] * u) / depth, (pose[0, 1] - pose[2, 1] * u) / depth
        c, d = (pose[1, 0] - pose[2, 0] * v) / depth, (pose[1, 1] - pose[2, 1] * v) / depth
        scale = stored[i, 2] * math.sqrt(abs(a * d - b * c))
        low, span = 0, len(live)
        while span > 1:
            low += span // 2 * (live[low + span // 2, 0] < u - radius)
            span -= span // 2
        best, least = -1, MAX_DISTANCE
        for j in range(low, len(live)):
            if live[j, 0] > u + radius:
                break
            if (live[j, 0] - u) ** 2 + (live[j, 1] - v) ** 2 > radius * radius:
                continue
            distance = signature_distance(stored_signatures, i, live_signatures, j)
            if distance < least and scale / MAX_ZOOM < live[j, 2] < scale * MAX_ZOOM:
                # An angle is a gradient's, and gradients go by the inverse transpose.
                gx, gy = math.cos(stored[i, 3]), math.sin(stored[i, 3])
                turn = math.atan2(a * gy - b * gx, d * gx - c * gy) - live[j, 3]
                if math.cos(turn) > math.cos(MAX_TURN):
                    best, least = j, distance
        if best >= 0 and (partners[best] < 0 or least < distances[best]):
            partners[best], distances[best] = i, least
