"""The best closed convex contour around a point, by dynamic programming.

Going round a convex outline, the heading only ever turns one way. So the search takes the
headings in order, and for each one extends every path so far along a straight line. Each step
earns the edge evidence under it, and by Green's theorem the evidence of the area inside it too.
"""

import math

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.jit.compiler import inline, kernel

HEADINGS = 48
_f = np.float32


@inline
def _heading(number: int) -> tuple[bool, int, float, float, float]:
    """Whether it runs mainly along x, its sign on that axis, its slope, and its unit vector."""
    angle = 2 * math.pi * number / HEADINGS
    dx, dy = math.cos(angle), math.sin(angle)
    flat = (number + HEADINGS // 8) // (HEADINGS // 4) % 2 == 0
    major, minor = (dx, dy) if flat else (dy, dx)
    return flat, 1 if major > 0 else -1, minor / major, dx, dy


@inline
def _shift(slope: float, row: int, sign: int) -> int:
    """How far a digital line moves sideways on its way into `row`."""
    return math.floor(slope * row + 0.5) - math.floor(slope * (row - sign) + 0.5)


@inline
def inlier_ratio(along: np.float32, strength: np.float32) -> np.float32:
    """Evidence for a step: 1 on a clear edge, 0 on plain ground, and negative across an edge."""
    match = along / (strength + _f(1e-6))
    fourth = match * match * match * match
    return strength * fourth if along > 0 else _f(0.3) * along


@kernel
def step_gains(fields: Array, turned: Array, toll: float, gains: Array) -> None:
    """What a step into each cell earns on each heading, transposed for the flat headings.

    `fields` is (6, H, W): the edge's doubled-angle cosine and sine parts, its strength, the area
    evidence summed along x and along y, and a step's weight. `turned` is the same, transposed.
    """
    for number in range(HEADINGS):
        flat, _, slope, dx, dy = _heading(number)
        maps = turned if flat else fields
        rows, columns = maps.shape[1:]
        out = gains[number].reshape(rows, columns)
        cos, sin, length = _f(dy * dy - dx * dx), _f(-2 * dx * dy), _f(math.hypot(1, slope))
        by_x, by_y = _f(0.5 * dy * length), _f(-0.5 * dx * length)
        for row in range(rows):
            a, b, strength = maps[0, row], maps[1, row], maps[2, row]
            left, above, weight, line = maps[3, row], maps[4, row], maps[5, row], out[row]
            for i in range(columns):
                edge = inlier_ratio(a[i] * cos + b[i] * sin, strength[i]) - _f(toll)
                line[i] = length * weight[i] * edge + by_x * left[i] + by_y * above[i]


@kernel
def _sweep(best: Array, gains: Array, took: Array, number: int, x: int, y: int) -> None:
    """Extend every path along one heading, wherever that keeps (x, y) on its inner side."""
    flat, sign, slope, _, _ = _heading(number)
    rows, columns = best.shape
    centre_row, centre_column = (x, y) if flat else (y, x)
    for n in range(1, rows):
        row = n if sign > 0 else rows - 1 - n
        shift = _shift(slope, row, sign)
        start, end = max(shift, 0), columns + min(shift, 0)
        divide = math.floor(centre_column + slope * (row - centre_row) + 0.5)
        if (sign > 0) != flat:
            start = min(max(start, divide + 2), end)
        else:
            end = max(min(end, divide - 1), start)
        before = best[row - sign, start - shift : end - shift]
        here, gain, taken = best[row, start:end], gains[row, start:end], took[row, start:end]
        for i in range(end - start):
            longer, shorter = before[i] + gain[i], here[i]
            taken[i] = longer > shorter
            here[i] = max(longer, shorter)


@kernel
def lap(best: Array, gains: Array, took: Array, first: int, turns: int, x: int, y: int) -> None:
    """Extend the paths in `best` (H, W) clockwise round (x, y), through `turns` headings."""
    height, width = best.shape
    turned = np.empty((width, height), np.float32)
    was_flat = False
    for turn in range(turns + 1):
        number = (first + turn) % HEADINGS
        flat = _heading(number)[0] and turn < turns
        if flat != was_flat:
            source, target = (best, turned) if flat else (turned, best)
            for i in range(target.shape[0]):
                for j in range(target.shape[1]):
                    target[i, j] = source[j, i]
        was_flat = flat
        if turn < turns:
            paths = turned if flat else best
            taken = took[turn]
            for i in range(len(taken)):
                taken[i] = 0
            shape = paths.shape
            _sweep(paths, gains[number].reshape(shape), taken.reshape(shape), number, x, y)


@kernel
def trace(took: Array, fields: Array, first: int, x: int, y: int, path: Array) -> int:
    """Walk the path that ends at (x, y) backwards. Rows of `path` get x, y, length and support."""
    height, width = fields.shape[1:]
    count = 0
    for turn in range(len(took) - 1, -1, -1):
        flat, sign, slope, dx, dy = _heading((first + turn) % HEADINGS)
        while took[turn, x * height + y if flat else y * width + x] and count < len(path):
            along = fields[0, y, x] * (dy * dy - dx * dx) - fields[1, y, x] * 2 * dx * dy
            path[count, 0], path[count, 1], path[count, 2] = x, y, math.hypot(1, slope)
            path[count, 3] = inlier_ratio(_f(along), fields[2, y, x])
            count += 1
            shift = _shift(slope, x if flat else y, sign)
            x, y = (x - sign, y - shift) if flat else (x - shift, y - sign)
    return count
