"""Cameras that are plugged into this computer, through OpenCV."""

import math
import os
import sys
from contextlib import suppress
from pathlib import Path

import cv2

from foveate.nodes.capture.sources.feed import Feed, Shots
from foveate.nodes.capture.sources.images import as_bgr
from foveate.nodes.settings.source import SourceSettings
from foveate.stream.errors import FoveateError, InputError

_LINUX = sys.platform == "linux"
_BAD_READS = 3  # in a row; a USB camera sends a broken JPEG now and then


def open_camera(device: int | str, name: str, settings: SourceSettings) -> Feed:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    os.environ["OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT"] = str(math.ceil(settings.stall_timeout))
    capture = cv2.VideoCapture(device, cv2.CAP_V4L2 if _LINUX else cv2.CAP_ANY)
    if not capture.isOpened():
        raise InputError(f"{name} {_why_not(device)}.")
    _ask_for_mode(capture, settings)
    code = int(capture.get(cv2.CAP_PROP_FOURCC)) & 0xFFFFFFFF
    format = "".join(chr(byte) for byte in code.to_bytes(4, "little") if chr(byte).isalnum())
    rate = capture.get(cv2.CAP_PROP_FPS)
    shots = _shots(capture, device, name)
    return Feed(name, shots, format or "BGR", rate if rate > 0 else None, endless=True)


def _ask_for_mode(capture: cv2.VideoCapture, settings: SourceSettings) -> None:
    """In this order, as the format limits the sizes, and the size limits the rates."""
    capture.set(cv2.CAP_PROP_FOURCC, int.from_bytes(settings.format.encode(), "little"))
    if settings.size:
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, settings.size[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.size[1])
    if settings.rate:
        capture.set(cv2.CAP_PROP_FPS, settings.rate)


def _shots(capture: cv2.VideoCapture, device: int | str, name: str) -> Shots:
    try:
        if (image := _read(capture)) is None:
            raise InputError(f"{name} {_why_not(device)}.")
        while image is not None:
            yield None, as_bgr(image)
            image = _read(capture)
        raise FoveateError(f"{name} has stopped sending; it may be unplugged.")
    finally:
        capture.release()


def _read(capture: cv2.VideoCapture) -> cv2.typing.MatLike | None:
    for _ in range(_BAD_READS):
        if not capture.grab():
            return None
        with suppress(cv2.error):
            decoded, image = capture.retrieve()
            if decoded:
                return image
    return None


def _why_not(device: int | str) -> str:
    """OpenCV gives no reason, so look at the device."""
    if not _LINUX:
        return "is missing, in use by another program, or not allowed to this one"
    path = Path(f"/dev/video{device}" if isinstance(device, int) else device)
    if not path.exists():
        return f"is not connected: there is no {path}"
    if not os.access(path, os.R_OK | os.W_OK):
        return "may not be opened by this user, who needs to be in the group `video`"
    return "gives no picture: it is in use by another program, or is not a camera"
