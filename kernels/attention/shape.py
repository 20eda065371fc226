"""Walther's shape estimator: flood the winning feature map from the fixation."""

import math

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.attention.sampling import Grid
from foveate.kernels.jit.compiler import inline, kernel

FLOOD_STEPS = 9  # thresholds from 50% of the seed's value down to 10%
FIRST_THRESHOLD, THRESHOLD_STEP = 0.5, 0.05
SPILL = 0.05  # a step that adds this share of the map has run into the background
_SEED_REACH = 1 / 70  # of the picture's size: half a cell of the saliency map

_SMOOTHING = 20 / math.sqrt(640 * 480)  # the mask's σ, as a share of the picture's size
_SMOOTHING_CELLS = 3.0  # the same σ, on the grid where the outline is traced
_OUTLINE_LEVEL = 0.35  # of the smoothed mask's peak; under a half, so the region gains a margin


def flood(winning_map: Array, x: float, y: float, size: tuple[int, int]) -> Array:
    """A uint8 mask, of the map's shape, of the region around the pixel (x, y)."""
    rows, columns = winning_map.shape
    row, column = Grid.over(size, rows, columns).cell(x, y, size)
    values = np.ascontiguousarray(winning_map, np.float32).view()
    values.flags.writeable = False  # one compiled signature, for maps off the wire too
    return _flood(values, row, column, round(_SEED_REACH * math.sqrt(rows * columns)))


def estimate_shape(winning_map: Array, x: float, y: float, size: tuple[int, int]) -> Array:
    """The region at a fixation, as a (K, 2) polygon in a picture of (width, height) pixels."""
    cell = max(_SMOOTHING * math.sqrt(size[0] * size[1]) / _SMOOTHING_CELLS, max(size) / 512)
    columns, rows = (max(round(side / cell), 2) for side in size)
    mask = cv2.resize(flood(winning_map, x, y, size) * np.float32(1), (columns, rows))
    # The region holds the fixation itself, even where the seed lay a little to one side.
    row, column = Grid.over(size, rows, columns).cell(x, y, size)
    mask[row, column] = 1
    smooth = cv2.GaussianBlur(mask, (15, 15), _SMOOTHING_CELLS)
    inside = (smooth >= min(_OUTLINE_LEVEL * smooth.max(), 0.7 * smooth[row, column])).view(
        np.uint8
    )
    contours, _ = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    contour = max(contours, key=lambda points: cv2.pointPolygonTest(points, (column, row), False))
    # The outermost cells map to the picture's edge, so that a region can reach it.
    zoom = np.array([(size[0] - 1) / (columns - 1), (size[1] - 1) / (rows - 1)], np.float32)
    polygon: Array = contour[:, 0].astype(np.float32) * zoom
    return polygon


@inline
def _seed(values: Array, row: int, column: int, reach: int) -> tuple[int, int]:
    """The highest cell nearby, as the fixation comes from a coarser map than this one."""
    best_y, best_x = row, column
    for y in range(max(row - reach, 0), min(row + reach + 1, values.shape[0])):
        for x in range(max(column - reach, 0), min(column + reach + 1, values.shape[1])):
            if values[y, x] > values[best_y, best_x]:
                best_y, best_x = y, x
    return best_y, best_x


@kernel
def _flood(values: Array, row: int, column: int, reach: int) -> Array:
    """Flood in 8 directions under a falling threshold, and take back the step that spills."""
    rows, columns = values.shape
    seen = np.zeros((rows, columns), np.uint8)
    # The region comes first in this list, and then its frontier: cells still under the threshold.
    cells = np.empty((rows * columns, 2), np.int32)
    row, column = _seed(values, row, column, reach)
    cells[0, 0], cells[0, 1], seen[row, column] = row, column, 1
    flooded, listed = 0, 1
    for step in range(FLOOD_STEPS if values[row, column] > 0 else 0):
        threshold = values[row, column] * (FIRST_THRESHOLD - step * THRESHOLD_STEP)
        before = i = flooded
        most = before + SPILL * rows * columns if step >= 2 else rows * columns
        while i < listed and flooded <= most:
            y, x = int(cells[i, 0]), int(cells[i, 1])
            if values[y, x] >= threshold:
                cells[i, 0], cells[i, 1] = cells[flooded, 0], cells[flooded, 1]
                cells[flooded, 0], cells[flooded, 1] = y, x
                flooded += 1
                for v in range(max(y - 1, 0), min(y + 2, rows)):
                    for u in range(max(x - 1, 0), min(x + 2, columns)):
                        if not seen[v, u]:
                            cells[listed, 0], cells[listed, 1], seen[v, u] = v, u, 1
                            listed += 1
            i += 1
        if flooded > most:
            flooded = before
            break
    for i in range(max(flooded, 1), listed):
        seen[cells[i, 0], cells[i, 1]] = 0
    return seen
