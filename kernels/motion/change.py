"""What the motion detector measures on its thumbnails: corners, change, and how much persists.

A thumbnail is float32, and has whole cells. A map has one value for each cell.
"""

from typing import Any

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.jit.compiler import inline, kernel
from foveate.kernels.jit.floats import WIDTH, interpolate, maximum, minimum
from foveate.kernels.jit.vectors import load, store
from foveate.kernels.motion.flow import CELL
from foveate.kernels.motion.pyramids import mirror

_RAMP = np.arange(WIDTH, dtype=np.float32)
_f = np.float32


@kernel
def _pool(image: Array) -> Array:
    """The mean in each cell."""
    means = np.zeros((len(image) // CELL, image.shape[1] // CELL), np.float32)
    for y in range(len(image)):
        line, cells = image[y], means[y // CELL]
        for x in range(len(cells)):
            total = _f(0)
            for k in range(CELL):
                total += line[CELL * x + k]
            cells[x] += total / _f(CELL * CELL)
    return means


@kernel
def corner_strength(image: Array, floor: float, span: float) -> Array:
    """A map of the root of the structure tensor's smaller eigenvalue, as Shi and Tomasi use it.

    It is 0 up to `floor`, and 1 from `span` above that.
    """
    height, width = image.shape
    xx, xy, yy = (
        np.zeros((height, width + 4), np.float32),
        np.zeros((height, width + 4), np.float32),
        np.zeros((height, width + 4), np.float32),
    )
    for y in range(height):
        a, b, c = image[mirror(y - 1, height)], image[y], image[mirror(y + 1, height)]
        for x in range(width - 2):
            gx = (a[x + 2] - a[x] + _f(2) * (b[x + 2] - b[x]) + c[x + 2] - c[x]) * _f(1 / 12)
            gy = (c[x] - a[x] + _f(2) * (c[x + 1] - a[x + 1]) + c[x + 2] - a[x + 2]) * _f(1 / 12)
            xx[y, x + 2], xy[y, x + 2], yy[y, x + 2] = gx * gx, gx * gy, gy * gy
    strength = np.empty((height, width), np.float32)
    for y in range(height):
        above, below = np.uintp(mirror(y - 1, height)), np.uintp(mirror(y + 1, height))
        for x in range(width):
            p = q = r = _f(0)
            for k in range(3):
                p += xx[above, x + k] + xx[y, x + k] + xx[below, x + k]
                q += xy[above, x + k] + xy[y, x + k] + xy[below, x + k]
                r += yy[above, x + k] + yy[y, x + k] + yy[below, x + k]
            smaller = _f(0.5) * (p + r - np.sqrt((p - r) * (p - r) + _f(4) * q * q))
            strength[y, x] = np.sqrt(max(smaller, _f(0)))
    cells = _pool(strength)
    for y in range(len(cells)):
        for x in range(cells.shape[1]):
            cells[y, x] = min(max((cells[y, x] - floor) / span, 0.0), 1.0)
    return cells


@inline
def _sample(image: Array, x: Any, y: Any) -> Any:
    """Places beyond the border take the value of the nearest pixel."""
    u = minimum(maximum(x, 0), image.shape[1] - 1.001)
    return interpolate(image, u, minimum(maximum(y, 0), len(image) - 1.001))


@kernel
def detail_change(before: Array, after: Array, camera: Array) -> tuple[Array, Array]:
    """Maps of the change that neither an affine `camera` nor light explains, and of contrast."""
    height, width = after.shape
    scale = 1 / (camera[0, 0] * camera[1, 1] - camera[0, 1] * camera[1, 0])
    expected, contrast = np.empty(after.shape, np.float32), np.empty(after.shape, np.float32)
    for y in range(height):
        for start in range(0, width, WIDTH):
            x = min(start, width - WIDTH)
            u, v = (load(_RAMP, 0) + (x - camera[0, 2])) * scale, (y - camera[1, 2]) * scale
            source = u * camera[1, 1] - v * camera[0, 1], v * camera[0, 0] - u * camera[1, 0]
            store(expected, y * width + x, _sample(before, source[0], source[1]))
    now = then = _f(1)
    for y in range(height):
        for x in range(width):
            now, then = now + abs(after[y, x]), then + abs(expected[y, x])
    for y in range(height):
        for x in range(width):
            contrast[y, x] = abs(after[y, x])
            expected[y, x] = abs(after[y, x] - now / then * expected[y, x])
    return _pool(expected), _pool(contrast)


@kernel
def persistence(before: Array, after: Array, flow: Array, noise: float) -> float:
    """The correlation of two thumbnails along a flow for each pixel. Blank ones have 1.

    Both are clipped to a few times the `noise`, so that a few strong edges do not decide.
    """
    height, width = before.shape
    across, down = np.empty(width, np.float32), np.empty(width, np.float32)
    followed, limit = np.empty(width, np.float32), _f(4 * noise)
    both = first = second = _f(noise * noise / 4 * before.size)
    for y in range(height):
        for x in range(width):
            across[x], down[x] = _f(x) + flow[y, x, 0], _f(y) + flow[y, x, 1]
        for start in range(0, width, WIDTH):
            x = min(start, width - WIDTH)
            store(followed, x, _sample(after, load(across, x), load(down, x)))
        for x in range(width):
            u, v = across[x], down[x]
            inside = min(u, v, _f(width - 1) - u, _f(height - 1) - v) >= 0
            a = min(max(before[y, x], -limit), limit)
            b = min(max(followed[x], -limit), limit) if inside else _f(0)
            both, first, second = both + a * b, first + a * a, second + b * b
    return float(both / np.sqrt(first * second))
