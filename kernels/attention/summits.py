"""The summits of a smooth map, between its cells: one for each watershed basin.

Comparing a cell with its neighbours invents maxima along a slanted ridge and misses shallow ones,
differently for each placing of the grid. Climbing the map's cubic B-spline does neither.
"""

import math

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.jit.compiler import inline, kernel

_MOST_STEPS = 40  # of one climb, which bounds its time
_LONGEST_STEP = 0.7  # cells; under 1, so that a climb does not jump into the next basin
_ARRIVED = 0.005  # cells; a shorter step ends the climb
_NEAR = 0.8  # cells; a climb starts from each cell whose parabola peaks this near


@inline
def _spline(basis: Array, axis: int, t: float) -> None:
    """Fill `basis[axis]` with the B-spline weights of four cells, at t past the second.

    Its three rows are for the value, and the first and second derivatives.
    """
    s = 1 - t
    basis[axis, 0, 0], basis[axis, 0, 3] = s * s * s / 6, t * t * t / 6
    basis[axis, 0, 1], basis[axis, 0, 2] = 2 / 3 - t * t * (1 - t / 2), 2 / 3 - s * s * (1 - s / 2)
    basis[axis, 1, 0], basis[axis, 1, 3] = -s * s / 2, t * t / 2
    basis[axis, 1, 1], basis[axis, 1, 2] = t * (1.5 * t - 2), s * (2 - 1.5 * s)
    basis[axis, 2, 0], basis[axis, 2, 3] = s, t
    basis[axis, 2, 1], basis[axis, 2, 2] = 3 * t - 2, 3 * s - 2


@inline
def _step(dx: float, dy: float, xx: float, yy: float, xy: float) -> tuple[float, float]:
    """Newton's step uphill, damped so that it stays short where the map does not curve down."""
    flattest = (xx + yy) / 2 + math.sqrt((xx - yy) ** 2 / 4 + xy * xy)
    damping = max(flattest + math.sqrt(dx * dx + dy * dy) / _LONGEST_STEP, 0.0) + 1e-12
    xx, yy = xx - damping, yy - damping
    determinant = xx * yy - xy * xy
    return (xy * dy - yy * dx) / determinant, (xy * dx - xx * dy) / determinant


@inline
def _climb(values: Array, x: float, y: float, basis: Array) -> tuple[float, float, float]:
    rows, columns = values.shape
    height = 0.0
    for _ in range(_MOST_STEPS):
        left, top = int(x), int(y)
        _spline(basis, 0, x - left)
        _spline(basis, 1, y - top)
        height = dx = dy = xx = yy = xy = 0.0
        for j in range(4):
            level = slope = bend = 0.0
            for i in range(4):
                value = values[
                    min(max(top + j - 1, 0), rows - 1), min(max(left + i - 1, 0), columns - 1)
                ]
                level += basis[0, 0, i] * value
                slope += basis[0, 1, i] * value
                bend += basis[0, 2, i] * value
            height += basis[1, 0, j] * level
            dx += basis[1, 0, j] * slope
            xx += basis[1, 0, j] * bend
            dy += basis[1, 1, j] * level
            xy += basis[1, 1, j] * slope
            yy += basis[1, 2, j] * level
        right, down = _step(dx, dy, xx, yy, xy)
        new_x, new_y = min(max(x + right, 0.0), columns - 1.0), min(max(y + down, 0.0), rows - 1.0)
        moved = abs(new_x - x) + abs(new_y - y)
        x, y = new_x, new_y
        if moved < _ARRIVED:
            break
    return x, y, height


@inline
def _near_summit(values: Array, y: int, x: int) -> bool:
    """Whether a cell tops its neighbours, or the parabola through them peaks close to it."""
    here = values[y, x]
    left, right, up, down = values[y, x - 1], values[y, x + 1], values[y - 1, x], values[y + 1, x]
    a, b = values[y - 1, x - 1], values[y - 1, x + 1]
    c, d = values[y + 1, x - 1], values[y + 1, x + 1]
    half = np.float32(0.5)
    dx, dy = (right - left) * half, (down - up) * half
    xx, yy, xy = left + right - here - here, up + down - here - here, (a + d - b - c) * half * half
    determinant = xx * yy - xy * xy
    reach = max(abs(xy * dy - yy * dx), abs(xy * dx - xx * dy))
    highest = (here > max(a, up, b, left)) & (here >= max(right, c, down, d))
    return bool(highest | ((xx < 0) & (reach < determinant * np.float32(_NEAR))))


@kernel
def summits(values: Array, least: float) -> Array:
    """Rows of x, y and height for the summits above `least`. One may be listed twice."""
    rows, columns = values.shape
    found = np.empty((rows * columns, 3), np.float32)
    starts = np.empty(columns, np.bool_)
    basis = np.empty((2, 3, 4), np.float64)
    count = 0
    for y in range(1, rows - 1):
        for x in range(columns - 2):
            starts[x] = _near_summit(values, y, x + 1) & (values[y, x + 1] > np.float32(least))
        for x in range(columns - 2):
            if starts[x]:
                found[count, 0], found[count, 1], found[count, 2] = _climb(
                    values, x + 1.0, float(y), basis
                )
                count += 1
    return found[:count]
