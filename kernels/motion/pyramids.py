"""A picture and its halvings, as the trackers read them. Each is made when first needed."""

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.jit.compiler import inline, kernel


class Pyramid:
    """Grey, and slightly blurred."""

    def __init__(self, picture: Array) -> None:
        self._picture = picture
        self._levels: list[Array] = []

    def __getitem__(self, level: int) -> Array:
        if not self._levels:
            grey = cv2.cvtColor(self._picture, cv2.COLOR_BGR2GRAY)
            self._levels.append(cv2.GaussianBlur(grey, (3, 3), 0))
        while len(self._levels) <= level:
            self._levels.append(cv2.pyrDown(self._levels[-1]))
        return self._levels[level]


class ColourPyramid:
    def __init__(self, picture: Array) -> None:
        self._levels = [np.require(picture, requirements=["C", "W"])]

    def __getitem__(self, level: int) -> Array:
        while len(self._levels) <= level:
            self._levels.append(halve_colours(self._levels[-1]))
        return self._levels[level]


@inline
def mirror(index: int, size: int) -> int:
    """An index beyond a border, reflected about the outermost sample."""
    return max(min(abs(index), 2 * size - 2 - index), 0)


@kernel
def halve_colours(picture: Array) -> Array:
    """What `cv2.pyrDown` gives, which is slow for three channels."""
    height, width = picture.shape[:2]
    rows = picture.reshape(height, 3 * width)
    out = np.empty(((height + 1) // 2, (width + 1) // 2, 3), np.uint8)
    padded, smooth = np.empty(3 * width + 12, np.uint16), np.empty(3 * width, np.uint8)
    line = padded[6:]
    for y in range(len(out)):
        a, b, c = rows[mirror(2 * y - 2, height)], rows[mirror(2 * y - 1, height)], rows[2 * y]
        d, e = rows[mirror(2 * y + 1, height)], rows[mirror(2 * y + 2, height)]
        for i in range(3 * width):
            line[i] = a[i] + e[i] + 4 * (b[i] + d[i]) + 6 * c[i]
        for i in range(6):
            padded[i] = line[3 * mirror(i // 3 - 2, width) + i % 3]
            line[3 * width + i] = line[3 * mirror(width + i // 3, width) + i % 3]
        # Filtering every pixel vectorizes, and so is quicker than filtering those that are kept.
        for i in range(3 * width):
            near = 4 * (padded[i + 3] + padded[i + 9]) + 6 * padded[i + 6]
            smooth[i] = np.uint16(padded[i] + padded[i + 12] + near + 128) >> 8
        kept = out[y].reshape(-1)
        for x in range(out.shape[1]):
            for channel in range(3):
                kept[3 * x + channel] = smooth[6 * x + channel]
    return out
