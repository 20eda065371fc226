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
from foveate.kernels.attention.gaussian import REACH, mirrored
from foveate.kernels.jit.compiler import kernel

_NARROWEST = 0.5  # σ in samples; a narrower Gaussian would snap to the nearest one


class Axis(NamedTuple):
    """Evenly spaced samples, centred on the picture."""

    cells: int
    step: float  # pixels

    def positions(self) -> Array:
        """Each sample's distance from the picture's centre."""
        return (np.arange(self.cells) - (self.cells - 1) / 2) * self.step

    def pixel(self, index: float, side: int) -> float:
        """Where a sample, or a place between two, lies in a picture of that many pixels."""
        return min(
            max((index - (self.cells - 1) / 2) * self.step + (side - 1) / 2, 0.0), side - 1.0
        )

    def nearest(self, pixel: float, side: int) -> int:
        return min(
            max(int((pixel - (side - 1) / 2) / self.step + self.cells / 2), 0), self.cells - 1
        )


class Grid(NamedTuple):
    y: Axis
    x: Axis

    @classmethod
    def over(cls, size: tuple[int, int], rows: int, columns: int) -> Grid:
        """The grid whose cells tile a picture of (width, height) exactly."""
        return cls(Axis(rows, size[1] / rows), Axis(columns, size[0] / columns))

    def cell(self, x: float, y: float, size: tuple[int, int]) -> tuple[int, int]:
        """The row and column that hold a pixel."""
        return self.y.nearest(y, size[1]), self.x.nearest(x, size[0])

    def fill(self, outline: Array, size: tuple[int, int]) -> Array:
        """A uint8 mask of the cells that a polygon, given in pixels, covers."""
        corners = np.array([self.cell(x, y, size)[::-1] for x, y in outline.tolist()], np.int32)
        return cv2.fillPoly(np.zeros((self.y.cells, self.x.cells), np.uint8), [corners], (1,))


class Taps(NamedTuple):
    """For each new sample, the old samples that make it up, and their weights."""

    sources: Array
    weight: Array


@lru_cache(maxsize=1024)
def taps(old: Axis, new: Axis, sigma: float = 0.0) -> Taps:
    """Gaussian weights for a σ in pixels, or linear interpolation for 0."""
    centre = new.positions()[:, None] / old.step + (old.cells - 1) / 2
    centre = centre.clip(-0.5, old.cells - 0.5)
    spread = max(sigma / old.step, _NARROWEST)
    count = 2 * math.ceil(REACH * spread) if sigma else 2
    index = np.floor(centre - count / 2 + 1) + np.arange(count)
    distance = np.abs(index - centre)
    weight = np.exp(-0.5 * (distance / spread) ** 2) if sigma else 1 - distance
    weight /= weight.sum(axis=1, keepdims=True)
    return Taps(mirrored(index, old.cells), weight.astype(np.float32))


def resample(stack: Array, old: Grid, new: Grid, sigma: float = 0.0) -> Array:
    rows, columns = taps(old.y, new.y, sigma), taps(old.x, new.x, sigma)
    # The pass over columns costs more, so it gets the smaller array.
    if new.y.cells <= old.y.cells:
        return mix_columns(_mix_rows(stack, *rows), *columns)
    return _mix_rows(mix_columns(stack, *columns), *rows)


def mix_columns(stack: Array, index: Array, weight: Array) -> Array:
    """Taps fall anywhere along a row, so only turning the columns into rows lets this vectorize."""
    columns = cv2.transpose(stack.reshape(-1, stack.shape[2]))
    mixed: Array = cv2.transpose(_mix_rows(columns[None], index, weight)[0])
    return mixed.reshape(*stack.shape[:2], -1)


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
    pixels = np.ascontiguousarray(image).reshape(1, old.y.cells, -1)
    pixels.flags.writeable = False  # one compiled signature, whichever kind the caller has
    lines = _mix_rows(pixels, *taps(old.y, grid.y, remaining))
    columns = cv2.transpose(lines[0]).reshape(1, old.x.cells, -1)
    index, weight = taps(old.x, grid.x, remaining)
    planes: Array = cv2.transpose(_mix_rows(columns, index, weight * np.float32(1 / 255))[0])
    return planes.reshape(3, grid.y.cells, grid.x.cells)


def stretch(plane: Array, rows: int, columns: int) -> Array:
    """One map at another size, over the same picture."""
    shrinking = rows < plane.shape[0] and columns < plane.shape[1]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return cv2.resize(plane.astype(np.float32, copy=False), (columns, rows), interpolation=method)


@kernel
def _mix_rows(stack: Array, index: Array, weight: Array) -> Array:
    planes, _, columns = stack.shape
    count = index.shape[1]
    out = np.empty((planes, len(index), columns), np.float32)
    zero = np.float32(0)
    for plane in range(planes):
        for y in range(len(index)):
            for k in range(0, count, 4):  # four taps a pass, of which the last two may be spare
                j = min(k + 2, count - 2)
                a, b, c, d = index[y, k], index[y, k + 1], index[y, j], index[y, j + 1]
                wa, wb = weight[y, k], weight[y, k + 1]
                wc, wd = (weight[y, j], weight[y, j + 1]) if j > k else (zero, zero)
                for x in range(columns):
                    out[plane, y, x] = (out[plane, y, x] if k else zero) + (
                        wa * stack[plane, a, x]
                        + wb * stack[plane, b, x]
                        + wc * stack[plane, c, x]
                        + wd * stack[plane, d, x]
                    )
    return out
