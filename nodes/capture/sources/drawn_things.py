"""A plain, a round and a thin thing, as BGRA sprites that are lit from the upper left.

Sizes are (width, height) in pixels, and colours are BGR.
"""

import cv2
import numpy as np

from foveate.kernels.arrays import Array

Bgr = tuple[int, int, int]

_FINER = 4  # times the size at which a thing is drawn, for smooth edges
_LIGHT = np.array([-0.4, -0.45, 0.8])  # towards the lamp
_GLINT = np.array([-0.21, -0.24, 0.948])  # the normal that mirrors it


def draw_cup(size: tuple[int, int] = (72, 84), colour: Bgr = (175, 95, 30)) -> Array:
    """A glazed beaker, seen a little from above."""
    x, y = _grid(size)
    across = x / np.interp(y, (-0.78, 1), (1, 0.72))
    arc = 0.2 * np.sqrt((1 - across**2).clip(0))
    picture = _lit(colour, across, 0 * y)
    mouth = np.hypot(x, (y + 0.78) / 0.2)
    picture[mouth < 1] = np.add(colour, 60)
    picture[mouth < 0.86] = 0.55 * _lit(colour, -across, 0 * y)[mouth < 0.86]
    return _sprite(picture, (abs(across) < 1) & (abs(y) < 0.78 + arc), size)


def draw_orange(size: tuple[int, int] = (72, 70)) -> Array:
    x, y = _grid(size)
    peel = cv2.resize(np.random.default_rng(0).normal(0, 0.03, (48, 48)), x.shape[::-1])
    picture = _lit((15, 135, 250), x + peel, y + peel.clip(0))
    picture[np.hypot(x - 0.15, 1.5 * (y + 0.62)) < 0.08] = 30, 85, 70
    return _sprite(picture, np.hypot(x, y) < 1, size)


def draw_pen(size: tuple[int, int] = (150, 18), colour: Bgr = (50, 150, 30)) -> Array:
    """A felt pen, with its tip to the left and a dark cap on its end."""
    x, y = _grid(size)
    radius = np.interp(x, (-1, -0.8, 0.42, 0.44, 0.97, 1), (0.15, 0.85, 0.85, 1, 1, 0.6))
    picture = _lit(colour, 0 * x, y / radius)
    picture[(x < -0.82) | (x > 0.43)] *= 0.45
    return _sprite(picture, abs(y) < radius, size)


def _grid(size: tuple[int, int]) -> tuple[Array, ...]:
    return tuple(np.meshgrid(*(np.linspace(-1, 1, _FINER * side) for side in size)))


def _lit(colour: Bgr, x: Array, y: Array) -> Array:
    """The colours of a surface whose normals have these two components."""
    normals = np.dstack([x, y, np.sqrt((1 - x**2 - y**2).clip(0))]).clip(-1, 1)
    diffuse = 0.5 + 0.55 * (normals @ _LIGHT).clip(0, 1)
    glint = 80 * (normals @ _GLINT).clip(0, 1) ** 30
    return np.asarray(diffuse[..., None] * colour + glint[..., None])


def _sprite(picture: Array, mask: Array, size: tuple[int, int]) -> Array:
    fine = (np.dstack([picture, np.full(mask.shape, 255)]) * mask[..., None]).clip(0, 255)
    premultiplied = cv2.resize(fine.astype(np.uint8), size, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.cvtColor(premultiplied, cv2.COLOR_mRGBA2RGBA))
