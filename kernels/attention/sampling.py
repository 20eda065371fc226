"""Resampling between grids, for pyramids and for maps of different sizes.

A stack is a float32 array of (planes, rows, columns). Each grid is centred on the picture, so
that no level of a pyramid leans towards a corner.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.jit import inline, kernel

_TAPS_AT_ONCE = 4
_NARROWEST = 0.5  # σ in samples; a narrower Gaussian would snap to the nearest one
_GAUSSIAN_REACH = 3.3  # σ; a shorter tail would make a circular mask measurably square


class Axis(NamedTuple):
    """Evenly spaced samples, centred on the picture."""

    count: int
    step: float  # pixels

    def positions(self) -> Array:
        """Each sample's distance from the picture's centre."""
        return (np.arange(self.count) - (self.count - 1) / 2) * self.step

    def pixel(self, index: float, side: int) -> float:
        """Where a sample, or a place between two, lies in a picture of that many pixels."""
        return min(
            max((index - (self.count - 1) / 2) * self.step + (side - 1) / 2, 0.0), side - 1.0
        )

    def nearest(self, pixel: float, side: int) -> int:
        return min(
            max(int((pixel - (side - 1) / 2) / self.step + self.count / 2), 0), self.count - 1
        )


class Grid(NamedTuple):
    y: Axis
    x: Axis

    @classmethod
    def over(cls, size: tuple[int, int], rows: int, columns: int) -> "Grid":
        """The grid whose cells tile a picture of (width, height) exactly."""
        return cls(Axis(rows, size[1] / rows), Axis(columns, size[0] / columns))

    def cell(self, x: float, y: float, size: tuple[int, int]) -> tuple[int, int]:
        """The row and column that hold a pixel."""
        return self.y.nearest(y, size[1]), self.x.nearest(x, size[0])

    def fill(self, outline: Array, size: tuple[int, int]) -> Array:
        """A uint8 mask of the cells that a polygon, given in pixels, covers."""
        corners = np.array([self.cell(x, y, size)[::-1] for x, y in outline.tolist()], np.int32)
        return cv2.fillPoly(np.zeros((self.y.count, self.x.count), np.uint8), [corners], (1,))


class Taps(NamedTuple):
    """For each new sample, the old samples that make it up, and their weights."""

    index: Array
    weight: Array


@lru_cache(maxsize=1024)
def taps(old: Axis, new: Axis, sigma: float = 0.0) -> Taps:
    """Gaussian weights for a σ in pixels, or linear interpolation for 0."""
    centre = new.positions()[:, None] / old.step + (old.count - 1) / 2
    centre = centre.clip(-0.5, old.count - 0.5)
    spread = max(sigma / old.step, _NARROWEST)
    count = math.ceil(2 * _GAUSSIAN_REACH * spread) if sigma else 2
    index = np.floor(centre - count / 2 + 1) + np.arange(count)
    distance = np.abs(index - centre)
    weight = np.exp(-0.5 * (distance / spread) ** 2) if sigma else 1 - distance
    weight /= weight.sum(axis=1, keepdims=True)
    return Taps(_mirrored(index, old.count), weight.astype(np.float32))


def _mirrored(index: Array, count: int) -> Array:
    """Repeating the edge instead would let one row of pixels rule the coarse levels' borders."""
    folded = index % (2 * count)
    mirrored: Array = np.minimum(folded, 2 * count - 1 - folded).astype(np.uint32)
    return mirrored


def resample(stack: Array, old: Grid, new: Grid, sigma: float = 0.0) -> Array:
    rows, columns = taps(old.y, new.y, sigma), taps(old.x, new.x, sigma)
    # Only the pass over rows is vectorized, so the other one gets the smaller array.
    if new.y.count <= old.y.count:
        return mix_columns(_mix_rows(stack, *rows), *columns)
    return _mix_rows(mix_columns(stack, *columns), *rows)


def blur(stack: Array, sigma: float) -> Array:
    """A Gaussian of σ cells on each plane. Edges are mirrors."""
    return _blur(stack, *_blur_taps(stack.shape[1], sigma))


@lru_cache(maxsize=256)
def _blur_taps(rows: int, sigma: float) -> Taps:
    radius = round(_GAUSSIAN_REACH * sigma)
    offsets = np.arange(-radius, radius + 1)
    bell = np.exp(-0.5 * (offsets / sigma) ** 2)
    index = _mirrored(np.arange(rows)[:, None] + offsets, rows)
    return Taps(index, np.tile(bell / bell.sum(), (rows, 1)).astype(np.float32))


def sample_image(image: Array, grid: Grid, sigma: float) -> Array:
    """The blue, green and red planes on a grid, from 0 to 1, blurred by σ pixels."""
    height, width = image.shape[:2]
    step = 1.0
    while sigma > 4 * step and image.shape[0] % 2 == image.shape[1] % 2 == 0:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        step *= 2
    old = Grid.over((width, height), *image.shape[:2])
    remaining = (
        math.sqrt(max(sigma**2 / step**2 - 1 / 12, _NARROWEST**2)) * step
    )  # a pixel is a box
    pixels = np.ascontiguousarray(image).reshape(1, old.y.count, -1)
    pixels.flags.writeable = False  # one compiled signature, whichever kind the caller has
    return _sample_image(pixels, *taps(old.y, grid.y, remaining), *taps(old.x, grid.x, remaining))


def stretch(plane: Array, rows: int, columns: int) -> Array:
    """One map at another size, over the same picture."""
    shrinking = rows < plane.shape[0] and columns < plane.shape[1]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return cv2.resize(plane.astype(np.float32, copy=False), (columns, rows), interpolation=method)


@inline
def _mix_row(out: Array, stack: Array, plane: int, index: Array, weight: Array, y: int) -> None:
    count = index.shape[1]
    whole = count - count % _TAPS_AT_ONCE
    for x in range(len(out)):
        out[x] = 0
    for k in range(0, whole, _TAPS_AT_ONCE):
        a, b, c, d = index[y, k], index[y, k + 1], index[y, k + 2], index[y, k + 3]
        wa, wb, wc, wd = weight[y, k], weight[y, k + 1], weight[y, k + 2], weight[y, k + 3]
        for x in range(len(out)):
            out[x] += (
                wa * stack[plane, a, x]
                + wb * stack[plane, b, x]
                + wc * stack[plane, c, x]
                + wd * stack[plane, d, x]
            )
    for k in range(whole, count):
        a, wa = index[y, k], weight[y, k]
        for x in range(len(out)):
            out[x] += wa * stack[plane, a, x]


@inline
def _slide(out: Array, line: Array, weight: Array) -> None:
    count = weight.shape[1]
    whole = count - count % _TAPS_AT_ONCE
    for x in range(len(out)):
        out[x] = 0
    for group in range(count // _TAPS_AT_ONCE):
        k = group * _TAPS_AT_ONCE
        wa, wb, wc, wd = weight[0, k], weight[0, k + 1], weight[0, k + 2], weight[0, k + 3]
        ahead = line[k:]
        for x in range(len(out)):
            out[x] += wa * ahead[x] + wb * ahead[x + 1] + wc * ahead[x + 2] + wd * ahead[x + 3]
    for k in range(whole, count):
        wa, ahead = weight[0, k], line[k:]
        for x in range(len(out)):
            out[x] += wa * ahead[x]


@kernel
def _mix_rows(stack: Array, index: Array, weight: Array) -> Array:
    out = np.empty((len(stack), len(index), stack.shape[2]), np.float32)
    for plane in range(len(stack)):
        for y in range(len(index)):
            _mix_row(out[plane, y], stack, plane, index, weight, y)
    return out


@kernel
def _blur(stack: Array, index: Array, weight: Array) -> Array:
    """Down the columns into one padded line, and then along it while it is in the cache."""
    planes, rows, columns = stack.shape
    count = index.shape[1]
    radius = count // 2
    out = np.empty(stack.shape, np.float32)
    line = np.empty(columns + 2 * radius, np.float32)
    inner = line[radius : radius + columns]
    for plane in range(planes):
        for y in range(rows):
            _mix_row(inner, stack, plane, index, weight, y)
            for k in range(radius):
                line[radius - 1 - k] = line[radius + k]
                line[radius + columns + k] = line[radius + columns - 1 - k]
            _slide(out[plane, y], line, weight)
    return out


@kernel
def mix_columns(stack: Array, index: Array, weight: Array) -> Array:
    planes, rows, _ = stack.shape
    out = np.empty((planes, rows, len(index)), np.float32)
    for plane in range(planes):
        for y in range(rows):
            for x in range(len(index)):
                total = np.float32(0)
                for k in range(index.shape[1]):
                    total += weight[x, k] * stack[plane, y, index[x, k]]
                out[plane, y, x] = total
    return out


@kernel
def _sample_image(
    pixels: Array, rows: Array, row_weight: Array, columns: Array, column_weight: Array
) -> Array:
    out = np.empty((3, len(rows), len(columns)), np.float32)
    line = np.empty(pixels.shape[2], np.float32)
    colours = line.reshape(-1, 3)
    for y in range(len(rows)):
        _mix_row(line, pixels, 0, rows, row_weight, y)
        for x in range(len(columns)):
            blue = green = red = np.float32(0)
            for k in range(columns.shape[1]):
                column, weight = columns[x, k], column_weight[x, k]
                blue += weight * colours[column, 0]
                green += weight * colours[column, 1]
                red += weight * colours[column, 2]
            out[0, y, x] = blue * np.float32(1 / 255)
            out[1, y, x] = green * np.float32(1 / 255)
            out[2, y, x] = red * np.float32(1 / 255)
    return out
