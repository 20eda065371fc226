"""Making pictures smaller."""

import cv2
import numpy as np

from foveate.kernels.arrays import Array


def shrink(image: Array, size: tuple[int, int]) -> Array:
    """Resize without aliasing. Halving first is several times quicker than averaging any ratio."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return image if image.shape[1::-1] == size else cv2.resize(image, size)


def halve(image: Array, least_pixels: int) -> Array:
    """Halved as often as leaves so many pixels. Doing it again changes nothing."""
    while (image.shape[0] // 2) * (image.shape[1] // 2) >= least_pixels:
        image = shrink(image, (image.shape[1] // 2, image.shape[0] // 2))
    return image


def reduce(image: Array, zoom: float) -> tuple[Array, float]:
    """The image at `zoom` times its size, if that is smaller, and the zoom that was applied."""
    height, width = image.shape[:2]
    zoom = min(max(zoom, 1 / min(width, height)), 1.0)
    return np.ascontiguousarray(shrink(image, (round(width * zoom), round(height * zoom)))), zoom
