"""Drawn pictures, films and folders of any size."""

from functools import cache

import av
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


def frames(size=(640, 480), texture="busy", speed=1.0, count=300):
    """Three packages, the last a stranger, before a backdrop. A moving film has cuts."""
    width, height = size
    noise = np.random.default_rng(0).normal(0, 2, (height + 16, width, 3)).astype(np.int16)
    for t in range(count):
        shot, phase = (t // SHOT if speed else 0), t * speed / 15
        frame = backdrop(texture, size, shot % 4).copy()
        for slot in range(3 * (texture != "blank")):
            number = (2 * shot + slot) % KNOWN if slot < 2 else KNOWN + shot
            x = (0.18 + 0.32 * slot + 0.04 * np.sin(phase + slot)) * width
            y = (0.5 + 0.12 * np.cos(1.3 * phase + 2 * slot)) * height
            paste(frame, package(number), x, y, 15 * np.sin(phase - slot), height / 1000)
        yield cv2.add(frame, noise[t % 17 :][:height], dtype=cv2.CV_8U)


def write_film(path, **options):
    with av.open(path, "w") as container:
        stream = container.add_stream("h264", rate=30, options={"preset": "veryfast", "crf": "21"})
        stream.codec_context.width, stream.codec_context.height = options.get("size", (640, 480))
        for frame in frames(**options):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "bgr24")))
        container.mux(stream.encode())
    return path


def read_film(path):
    video = cv2.VideoCapture(str(path))
    while (frame := video.read()[1]) is not None:
        yield frame


def write_objects(folder, fillers=0):
    """A folder for `teach --from`: the known packages, and so many other textures."""
    folder.mkdir()
    for number, picture in enumerate(known_pictures()):
        cv2.imwrite(folder / f"package-{number}.jpg", picture)
    rng = np.random.default_rng(1)
    sheets = [dead_leaves(rng) for _ in range(24 * bool(fillers))]
    for number in range(fillers):
        layers = []
        for sheet in rng.choice(len(sheets), 3):
            pose = cv2.getRotationMatrix2D(rng.uniform(0, 200, 2), rng.uniform(0, 360), 1.2)
            layers.append(
                cv2.warpAffine(sheets[sheet], pose, (160, 200), borderMode=cv2.BORDER_WRAP)
            )
        cv2.imwrite(folder / f"filler-{number}.jpg", cv2.merge(layers))
    return folder


def write_photos(folder, size, count):
    folder.mkdir()
    for number, photo in enumerate(frames(size, speed=20, count=count)):
        cv2.imwrite(folder / f"{number}.jpg", photo)
    return sorted(folder.iterdir())
