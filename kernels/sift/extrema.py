"""Extrema of the differences of Gaussians, refined to sub-pixel (Lowe 2004, sections 3.1 and 4).

The differences are never stored: most vectors of samples fail the contrast test at once.
"""

from typing import Any

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.jit.compiler import inline, kernel
from foveate.kernels.jit.lanes import LANES, greater, larger, repeat, smaller, subtract
from foveate.kernels.jit.vectors import load
from foveate.kernels.sift.scale_space import GREY_LEVEL, STEPS, Octave

BORDER = 4
_FULL_SCALE = 255 * GREY_LEVEL
_EDGE_RATIO = 10.0  # of the principal curvatures; higher keeps more points that slide along edges
_SCREEN = 0.7  # share of the contrast threshold that a sample needs before it is refined
_MOVES = 5
_SETTLED = 0.6  # a little over half a sample, or an extremum between two would move for ever


def find_extrema(octave: Octave, contrast: float) -> Array:
    """(N, 4) float32: x, y and layer within the octave, and the height of the extremum."""
    # Textured photos have under one extremum in 100 samples. Later ones are lost past one in 16.
    found = np.empty((octave.layers.shape[1] * octave.width // 16 + 16, 4), np.float32)
    return found[: _scan(octave.layers, octave.width, contrast / STEPS * _FULL_SCALE, found)]


@inline
def _differences(layers: Array, at: int, plane: int) -> Any:
    return subtract(load(layers, at + plane), load(layers, at))


@kernel
def _scan(layers: Array, width: int, threshold: float, found: Array) -> int:
    _, height, stride = layers.shape
    plane = height * stride
    floor = int(_SCREEN * threshold)
    positive, negative = repeat(floor), repeat(-floor)
    count = 0
    for y in range(BORDER, height - BORDER):
        for layer in range(1, STEPS + 1):
            for x in range(0, width - BORDER, LANES):
                at = layer * plane + y * stride + x
                centre = _differences(layers, at, plane)
                peaks, pits = greater(centre, positive), greater(negative, centre)
                for step in (0, -plane, plane):
                    if not peaks | pits:
                        break
                    high, low = centre, centre
                    for dy in range(-1, 2):
                        for dx in range(-1, 2):
                            other = _differences(layers, at + step + dy * stride + dx, plane)
                            high, low = larger(high, other), smaller(low, other)
                    peaks &= ~greater(high, centre)
                    pits &= ~greater(centre, low)
                bits, column = peaks | pits, x
                while bits and count < len(found):
                    if bits & 1:
                        count += _refine(layers, width, column, y, layer, threshold, found, count)
                    bits, column = bits >> 1, column + 1
    return count


@inline
def _at(layers: Array, layer: int, y: int, x: int) -> float:
    row, column = np.uintp(y), np.uintp(x)
    return float(layers[np.uintp(layer + 1), row, column]) - layers[np.uintp(layer), row, column]  # type: ignore[no-any-return]


@inline
def _refine(
    layers: Array, width: int, x: int, y: int, s: int, threshold: float, found: Array, slot: int
) -> bool:
    """Fit a quadratic (equation 3), and keep its peak unless it is faint or lies on an edge."""
    for _ in range(_MOVES):
        inside = BORDER <= x < width - BORDER and BORDER <= y < layers.shape[1] - BORDER
        if not (inside and 1 <= s <= STEPS):
            return False
        centre = _at(layers, s, y, x)
        east, west = _at(layers, s, y, x + 1), _at(layers, s, y, x - 1)
        south, north = _at(layers, s, y + 1, x), _at(layers, s, y - 1, x)
        coarse, fine = _at(layers, s + 1, y, x), _at(layers, s - 1, y, x)
        gx, gy, gs = (east - west) / 2, (south - north) / 2, (coarse - fine) / 2
        xx, yy, ss = (
            east + west - 2 * centre,
            south + north - 2 * centre,
            coarse + fine - 2 * centre,
        )
        xy = xs = ys = 0.0
        for d in range(-1, 2, 2):
            xy += d * (_at(layers, s, y + d, x + 1) - _at(layers, s, y + d, x - 1)) / 4
            xs += d * (_at(layers, s + d, y, x + 1) - _at(layers, s + d, y, x - 1)) / 4
            ys += d * (_at(layers, s + d, y + 1, x) - _at(layers, s + d, y - 1, x)) / 4
        cxx, cxy, cxs = yy * ss - ys * ys, xs * ys - xy * ss, xy * ys - xs * yy
        cyy, cys, css = xx * ss - xs * xs, xy * xs - xx * ys, xx * yy - xy * xy
        determinant = xx * cxx + xy * cxy + xs * cxs
        if determinant == 0:
            return False
        dx = -(cxx * gx + cxy * gy + cxs * gs) / determinant
        dy = -(cxy * gx + cyy * gy + cys * gs) / determinant
        ds = -(cxs * gx + cys * gy + css * gs) / determinant
        if abs(dx) < _SETTLED and abs(dy) < _SETTLED and abs(ds) < _SETTLED:
            peak = abs(centre + (gx * dx + gy * dy + gs * ds) / 2)
            found[slot, 0], found[slot, 1] = x + dx, y + dy
            found[slot, 2], found[slot, 3] = s + ds, peak / _FULL_SCALE
            on_edge = (xx + yy) ** 2 * _EDGE_RATIO >= (_EDGE_RATIO + 1) ** 2 * css
            return peak >= threshold and not on_edge
        if abs(dx) + abs(dy) + abs(ds) > width:
            return False
        x, y, s = x + round(dx), y + round(dy), s + round(ds)
    return False
