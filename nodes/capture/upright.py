"""Putting a mirrored or turned camera upright: first the mirror, then the turn."""

import cv2

from foveate.kernels.arrays import Array
from foveate.nodes.settings.camera import CameraSettings
from foveate.stream.messages import CameraInfo

_TURNS = {1: cv2.ROTATE_90_CLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_COUNTERCLOCKWISE}


def upright(image: Array, camera: CameraSettings) -> Array:
    if camera.mirror:
        image = cv2.flip(image, 1)
    return cv2.rotate(image, _TURNS[camera.quarter_turns]) if camera.quarter_turns else image


def upright_calibration(info: CameraInfo, camera: CameraSettings) -> CameraInfo:
    """The calibration of a camera that would give the upright picture by itself."""
    turn = -1 if camera.quarter_turns % 2 else 1
    width, height = (info.width, info.height)[::turn]
    focal_x, focal_y = (info.k[0], info.k[4])[::turn]
    x, y = to_upright(info.k[2] - info.width / 2, info.k[5] - info.height / 2, camera)
    d = list(info.d)
    if info.distortion_model != "equidistant" and len(d) >= 4:
        d[3], d[2] = to_upright(d[3], d[2], camera)  # the tangential terms turn as a vector does
    k = focal_x, 0, x + width / 2, 0, focal_y, y + height / 2, 0, 0, 1
    return CameraInfo(width, height, k, tuple(d), info.distortion_model)


def to_upright(right: float, down: float, camera: CameraSettings) -> tuple[float, float]:
    """An offset from the middle of the camera's own picture, as one in the upright picture."""
    offset = complex(-right if camera.mirror else right, down) * 1j**camera.quarter_turns
    return offset.real, offset.imag


def from_upright(right: float, down: float, camera: CameraSettings) -> tuple[float, float]:
    offset = complex(right, down) / 1j**camera.quarter_turns
    return -offset.real if camera.mirror else offset.real, offset.imag
