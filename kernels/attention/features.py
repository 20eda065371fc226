"""Itti and Koch's 42 feature maps, and the normalization N(·)."""

import math
from functools import cached_property, lru_cache

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.attention.channels import CHANNELS, opponents, with_orientations
from foveate.kernels.attention.sampling import Grid, mix_columns, resample, sample_image, taps
from foveate.kernels.jit.compiler import inline, kernel

LEVELS = 9
FINEST, SALIENCY_LEVEL = 2, 4
SCALES = tuple((centre, centre + delta) for centre in (2, 3, 4) for delta in (3, 4))
FEATURES = CHANNELS * len(SCALES)

# Level 0 is the picture scaled to the area of 640×480, so any camera costs and sees the same.
_FINEST_CELLS = 160 * 120
_LONGEST_SIDE = 480  # cells of the finest level, for a picture that is a mere strip
LEVEL_BLUR = 0.56  # each level's σ in its own cells, as halving with a 5-tap binomial gives
_BORDER = 1 / 20  # of the longer side

LOCAL_MAXIMUM = 0.1  # of the range; a lower peak does not count in N(·)
LEAST_WEIGHT = 0.001  # N(·) alone would erase a map of two equal peaks
_ROUNDING = 1e-5  # taken off each contrast, so that a blank picture has none at all
_NOISE = 0.1  # contrast, of full scale, below which a feature map is not stretched to full range


class FeatureMaps:
    """The pyramids of one picture, and its normalized feature maps at the saliency map's level.

    No map reads levels 0 and 1, so one Gaussian takes the picture straight to level 2.
    """

    def __init__(self, image: Array) -> None:
        self.size = image.shape[1], image.shape[0]
        self.grids = _pyramid_grids(self.size)
        self.bgr = sample_image(image, self.grids[FINEST], _blur(self.grids[FINEST]))

    @cached_property
    def colours(self) -> Array:
        """Intensity and the two opponent colours, at the finest level."""
        return opponents(self.bgr)

    @cached_property
    def pyramid(self) -> dict[int, Array]:
        """The seven channels at each level."""
        stack = self.colours
        pyramid = {FINEST: with_orientations(stack)}
        for level in range(FINEST + 1, LEVELS):
            old, new = self.grids[level - 1], self.grids[level]
            stack = resample(stack, old, new, _blur(new) * math.sqrt(3) / 2)
            pyramid[level] = with_orientations(stack)
        return pyramid

    @cached_property
    def maps(self) -> Array:
        """N(·) of every feature map, reduced to level 4: (channel, scale, row, column)."""
        rows, columns = (axis.cells for axis in self.grids[SALIENCY_LEVEL])
        maps = np.empty((CHANNELS, len(SCALES), rows, columns), np.float32)
        for scale in range(len(SCALES)):
            contrast = self.contrast(scale)
            _reduce(contrast, normalizing_gains(contrast, _NOISE), maps, scale)
        return maps

    def contrast(self, scale: int, channels: slice = slice(None)) -> Array:
        """|centre ⊖ surround| at the centre's level (equations 1 to 4), faded at the borders."""
        centre, surround = SCALES[scale]
        fine, coarse = self.grids[centre], self.grids[surround]
        widened = mix_columns(self.pyramid[surround][channels], *taps(coarse.x, fine.x))
        rows = taps(coarse.y, fine.y)
        return _contrast(self.pyramid[centre][channels], widened, *rows, *_fades(fine))

    def at(self, x: float, y: float) -> Array:
        """The 42 values at a pixel: six scales of each channel in turn."""
        row, column = self.grids[SALIENCY_LEVEL].cell(x, y, self.size)
        return self.maps[:, :, row, column].flatten()


def normalize(stack: Array, noise: float) -> Array:
    """N(·) of each plane."""
    normalized: Array = stack * normalizing_gains(stack, noise)[:, None, None]
    return normalized


def _blur(grid: Grid) -> float:
    return LEVEL_BLUR * min(grid.x.step, grid.y.step)


@lru_cache(maxsize=64)
def _pyramid_grids(size: tuple[int, int]) -> dict[int, Grid]:
    step = max(math.sqrt(size[0] * size[1] / _FINEST_CELLS), max(size) / _LONGEST_SIDE, 1)
    # Whole cells of level 4, so that the three centre levels nest exactly.
    columns, rows = (max(round(side / step / 4), 1) for side in size)
    zooms = {level: 2.0 ** (SALIENCY_LEVEL - level) for level in range(FINEST, LEVELS)}
    return {
        level: Grid.over(size, math.ceil(rows * zoom), math.ceil(columns * zoom))
        for level, zoom in zooms.items()
    }


@lru_cache(maxsize=64)
def _fades(grid: Grid) -> tuple[Array, ...]:
    width = _BORDER * max(grid.x.cells, grid.y.cells)
    inward = (np.arange(axis.cells, dtype=np.float32) + 0.5 for axis in grid)
    return tuple(np.minimum(np.minimum(cells, cells[::-1]) / width, 1) for cells in inward)


@kernel
def _contrast(
    centre: Array, surround: Array, index: Array, weight: Array, row_fade: Array, column_fade: Array
) -> Array:
    planes, rows, columns = centre.shape
    out = np.empty(centre.shape, np.float32)
    for plane in range(planes):
        for y in range(rows):
            above, below, share, fade = index[y, 0], index[y, 1], weight[y, 1], row_fade[y]
            for x in range(columns):
                upper = surround[plane, above, x]
                around = upper + share * (surround[plane, below, x] - upper)
                contrast = max(
                    abs(centre[plane, y, x] - around) - np.float32(_ROUNDING), np.float32(0)
                )
                out[plane, y, x] = contrast * fade * column_fade[x]
    return out


@inline
def _local_maxima(stack: Array, plane: int, least: np.float32) -> tuple[np.float32, np.float32]:
    """The sum and the number of a plane's inner maxima. A flat top counts once."""
    _, rows, columns = stack.shape
    cells = stack[plane].reshape(-1)
    total = count = zero = np.float32(0)
    left, right = np.uint64(columns - 1), np.uint64(columns + 1)
    middle, below = np.uint64(columns), np.uint64(2 * columns)
    # One long loop vectorizes best. It wraps around at the sides, where the maps are faded.
    for i in range(np.uint64(max(rows - 2, 0) * columns)):
        value = cells[i + middle]
        before = max(cells[i], cells[i + left])
        after = max(cells[i + right], cells[i + below], least)
        is_peak = (value > before) & (value >= after)
        total += value if is_peak else zero
        count += np.float32(1) if is_peak else zero
    return total, count


@kernel
def normalizing_gains(stack: Array, noise: float) -> Array:
    """The factor by which N(·) multiplies each plane: to the range 0..1, then by (1 − m̄)²."""
    gains = np.empty(len(stack), np.float32)
    for plane in range(len(stack)):
        # Floats that are not negative sort as their bits do, and integer maxima vectorize.
        cells = stack[plane].reshape(-1)
        bits = cells.view(np.int32)
        highest = np.int32(0)
        for i in range(len(bits)):
            highest = max(highest, bits[i])
        peak = float(np.int32(highest).view(np.float32))
        total, count = _local_maxima(stack, plane, np.float32(LOCAL_MAXIMUM * peak))
        others = (float(total) - peak) / (float(count) - 1) / peak if count > 1 else 0.0
        gains[plane] = max((1 - max(others, 0.0)) ** 2, LEAST_WEIGHT) / max(peak, noise)
    return gains


@kernel
def _reduce(stack: Array, gains: Array, maps: Array, scale: int) -> None:
    """Average each plane down to the size of `maps`, times its gain."""
    planes, _, columns = stack.shape
    factor = columns // maps.shape[3]
    line = np.empty(columns, np.float32)
    for plane in range(planes):
        gain = gains[plane] / np.float32(factor * factor)
        for y in range(maps.shape[2]):
            for x in range(columns):
                line[x] = 0
            for row in range(y * factor, (y + 1) * factor):
                for x in range(columns):
                    line[x] += stack[plane, row, x]
            width = columns
            while width > maps.shape[3]:
                width //= 2
                for x in range(width):
                    line[x] = line[2 * x] + line[2 * x + 1]
            for x in range(width):
                maps[plane, scale, y, x] = line[x] * gain
