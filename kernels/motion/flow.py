"""Optical flow by block matching, coarse to fine, with one vector for each 4×4 cell."""

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.jit.compiler import inline, kernel
from foveate.kernels.jit.lanes import squared_distance
from foveate.kernels.jit.vectors import load
from foveate.kernels.motion.pyramids import mirror

CELL = 4
_LEVELS = 3
_REACH = 5  # pixels of the coarsest level that are searched in full
_BLOCK = 8  # a vector holds eight columns of four rows, and a block is two vectors
_MARGIN = 4
_GAIN = 8  # fixed-point units to a grey level
# What straying one pixel from the coarser level's guess costs, so that plain ground follows it.
_INERTIA = 16 * _GAIN**2


def prepare(grey: Array) -> list[Array]:
    """The pyramid that `estimate_flow` compares, from a float32 image that is a little blurred."""
    levels = []
    for level in range(_LEVELS):
        grey = cv2.pyrDown(grey) if level else grey
        # Without most of the local mean, a change of exposure is no motion.
        levels.append(_interleave(less_mean(grey, 4, 0.85)))
    return levels


@kernel
def less_mean(grey: Array, radius: int, share: float) -> Array:
    """A float32 image, less a share of its mean in the square around each pixel."""
    height, width = grey.shape
    out, padded = np.empty(grey.shape, np.float32), np.empty(width + 2 * radius, np.float32)
    sums, weight = padded[radius:], np.float32(share / (2 * radius + 1) ** 2)
    for y in range(height):
        line = out[y]
        for x in range(width):
            sums[x], line[x] = 0, grey[y, x]
        for k in range(-radius, radius + 1):
            source = grey[mirror(y + k, height)]
            for x in range(width):
                sums[x] += source[x]
        for k in range(radius):
            padded[k], sums[width + k] = (
                sums[mirror(k - radius, width)],
                sums[mirror(width + k, width)],
            )
        for k in range(2 * radius + 1):
            shifted = padded[k:]
            for x in range(width):
                line[x] -= weight * shifted[x]
    return out


@kernel
def _interleave(flat: Array) -> Array:
    """In fixed point and with a margin, each pixel beside the three below it."""
    height, width = flat.shape
    padded = np.empty((height + 2 * _MARGIN, width + 2 * _MARGIN), np.int16)
    for y in range(len(padded)):
        source, line = flat[min(max(y - _MARGIN, 0), height - 1)], padded[y]
        for x in range(width):
            line[_MARGIN + x] = np.int32(np.rint(source[x] * np.float32(_GAIN)))
        for x in range(_MARGIN):
            line[x], line[_MARGIN + width + x] = line[_MARGIN], line[_MARGIN + width - 1]
    out = np.empty((len(padded) - 3, padded.shape[1], 4), np.int16)
    for y in range(len(out)):
        a, b, c, d, line = (
            padded[y],
            padded[y + 1],
            padded[y + 2],
            padded[y + 3],
            out[y].reshape(-1),
        )
        for x in range(padded.shape[1]):
            line[4 * x], line[4 * x + 1], line[4 * x + 2], line[4 * x + 3] = a[x], b[x], c[x], d[x]
    return out


def estimate_flow(before: list[Array], after: list[Array]) -> Array:
    """(rows, columns, 2) float32: how far each cell of `before` has gone, in its pixels."""
    flow = np.zeros((1, 1, 2), np.float32)
    for level in reversed(range(_LEVELS)):
        height, width = before[level].shape[:2]
        shape = (height + 3 - 2 * _MARGIN) // CELL, (width - 2 * _MARGIN) // CELL, 2
        coarse, flow = flow, np.empty(shape, np.float32)
        _match(before[level], after[level], coarse, _REACH * (level == _LEVELS - 1), flow)
    return flow


@inline
def _cost(before: Array, after: Array, x: int, y: int, dx: int, dy: int) -> float:
    height, width = before.shape[:2]
    u, v = min(max(x + dx, 0), width - _BLOCK), min(max(y + dy, 0), height - 5)
    a, b, lower = 4 * (y * width + x), 4 * (v * width + u), 16 * width
    upper = squared_distance(load(before, a), load(after, b))
    return float(upper + squared_distance(load(before, a + lower), load(after, b + lower)))


@kernel
def _match(before: Array, after: Array, coarse: Array, reach: int, flow: Array) -> None:
    """Start from the best of the neighbours' vectors, and walk downhill."""
    tries = np.empty((5 + (2 * reach + 1) ** 2, 2), np.intp)
    for k in range(len(tries) - 5):
        tries[5 + k, 0], tries[5 + k, 1] = k % (2 * reach + 1) - reach, k // (2 * reach + 1) - reach
    around = np.empty((3, 3))
    for row in range(flow.shape[0]):
        for column in range(flow.shape[1]):
            x, y = CELL * column + _MARGIN - 2, CELL * row + _MARGIN - 2
            _neighbours(coarse, flow, row, column, tries)
            least, dx, dy = np.inf, 0, 0
            for k in range(len(tries)):
                stray = abs(tries[k, 0] - tries[0, 0]) + abs(tries[k, 1] - tries[0, 1])
                cost = _cost(before, after, x, y, tries[k, 0], tries[k, 1]) + _INERTIA * stray
                if cost < least:
                    least, dx, dy = cost, tries[k, 0], tries[k, 1]
            for _ in range(3):
                least, step_x, step_y = np.inf, 0, 0
                for j in range(3):
                    for i in range(3):
                        around[j, i] = _cost(before, after, x, y, dx + i - 1, dy + j - 1)
                        cost = around[j, i] + _INERTIA * (i != 1 or j != 1)
                        if cost < least:
                            least, step_x, step_y = cost, i - 1, j - 1
                if not (step_x or step_y):
                    break
                dx, dy = dx + step_x, dy + step_y
            fine_x, fine_y = (0.0, 0.0) if step_x or step_y else _bottom(around)
            flow[row, column, 0], flow[row, column, 1] = dx + fine_x, dy + fine_y


@inline
def _neighbours(coarse: Array, flow: Array, row: int, column: int, tries: Array) -> None:
    """The coarser cell's vector first, then those of the two beside it and of two cells done."""
    for k in range(3):
        j = min(max(row // 2 + (k == 1) * (row % 2 * 2 - 1), 0), coarse.shape[0] - 1)
        i = min(max(column // 2 + (k == 2) * (column % 2 * 2 - 1), 0), coarse.shape[1] - 1)
        tries[k, 0], tries[k, 1] = round(2 * coarse[j, i, 0]), round(2 * coarse[j, i, 1])
    for axis in range(2):
        tries[3, axis] = round(flow[row, column - 1, axis]) if column else 0
        tries[4, axis] = round(flow[row - 1, column, axis]) if row else 0


@inline
def _bottom(around: Array) -> tuple[float, float]:
    """The lowest point of the quadratic through a 3×3 of costs, held back along a plain edge."""
    gx, gy = (around[1, 2] - around[1, 0]) / 2, (around[2, 1] - around[0, 1]) / 2
    xx = around[1, 2] + around[1, 0] - 2 * around[1, 1]
    yy = around[2, 1] + around[0, 1] - 2 * around[1, 1]
    xy = (around[2, 2] + around[0, 0] - around[0, 2] - around[2, 0]) / 4
    damping = 0.02 * (abs(xx) + abs(yy)) + _INERTIA / 4
    xx, yy = abs(xx) + damping, abs(yy) + damping
    determinant = max(xx * yy - xy * xy, damping * damping)
    dx, dy = (xy * gy - yy * gx) / determinant, (xy * gx - xx * gy) / determinant
    return min(max(dx, -1.0), 1.0), min(max(dy, -1.0), 1.0)
