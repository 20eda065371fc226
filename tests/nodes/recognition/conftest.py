"""Small films, drawn here, in which the place of each thing is known."""

from functools import cache

import cv2
import numpy as np
import pytest

import foveate
from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste


class Studio:
    package = staticmethod(draw_package)

    def __init__(self, db):
        self.db = db
        self._noise = np.random.default_rng(0).normal(0, 2, (7, 480, 640, 3)).astype(np.int16)
        self._rooms = {}
        self._count = 0

    def frame(self, *things, room=0, light=1.0):
        """Each thing is (sprite, x, y) and then optionally angle, zoom and yaw."""
        if room not in self._rooms:
            self._rooms[room] = draw_room(room)
        frame = self._rooms[room].copy()
        self.boxes = [paste(frame, *thing) for thing in things]
        self._count += 1
        lit = cv2.convertScaleAbs(frame, alpha=light)
        return cv2.add(lit, self._noise[self._count % len(self._noise)], dtype=cv2.CV_8U)

    def watch(self, frames, **options):
        with foveate.Recognizer(self.db, **options) as recognizer:
            return [recognizer.process(frame) for frame in frames]

    def teach(self, **sprites):
        with foveate.Database(self.db) as db:
            for name, sprite in sprites.items():
                db.teach(name, sprite)

    @staticmethod
    def events(results, kind):
        return [event for result in results for event in result.events if event.type == kind]

    @staticmethod
    def iou(a, b):
        shared = np.prod((np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])).clip(0))
        return shared / (sum(np.prod(np.subtract(c[2:], c[:2])) for c in (a, b)) - shared)

    @staticmethod
    def turned(shape, degrees):
        """A square box or a round tin with four different faces, turned about its upright axis."""
        strip = np.hstack([_face(seed) for seed in range(20, 24)])
        across = np.linspace(-1, 1, 200)
        if shape == "tin":
            shown = abs(across) < 0.85
            around = (np.degrees(np.arcsin((across / 0.85).clip(-1, 1))) + degrees + 45) / 90
        else:
            corners = np.sin(np.radians(np.array([-45, 45, 135]) - degrees % 90))
            shown = (across > corners[0]) & (across < corners[2])
            around = np.interp(across, corners, [0, 1, 2]) + degrees // 90
        x, y = np.meshgrid(around % 4 * 150, np.arange(200))
        sprite = cv2.remap(strip, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR)
        sprite[..., 3] = 255 * shown
        return sprite


@cache
def _face(seed):
    return draw_package(seed)


@pytest.fixture
def studio(tmp_path):
    return Studio(tmp_path / "objects.db")
