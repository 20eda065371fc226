"""Pairs of stored and live keypoints: which agree on a pose, and which a pose predicts.

A place is a keypoint's x, y, scale and angle.
"""

import math
from typing import NamedTuple

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.jit.compiler import inline, kernel
from foveate.kernels.jit.dots import signature_distance
from foveate.kernels.matching.projection import UNIT
from foveate.kernels.sift.keypoints import Keypoints

SMALLEST_GROUP = 4
LIGHTEST_GROUP = 0.4
LIGHTEST_COPY = 0.05  # share of the weight of its label's heaviest group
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


class Field(NamedTuple):
    """Live keypoints, sorted into the squares of a grid."""

    table: Array  # (N, 5)
    signatures: Array
    starts: Array  # (rows, columns + 1): the first keypoint of each square, and a row's end
    frame: Array  # the grid's left and top, and squares to a pixel
    order: Array  # each keypoint's number before sorting

    @classmethod
    def of(cls, keypoints: Keypoints, signatures: Array) -> Field:
        x, y = keypoints.table[:, 0], keypoints.table[:, 1]
        left, top = float(x.min()), float(y.min())
        extent = max(float(x.max()) - left, float(y.max()) - top, 1.0)
        side = int(len(x) ** 0.5) + 1  # about one keypoint to a square
        density = (side - 0.5) / extent
        squares = ((y - top) * density).astype(np.int32) * (side + 1)
        squares += ((x - left) * density).astype(np.int32)
        order = np.argsort(squares, kind="stable")
        starts = np.searchsorted(squares[order], np.arange(side * (side + 1))).reshape(side, -1)
        table, signatures = keypoints.table.take(order, 0), signatures.take(order, 0)
        return cls(table, signatures, starts, np.array([left, top, density]), order)


def pair_by_pose(
    pose: Array, stored: Array, signatures: Array, field: Field, radius: float
) -> tuple[Array, Array]:
    """The stored and live keypoints that look alike and lie as `pose` predicts, none used twice.

    `stored` is a keypoint table. The live keypoints are given by their old numbers.
    """
    partners = np.full(len(field.table), -1, np.int32)
    _pair(pose, stored, signatures, *field[:4], float(radius), partners)
    (paired,) = (partners >= 0).nonzero()
    return partners[paired], field.order[paired]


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
        left, lightest = end - start, LIGHTEST_GROUP
        while left >= SMALLEST_GROUP:
            best, heaviest, tried = -1, lightest, 0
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
            totals[count], lightest = heaviest, max(lightest, LIGHTEST_COPY * heaviest)
            count += 1
        start = end
    return count


@inline
def _fits(pose: Array, stored: Array, i: int, live: Array, j: int) -> bool:
    """Whether a pose takes a stored keypoint's scale and angle to about a live one's."""
    a, b = pose[0, 0] - pose[2, 0] * live[j, 0], pose[0, 1] - pose[2, 1] * live[j, 0]
    c, d = pose[1, 0] - pose[2, 0] * live[j, 1], pose[1, 1] - pose[2, 1] * live[j, 1]
    depth = pose[2, 0] * stored[i, 0] + pose[2, 1] * stored[i, 1] + pose[2, 2]
    zoom = stored[i, 2] * math.sqrt(abs(a * d - b * c)) / (abs(depth) * live[j, 2])
    if not 1 / MAX_ZOOM < zoom < MAX_ZOOM:
        return False
    # An angle is a gradient's, and gradients go by the inverse transpose.
    gx, gy = math.cos(stored[i, 3]) * depth, math.sin(stored[i, 3]) * depth
    gx, gy = d * gx - c * gy, a * gy - b * gx
    along = gx * math.cos(live[j, 3]) + gy * math.sin(live[j, 3])
    return bool(along > math.cos(MAX_TURN) * math.sqrt(gx * gx + gy * gy))


@kernel
def _pair(
    pose: Array,
    stored: Array,
    stored_signatures: Array,
    live: Array,
    live_signatures: Array,
    starts: Array,
    frame: Array,
    radius: float,
    partners: Array,
) -> None:
    distances = np.empty(len(live), np.float64)
    side, reach = len(starts), radius * frame[2]
    for i in range(len(stored)):
        x, y = stored[i, 0], stored[i, 1]
        depth = pose[2, 0] * x + pose[2, 1] * y + pose[2, 2]
        u = (pose[0, 0] * x + pose[0, 1] * y + pose[0, 2]) / depth
        v = (pose[1, 0] * x + pose[1, 1] * y + pose[1, 2]) / depth
        column, row = (u - frame[0]) * frame[2], (v - frame[1]) * frame[2]
        if not (-reach < column < side + reach and -reach < row < side + reach):
            continue
        first, last = max(int(column - reach), 0), min(int(column + reach) + 1, side)
        best, least = -1, MAX_DISTANCE
        for line in range(max(int(row - reach), 0), min(int(row + reach) + 1, side)):
            for j in range(starts[line, first], starts[line, last]):
                distance = signature_distance(stored_signatures, i, live_signatures, j)
                if distance < least:
                    near = (live[j, 0] - u) ** 2 + (live[j, 1] - v) ** 2 <= radius * radius
                    if near and _fits(pose, stored, i, live, j):
                        best, least = j, distance
        if best >= 0 and (partners[best] < 0 or least < distances[best]):
            partners[best], distances[best] = i, least
