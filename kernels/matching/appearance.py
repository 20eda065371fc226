"""Comparing two aligned pictures, window by window."""

from typing import NamedTuple

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import project, rectangle, similarity, zoom_at
from foveate.kernels.jit.compiler import kernel

CELL = 6  # pixels; a window is 2×2 cells
SLACK = 2  # pixels by which a window may be out of place, on a curved or badly fitted surface
_SHIFTS = 2 * SLACK + 1
_ALIASING = 1.7  # pixels to a sample from which an image is halved first
_HALVED = similarity(0.5, -0.25, -0.25)
_NOISE = 1.0  # grey levels squared that a flat window varies by


class Patch(NamedTuple):
    """Whole cells within a border of `SLACK`. Its windows overlap, and are one cell apart."""

    image: Array  # BGR
    detail: Array  # the band of its grey levels between noise and shading
    power: Array  # the mean square of that, in the window that starts at each pixel

    @classmethod
    def of(cls, image: Array) -> Patch:
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(np.float32)
        detail = cv2.subtract(cv2.GaussianBlur(grey, (3, 3), 0), cv2.blur(grey, (7, 7)))
        return cls(image, detail, cv2.blur(detail * detail, (2 * CELL, 2 * CELL), anchor=(0, 0)))

    @property
    def windows(self) -> tuple[int, int]:
        height, width = self.detail.shape
        return (height - 2 * SLACK) // CELL - 1, (width - 2 * SLACK) // CELL - 1

    def tones(self, shifts: Array | None = None) -> Array:
        """The colours of each window's light and dark parts, (rows, columns, 2, 3)."""
        if shifts is None:
            shifts = np.full(self.windows, _SHIFTS * _SHIFTS // 2, np.float32)
        return _tones(self.image, self.detail, shifts)


class Windows(NamedTuple):
    """Each is (rows, columns), and measured at the shift that suits that window best."""

    correlation: Array
    stored_contrast: Array  # in grey levels
    live_contrast: Array
    shifts: Array  # for `Patch.tones`


def rectify(image: Array, pose: Array, size: tuple[int, int]) -> Array:
    """What `pose` lays a patch of this width and height onto, without aliasing."""
    zoom = zoom_at(pose, size[0] / 2, size[1] / 2)
    if zoom > _ALIASING:
        x, y, width, height = cv2.boundingRect(project(pose, rectangle(-2, -2, *size)))
        x0, y0 = max(x, 0), max(y, 0)
        if (part := image[y0 : max(y + height, 0), x0 : max(x + width, 0)]).size:
            image, pose = part, similarity(1.0, -x0, -y0) @ pose
    while zoom > _ALIASING and min(image.shape[:2]) >= 2:
        height, width = image.shape[0] // 2, image.shape[1] // 2
        image = cv2.resize(image[: 2 * height, : 2 * width], (width, height))
        pose, zoom = _HALVED @ pose, zoom / 2
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(image, pose, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def correlate(stored: Patch, live: Patch) -> Windows:
    windows = np.zeros((4, *stored.windows), np.float32)
    _correlate(stored.detail, live.detail, stored.power, live.power, windows)
    return Windows(*windows)


@kernel
def _correlate(
    stored: Array, live: Array, stored_power: Array, live_power: Array, windows: Array
) -> None:
    rows, columns = windows.shape[1] + 1, windows.shape[2] + 1
    strip, cells = np.empty(columns * CELL, np.float32), np.empty((rows, columns), np.float32)
    noise, pixels = np.float32(_NOISE), np.float32(4 * CELL * CELL)
    for shift in range(0, _SHIFTS * _SHIFTS, 2):  # a chequerboard of shifts is fine enough
        dy, dx = shift // _SHIFTS, shift % _SHIFTS
        for row in range(rows):
            for x in range(len(strip)):
                strip[x] = 0
            for y in range(row * CELL, row * CELL + CELL):
                a, b = stored[y + SLACK, SLACK:], live[y + dy, dx:]
                for x in range(len(strip)):
                    strip[x] += a[x] * b[x]
            for column in range(columns):
                total = np.float32(0)
                for x in range(CELL):
                    total += strip[np.uintp(column * CELL + x)]
                cells[row, column] = total
        for row in range(rows - 1):
            for column in range(columns - 1):
                cross = cells[row, column] + cells[row, column + 1]
                cross += cells[row + 1, column] + cells[row + 1, column + 1]
                first = np.sqrt(stored_power[row * CELL + SLACK, column * CELL + SLACK] + noise)
                second = np.sqrt(live_power[row * CELL + dy, column * CELL + dx] + noise)
                correlation = cross / (pixels * first * second)
                if shift == 0 or correlation > windows[0, row, column]:
                    windows[0, row, column], windows[3, row, column] = correlation, shift
                    windows[1, row, column], windows[2, row, column] = first, second


@kernel
def _tones(patch: Array, detail: Array, shifts: Array) -> Array:
    """A mean would dilute the colour of print with that of its ground."""
    tones = np.empty((shifts.shape[0], shifts.shape[1], 2, 3), np.float32)
    zero, floor = np.float32(0), np.float32(0.1)
    for row in range(shifts.shape[0]):
        for column in range(shifts.shape[1]):
            shift = np.int64(shifts[row, column])
            top, left = row * CELL + shift // _SHIFTS, column * CELL + shift % _SHIFTS
            for tone in range(2):
                sign = np.float32(1 - 2 * tone)
                total = blue = green = red = zero
                for down in range(0, 2 * CELL, 2):
                    for across in range(0, 2 * CELL, 2):
                        y, x = np.uintp(top + down), np.uintp(left + across + (down >> 1 & 1))
                        weight = max(sign * detail[y, x], floor)
                        total += weight
                        blue += weight * np.float32(patch[y, x, 0])
                        green += weight * np.float32(patch[y, x, 1])
                        red += weight * np.float32(patch[y, x, 2])
                colour = tones[row, column, tone]
                colour[0], colour[1], colour[2] = blue / total, green / total, red / total
    return tones
