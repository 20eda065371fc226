"""Orientations and descriptors (Lowe 2004, sections 5 and 6).

Both read a fixed grid of gradients, turned and scaled with the keypoint, rather than every pixel
near it. The grid is finer than the layer's blur, so it loses nothing, and a row of it is
one vector.
"""

import math
from typing import Any

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.jit.compiler import inline, kernel
from foveate.kernels.jit.floats import (
    WIDTH,
    as_floats,
    if_greater,
    interpolate,
    magnitude,
    maximum,
    minimum,
    root,
    total,
)
from foveate.kernels.jit.vectors import load, store
from foveate.kernels.sift.scale_space import BASE_SIGMA, STEPS

GRID = WIDTH
MOST_ORIENTATIONS = 3
_SIDE = GRID + 1
_SAMPLES = (_SIDE + 2) * WIDTH  # the gradients' corners, and more to fill the last vector
_ANGLE_BINS = 36
_ANGLE_SPACING = 0.55  # σ between samples; the window has a σ of 1.5
_SECOND_PEAK = 0.8
_CELL_SPACING = 0.29  # cells between samples; a cell is 3σ wide
_CLIP = 0.2  # lower makes a descriptor less sensitive to a few strong edges

_OFFSETS = np.arange(GRID) - (GRID - 1) / 2
_BELL = np.exp(-0.5 * (_OFFSETS * _ANGLE_SPACING / 1.5) ** 2)
_ANGLE_WINDOW = np.outer(_BELL, _BELL).ravel().astype(np.float32)
_CELLS = _OFFSETS * _CELL_SPACING
_POOLING = np.array(
    [np.maximum(1 - abs(_CELLS - c), 0) * np.exp(-(_CELLS**2) / 8) for c in np.arange(4) - 1.5],
    np.float32,
)
_COLUMNS = (np.arange(_SAMPLES) % _SIDE - GRID / 2).astype(np.float32)
_ROWS = (np.arange(_SAMPLES) // _SIDE - GRID / 2).astype(np.float32)
_f = np.float32


@kernel
def describe(layers: Array, width: int, extrema: Array, table: Array, descriptors: Array) -> int:
    """Fill rows of `table` (in the octave's samples) and `descriptors`; return how many."""
    work = np.empty((4, _SAMPLES), np.float32)
    patch, strength, turns, cells = work[0], work[1], work[2], work[3]
    histogram = np.empty((2, _ANGLE_BINS + 4), np.float32)
    angles = np.empty(MOST_ORIENTATIONS, np.float32)
    count = 0
    for i in range(len(extrema)):
        x, y = extrema[i, 0], extrema[i, 1]
        sigma = BASE_SIGMA * 2.0 ** (extrema[i, 2] / STEPS)
        layer = layers[min(max(round(extrema[i, 2]), 1), STEPS)]
        _gradients(layer, width, x, y, _ANGLE_SPACING * sigma, 0.0, patch, strength, turns)
        for k in range(_orientations(strength, turns, histogram, angles)):
            step = 3 * sigma * _CELL_SPACING
            cos, sin = step * math.cos(angles[k]), step * math.sin(angles[k])
            _gradients(layer, width, x, y, cos, sin, patch, strength, turns)
            _descriptor(strength, turns, cells, descriptors[count])
            table[count, 0], table[count, 1], table[count, 2] = x, y, sigma
            table[count, 3], table[count, 4] = angles[k], extrema[i, 3]
            count += 1
    return count


@inline
def _turns(gx: Any, gy: Any) -> Any:
    """atan2 as a share of a full turn, from 0 to 1, within a twentieth of a degree."""
    ax, ay = magnitude(gx), magnitude(gy)
    t = minimum(ax, ay) / (maximum(ax, ay) + 1e-6)
    turn = t * (0.15842 + t * t * (t * t * 0.01263 - 0.04595))
    turn = if_greater(ay, ax, 0.25 - turn, turn)
    turn = if_greater(0, gx, 0.5 - turn, turn)
    return if_greater(0, gy, 1 - turn, turn)


@kernel
def _gradients(
    layer: Array,
    width: int,
    x: float,
    y: float,
    cos: float,
    sin: float,
    patch: Array,
    strength: Array,
    turns: Array,
) -> None:
    """Sample the grid into `patch`, and write the gradients' strengths and directions."""
    for i in range(0, _SAMPLES, WIDTH):
        column, row = load(_COLUMNS, i), load(_ROWS, i)
        u = minimum(maximum(x + cos * column - sin * row, 0), width - 1.01)
        v = minimum(maximum(y + sin * column + cos * row, 0), len(layer) - 1.01)
        store(patch, i, interpolate(layer, u, v))
    for line in range(GRID):
        upper, lower = line * _SIDE, (line + 1) * _SIDE
        falling = load(patch, lower + 1) - load(patch, upper)
        rising = load(patch, upper + 1) - load(patch, lower)
        gx, gy = falling + rising, falling - rising
        store(strength, line * GRID, root(gx * gx + gy * gy))
        store(turns, line * GRID, _turns(gx, gy))


@inline
def _orientations(strength: Array, turns: Array, histogram: Array, angles: Array) -> int:
    """Write the directions of the histogram's high peaks to `angles`; return how many."""
    raw, smooth = histogram[0], histogram[1]
    for b in range(len(raw)):
        raw[b] = 0
    for i in range(GRID * GRID):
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
def _descriptor(strength: Array, turns: Array, cells: Array, out: Array) -> None:
    """Share each gradient between two of 8 directions, then pool into 4×4 cells, rows first."""
    for direction in range(8):
        first = second = third = fourth = as_floats(0)
        for y in range(GRID):
            gap = magnitude(8 * load(turns, y * GRID) - direction)
            share = load(strength, y * GRID) * maximum(1 - minimum(gap, 8 - gap), 0)
            first, second = first + share * _POOLING[0, y], second + share * _POOLING[1, y]
            third, fourth = third + share * _POOLING[2, y], fourth + share * _POOLING[3, y]
        for column in range(4):
            weights, at = load(_POOLING, column * GRID), 8 * column + direction
            cells[at], cells[at + 32] = total(first * weights), total(second * weights)
            cells[at + 64], cells[at + 96] = total(third * weights), total(fourth * weights)
    energy = _f(0)
    for j in range(128):
        energy += cells[j] * cells[j]
    ceiling, energy = _f(_CLIP) * np.sqrt(energy), _f(1e-6)
    for j in range(128):
        cells[j] = min(cells[j], ceiling)
        energy += cells[j] * cells[j]
    gain = _f(512) / np.sqrt(energy)
    for j in range(128):
        out[j] = np.int32(min(cells[j] * gain + _f(0.5), _f(255)))
