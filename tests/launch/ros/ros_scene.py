"""The scene that the ROS tests film, and ways to read what foveate says of it."""

from types import SimpleNamespace

import numpy as np
import psutil

import foveate
from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste

IMAGE, INFO, DEPTH = "/head/image_raw", "/head/camera_info", "/head/depth"
SIZE, FOCAL, RANGE = (480, 360), 400.0, 0.8
TEA, STRANGER = (130, 200), (350, 170)  # their middles; each is 150×200 pixels
TEA_AT = [(TEA[0] - 240) * RANGE / FOCAL, (TEA[1] - 180) * RANGE / FOCAL, RANGE]
DETECTIONS, ANSWERS = "/foveate/detections", "/foveate/answers"
# A loaded machine must not look like a hang.
SETTINGS = "[source]\nstall_timeout = 1.0\n[supervisor]\nhang_timeout = 60\n"


def make_scene(folder):
    picture, depth = draw_room(1, SIZE), np.full(SIZE[::-1], 2000, np.uint16)
    for seed, (x, y) in enumerate([TEA, STRANGER], start=1):
        paste(picture, draw_package(seed), x, y)
        depth[y - 100 : y + 100, x - 75 : x + 75] = 1000 * RANGE
    with foveate.Database(folder / "tea.db") as database:
        database.teach("tea", draw_package(1)[..., :3].copy(), (0, 0, 150, 200))
    (folder / "settings.toml").write_text(SETTINGS)
    return SimpleNamespace(
        picture=picture, depth=depth, db=folder / "tea.db", config=folder / "settings.toml"
    )


def named(message, name):
    found = (d for d in message["detections"] if d["results"][0]["hypothesis"]["class_id"] == name)
    return next(found, None)


def next_named(peer, name, topic=DETECTIONS):
    return named(peer.next(topic, lambda message: named(message, name)), name)


def xyz(vector):
    return [vector[axis] for axis in "xyz"]


def bridge_of(process):
    children = psutil.Process(process.pid).children()
    return next(c for c in children if "--child" in (c.as_dict(["cmdline"])["cmdline"] or []))
