"""Putting a mirrored or turned camera upright: first the mirror, then the turn."""

import cv2

from foveate.kernels.arrays import Array
from foveate.nodes.settings.camera import CameraSettings

_TURNS = {1: cv2.ROTATE_90_CLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_COUNTERCLOCKWISE}


def upright(image: Array, camera: CameraSettings) -> Array:
    if camera.mirror:
        image = cv2.flip(image, 1)
    return cv2.rotate(image, _TURNS[camera.quarter_turns]) if camera.quarter_turns else image


def to_upright(right: float, down: float, camera: CameraSettings) -> tuple[float, float]:
    """An offset from the middle of the camera's own picture, as one in the upright picture."""
    offset = complex(-right if camera.mirror else right, down) * 1j**camera.quarter_turns
    return offset.real, offset.imag


def from_upright(right: float, down: float, camera: CameraSettings) -> tuple[float, float]:
    offset = complex(right, down) / 1j**camera.quarter_turns
    return -offset.real if camera.mirror else offset.real, offset.imag
