"""Drawn pictures, films and folders of any size."""

from functools import cache
from itertools import count, islice

import cv2
import numpy as np

from benchmarks.axes import dead_leaves
from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste

KNOWN = 12
SHOT = 100  # frames between cuts


@cache
def package(number):
    return draw_package(1000 + number, (300, 400))


def known_pictures():
    return [package(number)[..., :3].copy() for number in range(KNOWN)]


@cache
def backdrop(texture, size, seed=0):
    """`texture` is "blank", "room" or "busy"."""
    if texture == "blank":
        return np.full((size[1], size[0], 3), 128, np.uint8)
    if texture == "room":
        return draw_room(seed, size)
    leaves = dead_leaves(np.random.default_rng(seed))
    return cv2.cvtColor(cv2.resize(leaves, size, interpolation=cv2.INTER_CUBIC), cv2.COLOR_GRAY2BGR)


def noisy(pictures, size):
    """New pictures, with a sensor's noise."""
    width, height = size
    noise = np.random.default_rng(0).normal(0, 2, (height + 16, width, 3)).astype(np.int16)
    for t, picture in enumerate(pictures):
        yield cv2.add(picture, noise[t % 17 :][:height], dtype=cv2.CV_8U)


def frames(size=(640, 480), texture="busy", speed=1.0):
    """Three packages, the last a stranger, before a backdrop. A moving film has cuts."""
    return noisy(_scene(size, texture, speed), size)


def _scene(size, texture, speed):
    width, height = size
    for t in count():
        shot, phase = (t // SHOT if speed else 0), t * speed / 15
        frame = backdrop(texture, size, shot % 4).copy()
        for slot in range(3 * (texture != "blank")):
            number = (2 * shot + slot) % KNOWN if slot < 2 else KNOWN + shot
            x = (0.18 + 0.32 * slot + 0.04 * np.sin(phase + slot)) * width
            y = (0.5 + 0.12 * np.cos(1.3 * phase + 2 * slot)) * height
            paste(frame, package(number), x, y, 15 * np.sin(phase - slot), height / 1000)
        yield frame


@cache
def _sheet(number):
    return dead_leaves(np.random.default_rng([1, number]))


def write_objects(folder, fillers=0):
    """A folder for `teach --from`: the known packages, and so many other textures."""
    folder.mkdir()
    for number, picture in enumerate(known_pictures()):
        cv2.imwrite(folder / f"package-{number}.jpg", picture)
    rng = np.random.default_rng(1)
    for number in range(fillers):
        layers = []
        for sheet in rng.choice(24, 3):
            pose = cv2.getRotationMatrix2D(rng.uniform(0, 200, 2), rng.uniform(0, 360), 1.2)
            layers.append(
                cv2.warpAffine(_sheet(sheet), pose, (160, 200), borderMode=cv2.BORDER_WRAP)
            )
        cv2.imwrite(folder / f"filler-{number}.jpg", cv2.merge(layers))
    return folder


def write_photos(folder, size, photos):
    folder.mkdir()
    for number, photo in enumerate(islice(frames(size, speed=20), photos)):
        cv2.imwrite(folder / f"{number}.jpg", photo)
    return sorted(folder.iterdir())
