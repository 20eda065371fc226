"""SAFE's pyramid of salience (Draper and Lionelle, section 6).

Each filter is isotropic, and is sampled finely enough not to alias. So a picture can be moved,
turned or mirrored without changing which places come first.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.attention.gaussian import blur
from foveate.kernels.attention.sampling import Axis, Grid, resample
from foveate.kernels.jit.compiler import inline, kernel

LEVELS = 4  # an octave apart
FINEST_STEP = 4.0  # pixels a cell, at a mask scale of 1
_MOST_CELLS = 50_000  # a larger picture skips its finest levels
_MARGIN = 4  # cells that each level adds on every side, so that no mask meets the grid's edge

# Each σ is in cells of its own level.
CENTRE = 2.0  # of a mask's centre
_HALVING = 0.75  # of the blur against aliasing, when a level is halved
SURROUND = math.sqrt((2 * CENTRE) ** 2 - _HALVING**2)  # halved, it is the next level's centre
SMOOTHING = 2.0  # of the blur on each subchannel's response
_EDGE = 1.5  # of the blur before the gradient, whose square would alias with less

SUBCHANNELS = 5  # intensity, red-green, blue-yellow, edge strength and edge orientation
_WEIGHTS = np.array([1, 1, 1, 0.3, 0.7])  # the last two share one channel's weight
# The gain from each level to the next coarser. A fine map is sparser, so its peaks are more
# standard deviations high. Without it, the rim of a large thing would beat the thing itself.
_OCTAVE_GAIN = 1.25
# The share of its variance that a subchannel keeps at the next level, at least. Otherwise the
# faint unevenness of a regular pattern would be stretched until it beat the odd item.
_CARRIED = np.array([1, 0.2, 0.2, 1, 0.5])
_WEAK_EDGE = 0.02  # gradient, of full scale a cell, under which an edge fades to nothing
_EDGE_GAIN = 3.0  # brings an edge to the range of the intensities on its two sides
NOISE = 0.003  # of full scale: the least standard deviation that a subchannel is divided by
_OPPOSITE_GAIN = 0.5  # how much a contrast gains for opposing the commonest; following it loses 1


class Level(NamedTuple):
    grid: Grid
    window: Array  # 1 inside the picture, 0 outside
    subchannels: Array  # the normalized, smoothed response of each
    salience: Array  # their sum, falling to 0 at the picture's edge


@lru_cache(maxsize=64)
def finest_grid(size: tuple[int, int], mask_scale: float) -> Grid:
    """The grid of the finest level.

    Its cells grow by whole octaves, so scaling a picture and its masks alike changes nothing.
    """
    step = FINEST_STEP * mask_scale
    while max(size[0] / step, 1) * max(size[1] / step, 1) > _MOST_CELLS:
        step *= 2
    return Grid(*(Axis(max(round(side / step), 1), step) for side in size[::-1]))


def build_levels(bgr: Array, sigma: float, grid: Grid, size: tuple[int, int]) -> list[Level]:
    """The pyramid of a picture that was sampled on `grid` with a blur of σ cells."""
    planes = _opponents(bgr)
    _edges(blur(planes[:1], math.sqrt(_EDGE**2 - sigma**2)), planes)
    centre = blur(planes, math.sqrt(CENTRE**2 - sigma**2))
    levels, variances = [], np.zeros(SUBCHANNELS)
    for number in range(LEVELS):
        surround = blur(centre, math.sqrt(SURROUND**2 - CENTRE**2))
        window = _window(grid, size)
        subchannels = blur(_energies(centre, surround, variances), SMOOTHING)
        salience = _combine(subchannels, window, _WEIGHTS * _OCTAVE_GAIN**number)
        levels.append(Level(grid, window, subchannels, salience))
        variances *= _CARRIED
        if number < LEVELS - 1:
            coarser = Grid(*(Axis(a.cells // 2 + 2 * _MARGIN, 2 * a.step) for a in grid))
            centre, grid = resample(surround, grid, coarser, _HALVING * grid.x.step), coarser
    return levels


@lru_cache(maxsize=64)
def _window(grid: Grid, size: tuple[int, int]) -> Array:
    """1 inside the picture, falling to 0 over its outermost cell.

    With that ramp, a thing that the picture's edge cuts still has its summit inside the picture.
    """
    rows, columns = (
        ((side / 2 - np.abs(axis.positions())) / axis.step).clip(0, 1)
        for axis, side in zip(grid, size[::-1], strict=True)
    )
    return np.outer(rows, columns).astype(np.float32)


@kernel
def _opponents(bgr: Array) -> Array:
    """Intensity, R − G and B − Y, with room for three planes of edges. Linear, unlike Itti's."""
    _, rows, columns = bgr.shape
    out = np.empty((6, rows, columns), np.float32)
    for y in range(rows):
        for x in range(columns):
            out[0, y, x] = (bgr[0, y, x] + bgr[1, y, x] + bgr[2, y, x]) * np.float32(1 / 3)
        for x in range(columns):
            out[1, y, x] = bgr[2, y, x] - bgr[1, y, x]
        for x in range(columns):
            out[2, y, x] = bgr[0, y, x] - (bgr[1, y, x] + bgr[2, y, x]) * np.float32(0.5)
    return out


@inline
def _slope(far_before: float, before: float, after: float, far_after: float) -> np.float32:
    """A five-point derivative: the usual three points favour the grid's axes."""
    return np.float32(2 / 3) * (after - before) - np.float32(1 / 12) * (far_after - far_before)


@kernel
def _edges(intensity: Array, out: Array) -> None:
    """Fill planes 3 to 5: an edge's strength, and that times the cos and sin of twice its angle.

    The last two form a vector that turns with the picture. The length of its centre-surround
    difference does not change with that turn, so orientation pops out and no direction is
    preferred.
    """
    _, rows, columns = intensity.shape
    line = np.empty(columns + 4, np.float32)
    across, down = np.empty(columns, np.float32), np.empty(columns, np.float32)
    gain = np.empty(columns, np.float32)
    for y in range(rows):
        a, b, c, d = max(y - 2, 0), max(y - 1, 0), min(y + 1, rows - 1), min(y + 2, rows - 1)
        for x in range(columns):
            line[x + 2] = intensity[0, y, x]
        line[0] = line[1] = line[2]
        line[columns + 2] = line[columns + 3] = line[columns + 1]
        for x in range(columns):
            across[x] = _slope(line[x], line[x + 1], line[x + 3], line[x + 4])
        for x in range(columns):
            down[x] = _slope(
                intensity[0, a, x], intensity[0, b, x], intensity[0, c, x], intensity[0, d, x]
            )
        for x in range(columns):
            energy = across[x] * across[x] + down[x] * down[x]
            gain[x] = np.float32(_EDGE_GAIN) / np.sqrt(energy + np.float32(_WEAK_EDGE**2))
            out[3, y, x] = energy * gain[x]
        for x in range(columns):
            out[4, y, x] = (across[x] * across[x] - down[x] * down[x]) * gain[x]
        for x in range(columns):
            out[5, y, x] = np.float32(2) * across[x] * down[x] * gain[x]


@inline
def _contrast(out: Array, first: Array, second: Array, least: float) -> float:
    """Write each cell's squared contrast over the variance into `out`, and return the variance.

    A contrast is the vector (`first`, `second`). Its component along the picture's commonest
    contrast is subtracted from its length. Otherwise one red thing would score the same as the
    green ones around it. The variance is at least `least`.
    """
    energy, common_first, common_second = np.float32(NOISE**2), np.float32(0), np.float32(0)
    for i in range(len(out)):
        out[i] = np.sqrt(first[i] * first[i] + second[i] * second[i])
        energy += out[i] * out[i]
        common_first += out[i] * first[i]
        common_second += out[i] * second[i]
    common_first, common_second = common_first / energy, common_second / energy
    total = squares = np.float32(0)
    for i in range(len(out)):
        along = common_first * first[i] + common_second * second[i]
        out[i] -= max(along, along * np.float32(_OPPOSITE_GAIN))
        total += out[i]
        squares += out[i] * out[i]
    variance = max(float(squares / len(out) - (total / len(out)) ** 2), least)
    gain = np.float32(1 / (variance + NOISE**2))
    for i in range(len(out)):
        out[i] *= out[i] * gain
    return variance


@kernel
def _energies(centre: Array, surround: Array, variances: Array) -> Array:
    """Each subchannel's squared difference of Gaussians, over the variance of its magnitude.

    `variances` gives a floor for each subchannel's variance, and is overwritten with the variances.
    """
    planes, rows, columns = centre.shape
    cells = rows * columns
    inner, outer = centre.reshape(planes, cells), surround.reshape(planes, cells)
    out = np.empty((SUBCHANNELS, cells), np.float32)
    first, second = np.empty(cells, np.float32), np.zeros(cells, np.float32)
    for plane in range(SUBCHANNELS):
        for i in range(cells):
            first[i] = inner[plane, i] - outer[plane, i]
        if plane == SUBCHANNELS - 1:  # only orientation has a second component
            for i in range(cells):
                second[i] = inner[plane + 1, i] - outer[plane + 1, i]
        variances[plane] = _contrast(out[plane], first, second, variances[plane])
    return out.reshape(SUBCHANNELS, rows, columns)


@kernel
def _combine(subchannels: Array, window: Array, weights: Array) -> Array:
    """Turn the smoothed energies back into magnitudes, in place, and weigh and sum them."""
    planes, rows, columns = subchannels.shape
    out = np.zeros((rows, columns), np.float32)
    for plane in range(planes):
        weight = np.float32(weights[plane])
        for y in range(rows):
            for x in range(columns):
                subchannels[plane, y, x] = np.sqrt(subchannels[plane, y, x]) * weight
            for x in range(columns):
                out[y, x] += subchannels[plane, y, x] * window[y, x]
    return out
