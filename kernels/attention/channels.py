"""Itti and Koch's seven channels: intensity, two opponent colours and four orientations."""

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.jit.compiler import inline, kernel

CHANNELS = 7
GABOR_TAPS = 9
GABOR_PERIOD = 7.0
GABOR_SIGMA = 2.33
DARK = 0.1  # of full scale; hue is only noise below this

_REACH = GABOR_TAPS // 2
_PLAIN, _COS, _SIN, _SLANT_COS, _SLANT_SIN = range(5)


def _gabor_factors() -> tuple[Array, float, float]:
    """The 1-D factors of every Gabor mask, and the sums of the straight and the slanted one."""
    x = np.arange(GABOR_TAPS) - _REACH
    envelope = np.exp(-0.5 * (x / GABOR_SIGMA) ** 2)
    straight = 2 * np.pi * x / GABOR_PERIOD
    slanted = straight / np.sqrt(2)
    waves = [np.ones_like(x), np.cos(straight), np.sin(straight), np.cos(slanted), np.sin(slanted)]
    factors = (np.array(waves) * envelope / envelope.sum()).astype(np.float32)
    return factors, factors[_COS].sum(), factors[_SLANT_COS].sum() ** 2


_FACTORS, _STRAIGHT_SUM, _SLANTED_SUM = _gabor_factors()


@kernel
def opponents(bgr: Array) -> Array:
    """Intensity, R − G and B − Y. Colour is divided by brightness, so shading leaves it alone."""
    out = np.empty(bgr.shape, np.float32)
    zero, half = np.float32(0), np.float32(0.5)
    for y in range(bgr.shape[1]):
        for x in range(bgr.shape[2]):
            out[0, y, x] = (bgr[0, y, x] + bgr[1, y, x] + bgr[2, y, x]) * np.float32(1 / 3)
        for x in range(bgr.shape[2]):
            b, g, r = bgr[0, y, x], bgr[1, y, x], bgr[2, y, x]
            brightest = max(r, g, b)
            gain = np.float32(1) / brightest if brightest >= np.float32(DARK) else zero
            red = max(r - (g + b) * half, zero)
            green = max(g - (r + b) * half, zero)
            blue = max(b - (r + g) * half, zero)
            yellow = max(min(r, g) - b, zero)
            out[1, y, x] = (red - green) * gain
            out[2, y, x] = (blue - yellow) * gain
    return out


@inline
def _along(lines: Array, line: int, factor: int, x: int) -> np.float32:
    total = np.float32(0)
    for k in range(GABOR_TAPS):
        total += _FACTORS[factor, k] * lines[line, x + k]
    return total


@inline
def _filter_down(lines: Array, stack: Array, y: int) -> None:
    """Apply each factor down the columns around row y, and repeat the ends."""
    _, rows, columns = stack.shape
    for factor in range(len(_FACTORS)):
        for x in range(columns):
            total = np.float32(0)
            for k in range(GABOR_TAPS):
                total += _FACTORS[factor, k] * stack[0, min(max(y + k - _REACH, 0), rows - 1), x]
            lines[factor, x + _REACH] = total
        for k in range(_REACH):
            lines[factor, k] = lines[factor, _REACH]
            lines[factor, columns + _REACH + k] = lines[factor, columns + _REACH - 1]


@kernel
def with_orientations(stack: Array) -> Array:
    """Append the Gabor responses of the first plane: lines at 0°, 45°, 90° and 135°, anticlockwise.

    A Gabor mask is a sum of two separable ones, and the orientations share factors, so eight
    9×9 masks cost 14 passes of nine taps. The mean is taken out under the mask's own envelope.
    """
    planes, rows, columns = stack.shape
    out = np.empty((CHANNELS, rows, columns), np.float32)
    lines = np.empty((len(_FACTORS), columns + 2 * _REACH), np.float32)
    mean = np.empty(columns, np.float32)
    for y in range(rows):
        for plane in range(planes):
            for x in range(columns):
                out[plane, y, x] = stack[plane, y, x]
        _filter_down(lines, stack, y)
        for x in range(columns):
            mean[x] = _along(lines, _PLAIN, _PLAIN, x)
        for x in range(columns):
            even = _along(lines, _COS, _PLAIN, x) - _STRAIGHT_SUM * mean[x]
            out[3, y, x] = abs(even) + abs(_along(lines, _SIN, _PLAIN, x))
        for x in range(columns):
            even = _along(lines, _PLAIN, _COS, x) - _STRAIGHT_SUM * mean[x]
            out[5, y, x] = abs(even) + abs(_along(lines, _PLAIN, _SIN, x))
        for x in range(columns):
            cos_cos = _along(lines, _SLANT_COS, _SLANT_COS, x) - _SLANTED_SUM * mean[x]
            sin_sin = _along(lines, _SLANT_SIN, _SLANT_SIN, x)
            sin_cos = _along(lines, _SLANT_SIN, _SLANT_COS, x)
            cos_sin = _along(lines, _SLANT_COS, _SLANT_SIN, x)
            out[4, y, x] = abs(cos_cos - sin_sin) + abs(sin_cos + cos_sin)
            out[6, y, x] = abs(cos_cos + sin_sin) + abs(sin_cos - cos_sin)
    return out
