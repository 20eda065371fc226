"""How long a thing waits for its id or name.

Each slides into an empty room and stops. It has arrived once all of it is in the picture.
"""

import math
from itertools import count, islice

import numpy as np

import foveate
from benchmarks import inputs
from benchmarks.films import RATE, VGA
from foveate.kernels.geometry.boxes import box_iou
from foveate.nodes.capture.sources.drawn import draw_package, paste
from foveate.nodes.capture.sources.drawn_things import draw_cup, draw_orange, draw_pen

EMPTY, SLIDING, PATIENCE = 15, 15, 90  # frames


def reacting(bench):
    """Seconds of film: from a new thing's stop to its id; a known one's arrival to its name"""
    yield "Thing", "To its id", "To its name"
    things = {
        "Printed, large": draw_package(71, (180, 240)),
        "Plain cup": draw_cup((96, 112), (60, 60, 190)),
        "Printed": draw_package(72, (135, 180)),
        "Plain orange": draw_orange((90, 88)),
        "Printed, small": draw_package(73, (90, 120)),
        "Plain pen": draw_pen((190, 24), (160, 70, 30)),
    }
    things = dict(islice(things.items(), max(round(len(things) * bench.scale), 2)))
    known = bench.fresh()
    with foveate.Database(known) as db:
        for name, sprite in things.items():
            photo = inputs.backdrop("room", VGA, seed=9).copy()
            db.teach(name, photo, paste(photo, sprite, 320, 340, -6, 1.1))
    for room, (name, sprite) in enumerate(things.items()):
        learned = _noticed(bench.fresh(), sprite, room, None) - (EMPTY + SLIDING)
        arrival = next(n for n in count() if _place(sprite, n) >= sprite.shape[1] / 2)
        named = _noticed(known, sprite, room, name) - arrival
        yield name, _seconds(learned), _seconds(named)


def _place(sprite, number):
    return np.interp(number, (EMPTY, EMPTY + SLIDING), (-sprite.shape[1], 300))


def _noticed(db, sprite, room, name):
    """The first frame in which a learning run reports the thing, under this name."""
    with foveate.Recognizer(db) as recognizer:
        rooms = (inputs.backdrop("room", VGA, room) for _ in range(EMPTY + SLIDING + PATIENCE))
        for number, frame in enumerate(inputs.noisy(rooms, VGA)):
            box = np.float32(paste(frame, sprite, _place(sprite, number), 340))
            for thing in recognizer.process(frame).objects:
                if thing.name == name and box_iou(box, np.float32(thing.box)) > 0.5:
                    return number
    return math.inf


def _seconds(frames):
    return f"{max(frames, 0) / RATE:.2f}" if frames < math.inf else f"Not in {PATIENCE // RATE} s"
