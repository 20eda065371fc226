"""A printed card at known poses, drawn through a pinhole, with its exact depth."""

from functools import cache

import cv2
import numpy as np
import pytest

import foveate
from foveate.nodes.capture.sources.drawn import draw_package, draw_room

FOCAL = 570.0
MATRIX = np.array([[FOCAL, 0, 319.5], [0, FOCAL, 239.5], [0, 0, 1]])
WALL = 2.0  # metres


class Rig:
    size = 0.2  # the card's longer side, in metres
    field_of_view = float(np.degrees(2 * np.arctan(320 / FOCAL)))
    matrix = MATRIX

    def __init__(self, db):
        self.db = db
        self.settings = {"camera": {"field_of_view": self.field_of_view}}
        self._random = np.random.default_rng(0)

    def teach(self, *, sized, turn=(0, 0, 0)):
        """From a photo that was taken off the optical axis."""
        image, depth = self.shoot((0.05, 0.02, 0.4), turn)
        with foveate.Database(self.db) as db:
            db.teach("tea", np.dstack([image, np.uint8(255) * (depth < 1000)]))
            if sized:
                db.set_size("tea", self.size)

    @staticmethod
    def rotation(turn):
        """`turn` is a rotation vector, in degrees."""
        return cv2.Rodrigues(np.radians(np.array(turn, float)))[0]

    def shoot(self, position, turn=(0, 0, 0)):
        """The picture, and its depth in millimetres."""
        card, rotation = _card(), self.rotation(turn)
        pitch, (height, width) = self.size / len(card), card.shape[:2]
        metric = [[pitch, 0, -pitch * (width - 1) / 2], [0, pitch, -pitch * (height - 1) / 2]]
        plane = MATRIX @ np.c_[rotation[:, :2], position]
        twice = np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]])  # against aliasing
        layer = cv2.warpPerspective(card, twice @ plane @ [*metric, [0, 0, 1]], (1280, 960))
        layer = cv2.resize(layer, (640, 480), interpolation=cv2.INTER_AREA)
        cover = layer[..., 3:] / np.float32(255)
        noise = 2 * self._random.standard_normal((480, 640, 1), np.float32)
        image = (layer[..., :3] + (1 - cover) * _room() + noise).clip(0, 255).astype(np.uint8)
        (a, b, c), (y, x) = np.linalg.inv(plane)[2], np.ogrid[:480, :640]
        depth = np.where(cover[..., 0] > 0.5, 1 / np.maximum(a * x + b * y + c, 0.1), WALL)
        return image, np.rint(1000 * depth).astype(np.uint16)


@cache
def _card():
    return draw_package(3, (300, 400))


@cache
def _room():
    return draw_room(0)


@pytest.fixture
def rig(tmp_path):
    return Rig(tmp_path / "objects.db")
