"""SIFT from end to end."""

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.sift.describe import MOST_ORIENTATIONS, describe
from foveate.kernels.sift.extrema import find_extrema
from foveate.kernels.sift.keypoints import Keypoints
from foveate.kernels.sift.scale_space import Octave, build_octaves


def sift(
    grey: Array,
    mask: Array | None = None,
    *,
    upsample: bool = True,
    contrast: float = 0.04,
    limit: int | None = None,
) -> Keypoints:
    """The keypoints of a uint8 image where `mask` is not zero, strongest first.

    `upsample` doubles the image first, which finds about three times the keypoints in four times
    the time. A lower `contrast` keeps fainter ones. `limit` keeps only the strongest.
    """
    octaves = build_octaves(np.require(grey, np.uint8, ["C", "W"]), upsample=upsample)
    if not octaves:
        return Keypoints.empty()
    found = [_within(mask, octave, find_extrema(octave, contrast)) for octave in octaves]
    heights = np.concatenate([extrema[:, 3] for extrema in found])
    if limit and len(heights) > limit:
        weakest = np.partition(heights, -limit)[-limit]
        found = [extrema[extrema[:, 3] >= weakest] for extrema in found]
    room = MOST_ORIENTATIONS * sum(map(len, found))
    table, descriptors = np.empty((room, 5), np.float32), np.empty((room, 128), np.uint8)
    end = 0
    for octave, extrema in zip(octaves, found, strict=True):
        start = end
        end += describe(octave.layers, octave.width, extrema, table[start:], descriptors[start:])
        table[start:end, :3] *= octave.pixel
    table[:end, :2] += octaves[0].origin
    # Two samples can settle on one extremum, and twins would defeat the ratio test.
    order = np.argsort(-table[:end, 4], kind="stable")
    ranked = table[order]
    twin = np.zeros(end, bool)
    for gap in range(1, MOST_ORIENTATIONS + 1):
        twin[gap:] |= (ranked[gap:, 3] == ranked[:-gap, 3]) & (ranked[gap:, 0] == ranked[:-gap, 0])
    return Keypoints(table, descriptors)[order[~twin][:limit]]


def _within(mask: Array | None, octave: Octave, extrema: Array) -> Array:
    if mask is None:
        return extrema
    x, y = (extrema[:, :2].T * octave.pixel + (octave.origin + 0.5)).astype(np.intp)
    kept: Array = extrema[mask[y, x] > 0]
    return kept
