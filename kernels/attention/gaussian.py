"""A Gaussian blur for stacks of small float32 maps.

SIFT's blur is in fixed point, which is too coarse for maps of energy.
"""

from functools import lru_cache

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.jit.compiler import inline, kernel

REACH = 3.2  # σ; a shorter tail would make a circular mask measurably square
_PAIRS_AT_ONCE = 4
_ALIGNMENT = 8  # cells: rows that begin on whole vectors load faster


def blur(stack: Array, sigma: float) -> Array:
    """Blur each plane by σ cells. The edges are mirrors."""
    half = _half_bell(sigma)
    radius = len(half) - 1
    rows, columns = stack.shape[1] + 2 * radius, stack.shape[2] + 2 * radius
    down = _padding(stack.shape[1], radius, rows)
    across = _padding(stack.shape[2], radius, columns + -columns % _ALIGNMENT)
    return _blur(stack, half, down, across)


def mirrored(index: Array, count: int) -> Array:
    """Repeating the edge instead would let one row of pixels rule the coarse levels' borders."""
    folded = index % (2 * count)
    inside: Array = np.minimum(folded, 2 * count - 1 - folded).astype(np.uint32)
    return inside


@lru_cache(maxsize=256)
def _padding(count: int, radius: int, length: int) -> Array:
    return mirrored(np.arange(length) - radius, count)


@lru_cache(maxsize=64)
def _half_bell(sigma: float) -> Array:
    """The weight of each pair of cells at a distance. The middle cell is paired with itself."""
    pairs = -(-(round(REACH * sigma) + 1) // _PAIRS_AT_ONCE) * _PAIRS_AT_ONCE
    half = np.exp(-0.5 * (np.arange(pairs) / sigma) ** 2)
    half[0] /= 2
    weights: Array = (half / (2 * half.sum())).astype(np.float32)
    return weights


@kernel
def _filter(out: Array, source: Array, half: Array, stride: int | np.int64, count: int) -> None:
    """One pass over a whole padded plane: a loop for each short row would hardly vectorize."""
    for i in range(count):
        out[i] = 0
    for k in range(0, len(half), _PAIRS_AT_ONCE):
        a, b, c, d = half[k], half[k + 1], half[k + 2], half[k + 3]
        low, high = (len(half) - 1 - k) * stride, (len(half) - 1 + k) * stride
        p, q = source[low:], source[low - stride :]
        r, s = source[low - 2 * stride :], source[low - 3 * stride :]
        t, u = source[high:], source[high + stride :]
        v, w = source[high + 2 * stride :], source[high + 3 * stride :]
        for i in range(count):
            out[i] += a * (p[i] + t[i]) + b * (q[i] + u[i]) + c * (r[i] + v[i]) + d * (s[i] + w[i])


@inline
def _pad(
    padded: Array, stack: Array, plane: int, down: Array, across: Array, radius: np.uint64
) -> None:
    columns = stack.shape[2]
    for y in range(len(down)):
        row = down[y]
        for x in range(np.uint64(columns)):
            padded[y, radius + x] = stack[plane, row, x]
        for x in range(radius):
            padded[y, x] = stack[plane, row, across[x]]
        for x in range(radius + np.uint64(columns), np.uint64(len(across))):
            padded[y, x] = stack[plane, row, across[x]]


@kernel
def _blur(stack: Array, half: Array, down: Array, across: Array) -> Array:
    planes, rows, columns = stack.shape
    stride = len(across)
    out = np.empty(stack.shape, np.float32)
    padded = np.empty((len(down), stride), np.float32)
    flat, between = padded.reshape(-1), np.empty(rows * stride, np.float32)
    for plane in range(planes):
        _pad(padded, stack, plane, down, across, np.uint64(len(half) - 1))
        _filter(between, flat, half, stride, rows * stride)
        _filter(flat, between, half, np.int64(1), (rows - 1) * stride + columns)
        for y in range(rows):
            for x in range(columns):
                out[plane, y, x] = padded[y, x]
    return out
