"""Comparing two aligned pictures, cell by cell."""

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry import project, rectangle, similarity, zoom_at
from foveate.kernels.jit import kernel

CELL = 6  # pixels; a window is 2×2 cells
SLACK = 2  # pixels by which a window may be out of place, on a curved or badly fitted surface
_SHIFTS = 2 * SLACK + 1
_NOISE = 1.0  # grey levels squared that a flat window varies by


def rectify(image: Array, pose: Array, size: tuple[int, int]) -> Array:
    """The patch of this width and height that `pose` lays onto the image, without aliasing."""
    corners = project(pose, rectangle(-1, -1, *size))
    limit = np.array(image.shape[1::-1])
    x0, y0 = np.clip(corners.min(axis=0) - 2, 0, limit - 1).astype(int).tolist()
    x1, y1 = np.clip(corners.max(axis=0) + 3, 1, limit).astype(int).tolist()
    image, pose = image[y0:y1, x0:x1], similarity(1.0, -x0, -y0) @ pose
    zoom = zoom_at(pose, size[0] / 2, size[1] / 2)
    while zoom > 1.7 and min(image.shape[:2]) >= 2:
        height, width = image.shape[0] // 2, image.shape[1] // 2
        image = cv2.resize(image[: 2 * height, : 2 * width], (width, height))
        pose, zoom = similarity(0.5, -0.25, -0.25) @ pose, zoom / 2
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(image, pose, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def cell_means(patch: Array) -> Array:
    """The mean of each cell of a patch that has a border of `SLACK`."""
    inner = patch[SLACK:-SLACK, SLACK:-SLACK]
    size = inner.shape[1] // CELL, inner.shape[0] // CELL
    return cv2.resize(inner, size, interpolation=cv2.INTER_AREA)


def correlate(stored: Array, live: Array) -> Array:
    """For each window of two BGR patches: their best correlation, and the contrast of each.

    The patches are whole cells within a border of `SLACK`. The result is (3, rows, columns), with
    a row and a column fewer than there are cells.
    """
    first, second = _detail(stored), _detail(live)
    rows, columns = ((side - 2 * SLACK) // CELL for side in first.shape)
    windows = np.zeros((3, rows - 1, columns - 1), np.float32)
    _correlate(first, second, _window_power(first), _window_power(second), windows)
    return windows


def _detail(patch: Array) -> Array:
    """The band between noise and shading."""
    grey = cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY).astype(np.float32)
    return cv2.subtract(cv2.GaussianBlur(grey, (3, 3), 0), cv2.blur(grey, (7, 7)))


def _window_power(detail: Array) -> Array:
    return cv2.blur(detail * detail, (2 * CELL, 2 * CELL), anchor=(0, 0))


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
                    windows[0, row, column] = correlation
                    windows[1, row, column], windows[2, row, column] = first, second
