"""The demo's scene: three packages, a cup, an orange and a pen come, leave and return."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.nodes.capture.sources.drawn import (
    Box,
    box_around,
    corners,
    draw_package,
    draw_room,
    paste,
)
from foveate.nodes.capture.sources.drawn_things import draw_cup, draw_orange, draw_pen
from foveate.nodes.capture.sources.feed import Feed, Shots

_Path = tuple[tuple[float, ...], ...]

DEMO_FRAMES = 450
_RATE = 30
_SIZE = (640, 480)
_NOISE = 1.5  # grey levels
_NOISE_ROWS = 97  # each frame takes its noise from another row of one taller picture
_SHADOW_MARGIN = 12  # pixels

# What draws each thing, its size, and its path: (second, x, y, angle, zoom, yaw).
_CAST: tuple[tuple[Callable[[tuple[int, int]], Array], tuple[int, int], _Path], ...] = (
    (partial(draw_package, 5), (156, 208), (
        (0.2, -110, 250, -8, 1.0, 0), (1.3, 190, 225, 3, 1.05, 0), (2.5, 300, 205, -5, 1.1, 12),
        (3.8, 120, 290, 0, 1.0, 0), (6.2, 120, 290, 0, 1.0, 0), (7.2, -130, 250, -12, 1.0, 0),
        (8.5, -130, 250, -12, 1.0, 0), (8.51, 790, 210, 50, 0.95, 0),
        (9.8, 500, 215, 28, 0.95, -14), (12.2, 515, 270, 16, 1.0, -22),
        (15.0, 505, 255, 22, 1.05, -8),
    )),
    (partial(draw_package, 12), (150, 196), (
        (2.0, 760, 220, 10, 1.0, 0), (3.2, 500, 200, -4, 1.08, 0), (4.4, 430, 175, 5, 1.1, -12),
        (5.6, 520, 295, 0, 1.0, 0), (6.8, 520, 295, 0, 1.0, 0), (7.8, 780, 260, 14, 1.0, 0),
        (9.4, 780, 260, 14, 1.0, 0), (9.41, -150, 280, -60, 1.0, 0),
        (10.7, 135, 270, -32, 1.0, 10), (12.8, 120, 235, -18, 1.05, 22),
        (15.0, 130, 265, -24, 1.0, 10),
    )),
    (partial(draw_package, 3), (146, 194), (
        (4.0, 300, -130, 6, 1.0, 0), (5.2, 295, 170, -4, 1.05, 0), (6.4, 325, 270, 4, 1.1, 10),
        (7.2, 310, 230, -3, 1.05, 0), (8.2, 330, -150, -10, 1.0, 0),
        (10.6, 320, -150, 125, 0.9, 0), (11.9, 320, 130, 98, 0.9, 0),
        (15.0, 315, 150, 82, 0.95, 12),
    )),
    (draw_cup, (72, 84), (
        (4.0, 240, 550, 0, 1.0, 0), (4.7, 240, 426, 0, 1.0, 0), (8.0, 240, 426, 0, 1.0, 0),
        (8.6, 240, 550, 0, 1.0, 0), (10.0, 400, 550, 6, 1.0, 0), (10.8, 385, 420, 0, 1.05, 0),
    )),
    (draw_orange, (72, 70), (
        (4.3, 385, 550, -40, 1.0, 0), (5.0, 385, 428, 0, 1.0, 0), (8.2, 385, 428, 0, 1.0, 0),
        (8.8, 385, 550, 40, 1.0, 0), (10.4, 240, 550, 9, 1.0, 0), (11.2, 255, 415, 90, 1.05, 0),
    )),
    (draw_pen, (150, 18), (
        (4.6, 530, 540, 0, 1.0, 0), (5.3, 530, 440, -8, 1.0, 0), (8.4, 530, 440, -8, 1.0, 0),
        (9.0, 530, 540, 0, 1.0, 0), (10.8, 110, 540, 0, 1.0, 0), (11.6, 115, 440, 10, 1.0, 0),
    )),
)  # fmt: skip


def open_demo(name: str) -> Feed:
    shots: Shots = ((None, image) for image in demo_frames())
    return Feed(name, shots, "BGR", _RATE, DEMO_FRAMES)


def demo_frames() -> Iterator[Array]:
    return (image for image, _ in demo_scene())


def demo_scene() -> Iterator[tuple[Array, list[Box]]]:
    """Each frame with the box of each thing, which is empty while the thing is away."""
    room = draw_room(4, _SIZE)
    cast = [(_with_shadow(draw(size)), size, path) for draw, size, path in _CAST]
    rng = np.random.default_rng(0)
    noise = rng.standard_normal((_SIZE[1] + _NOISE_ROWS, _SIZE[0], 3), np.float32)
    noise = np.rint(_NOISE * (noise.clip(-3, 3) + 3)).astype(np.uint8)  # unsigned adds fastest
    for number in range(DEMO_FRAMES):
        frame, boxes = room.copy(), []
        for sprite, size, path in cast:
            pose = _pose(path, number / _RATE)
            paste(frame, sprite, *pose)
            boxes.append(box_around(corners(size, *pose), _SIZE))
        row = number * 37 % _NOISE_ROWS
        yield cv2.add(frame, noise[row : row + _SIZE[1]], frame), boxes


def _with_shadow(thing: Array) -> Array:
    margin = _SHADOW_MARGIN
    sprite: Array = np.pad(thing, ((margin, margin), (margin, margin), (0, 0)))
    shadow = cv2.GaussianBlur(np.roll(sprite[..., 3] // 3, (3, 2), (0, 1)), (0, 0), margin / 3)
    sprite[..., 3] = np.maximum(sprite[..., 3], shadow)
    return sprite


def _pose(path: _Path, second: float) -> list[float]:
    """Eases from one point of the path to the next, as a hand would."""
    for (start, *origin), (end, *goal) in pairwise(path):
        if second < end:
            share = max((second - start) / (end - start), 0)
            eased = share * share * (3 - 2 * share)
            return [a + (b - a) * eased for a, b in zip(origin, goal, strict=True)]
    return list(path[-1][1:])
