"""Orientations and descriptors (Lowe 2004, sections 5 and 6).

Both read a fixed grid of gradients, turned and scaled with the keypoint, rather than every pixel
near it. The grid is finer than the layer's blur, so it loses nothing, and every loop has a fixed
length that vectorizes.
"""

import math

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.jit.compiler import inline, kernel
from foveate.kernels.sift.scale_space import BASE_SIGMA, STEPS

GRID = 16
MOST_ORIENTATIONS = 3
_SIDE = GRID + 1
_SAMPLES = GRID * _SIDE  # each row has one spare gradient, so that a single loop makes them all
_ANGLE_BINS = 36
_ANGLE_SPACING = 0.55  # σ between samples; the window has a σ of 1.5
_SECOND_PEAK = 0.8
_CELL_SPACING = 0.29  # cells between samples; a cell is 3σ wide
_CLIP = 0.2  # lower makes a descriptor less sensitive to a few strong edges

_OFFSETS = np.arange(GRID) - (GRID - 1) / 2
_BELL = np.exp(-0.5 * (_OFFSETS * _ANGLE_SPACING / 1.5) ** 2)
_ANGLE_WINDOW = np.outer(_BELL, [*_BELL, 0]).ravel().astype(np.float32)
_CELLS = _OFFSETS * _CELL_SPACING
_POOLING = np.array(
    [np.maximum(1 - abs(_CELLS - c), 0) * np.exp(-(_CELLS**2) / 8) for c in np.arange(4) - 1.5],
    np.float32,
)
_COLUMNS = (np.arange(_SIDE * _SIDE) % _SIDE - GRID / 2).astype(np.float32)
_ROWS = (np.arange(_SIDE * _SIDE) // _SIDE - GRID / 2).astype(np.float32)
_f = np.float32


@kernel
def describe(layers: Array, width: int, extrema: Array, table: Array, descriptors: Array) -> int:
    """Fill rows of `table` (in the octave's samples) and `descriptors`; return how many."""
    work = np.zeros((5, _SIDE * _SIDE + 1), np.float32)
    corners = np.empty(_SIDE * _SIDE, np.uint32)
    strength, turns = work[3], work[4]
    histogram = np.empty((2, _ANGLE_BINS + 4), np.float32)
    angles = np.empty(MOST_ORIENTATIONS, np.float32)
    pooled = np.empty((5, 8 * GRID), np.float32)
    count = 0
    for i in range(len(extrema)):
        x, y = extrema[i, 0], extrema[i, 1]
        sigma = BASE_SIGMA * 2.0 ** (extrema[i, 2] / STEPS)
        layer = layers[min(max(round(extrema[i, 2]), 1), STEPS)]
        _gradients(layer, width, x, y, _ANGLE_SPACING * sigma, 0.0, work, corners)
        for k in range(_orientations(strength, turns, histogram, angles)):
            step = 3 * sigma * _CELL_SPACING
            cos, sin = step * math.cos(angles[k]), step * math.sin(angles[k])
            _gradients(layer, width, x, y, cos, sin, work, corners)
            _descriptor(strength, turns, pooled, descriptors[count])
            table[count, 0], table[count, 1], table[count, 2] = x, y, sigma
            table[count, 3], table[count, 4] = angles[k], extrema[i, 3]
            count += 1
    return count


@inline
def _turns(gx: np.float32, gy: np.float32) -> np.float32:
    """atan2 as a share of a full turn, from 0 to 1, within a twentieth of a degree."""
    ax, ay = abs(gx), abs(gy)
    t = min(ax, ay) / (max(ax, ay) + _f(1e-6))
    turn = t * (_f(0.15842) + t * t * (_f(-0.04595) + t * t * _f(0.01263)))
    turn = _f(0.25) - turn if ay > ax else turn
    turn = _f(0.5) - turn if gx < 0 else turn
    return _f(1) - turn if gy < 0 else turn


@kernel
def _gradients(
    layer: Array,
    width: int,
    x: float,
    y: float,
    cos: float,
    sin: float,
    work: Array,
    corners: Array,
) -> None:
    """Sample the grid, and leave the gradients' strengths in work[3] and directions in work[4]."""
    height, stride = layer.shape
    flat = layer.reshape(-1)
    across, down, patch, strength, turns = work[0], work[1], work[2], work[3], work[4]
    right, bottom = _f(width - 1.01), _f(height - 1.01)
    for i in range(_SIDE * _SIDE):
        u = min(max(_f(x) + _f(cos) * _COLUMNS[i] - _f(sin) * _ROWS[i], _f(0)), right)
        v = min(max(_f(y) + _f(sin) * _COLUMNS[i] + _f(cos) * _ROWS[i], _f(0)), bottom)
        column, row = np.int32(u), np.int32(v)
        across[i], down[i] = u - _f(column), v - _f(row)
        corners[i] = row * stride + column
    one, line = np.uintp(1), np.uintp(stride)
    for i in range(_SIDE * _SIDE):
        at = np.uintp(corners[i])
        a, b, c, d = (
            _f(flat[at]),
            _f(flat[at + one]),
            _f(flat[at + line]),
            _f(flat[at + line + one]),
        )
        upper, lower = a + across[i] * (b - a), c + across[i] * (d - c)
        patch[i] = upper + down[i] * (lower - upper)
    for i in range(_SAMPLES):
        falling, rising = patch[i + _SIDE + 1] - patch[i], patch[i + 1] - patch[i + _SIDE]
        gx, gy = falling + rising, falling - rising
        strength[i] = np.sqrt(gx * gx + gy * gy)
        turns[i] = _turns(gx, gy)


@inline
def _orientations(strength: Array, turns: Array, histogram: Array, angles: Array) -> int:
    """Write the directions of the histogram's high peaks to `angles`; return how many."""
    raw, smooth = histogram[0], histogram[1]
    for b in range(len(raw)):
        raw[b] = 0
    for i in range(_SAMPLES):
        raw[np.uint32(turns[i] * _f(_ANGLE_BINS) + _f(2.5))] += strength[i] * _ANGLE_WINDOW[i]
    raw[2] += raw[_ANGLE_BINS + 2]
    for b in range(2):
        raw[b], raw[_ANGLE_BINS + 2 + b] = raw[_ANGLE_BINS + b], raw[2 + b]
    highest = _f(0)
    for b in range(_ANGLE_BINS):
        smooth[b + 1] = raw[b] + raw[b + 4] + _f(4) * (raw[b + 1] + raw[b + 3]) + _f(6) * raw[b + 2]
        highest = max(highest, smooth[b + 1])
    smooth[0], smooth[_ANGLE_BINS + 1] = smooth[_ANGLE_BINS], smooth[1]
    count = 0
    for b in range(_ANGLE_BINS):
        left, peak, right = smooth[b], smooth[b + 1], smooth[b + 2]
        if peak >= _SECOND_PEAK * highest and peak > left and peak >= right and count < len(angles):
            position = b + 0.5 * (left - right) / (left - 2 * peak + right)
            angles[count] = position % _ANGLE_BINS * (2 * math.pi / _ANGLE_BINS)
            count += 1
    return count


@inline
def _descriptor(strength: Array, turns: Array, pooled: Array, out: Array) -> None:
    """Share each gradient between two of 8 directions, then pool into 4×4 cells, rows first."""
    row_of_cells, cells = pooled[:4], pooled[4]
    for cell in range(4):
        for j in range(8 * GRID):
            row_of_cells[cell, j] = 0
    for y in range(GRID):
        upper = min(max(int(_CELLS[y] + 1.5), 0), 2)
        first, second = row_of_cells[upper], row_of_cells[upper + 1]
        to_first, to_second = _POOLING[upper, y], _POOLING[upper + 1, y]
        for x in range(GRID):
            position = turns[y * _SIDE + x] * _f(8)
            low = np.int32(position)
            share = strength[y * _SIDE + x] * (position - _f(low))
            rest = strength[y * _SIDE + x] - share
            below, above = np.uintp(8 * x + (low & 7)), np.uintp(8 * x + ((low + 1) & 7))
            first[below] += to_first * rest
            first[above] += to_first * share
            second[below] += to_second * rest
            second[above] += to_second * share
    energy = _f(0)
    for cell in range(16):
        row, weights = row_of_cells[cell >> 2], _POOLING[cell & 3]
        for b in range(8):
            total = _f(0)
            for x in range(GRID):
                total += weights[x] * row[8 * x + b]
            cells[8 * cell + b] = total
            energy += total * total
    ceiling, energy = _f(_CLIP) * np.sqrt(energy), _f(1e-6)
    for j in range(128):
        cells[j] = min(cells[j], ceiling)
        energy += cells[j] * cells[j]
    gain = _f(512) / np.sqrt(energy)
    for j in range(128):
        out[j] = np.int32(min(cells[j] * gain + _f(0.5), _f(255)))
