"""Cameras that are plugged into this computer, through OpenCV."""

import os
import sys
import time
from contextlib import suppress

import cv2

from foveate.kernels.arrays import Array
from foveate.nodes.capture.sources.feed import Feed, Shot, Shots
from foveate.nodes.capture.sources.images import as_bgr
from foveate.nodes.capture.sources.mjpeg import JpegFrames
from foveate.nodes.settings.source import SourceSettings
from foveate.stream.errors import FoveateError, InputError, Report
lazy from foveate.nodes.capture.sources.v4l2 import formats_of, why_unusable

_LINUX = sys.platform == "linux"
_JPEG = ("MJPG", "JPEG")
# JPEG, and the formats that OpenCV's V4L2 code converts to BGR.
_READABLE = frozenset(
    {*_JPEG, "YUYV", "UYVY", "NV12", "NV21", "YU12", "YV12", "411P", "BGR3", "RGB3", "XR24", "AR24"}
    | {"GREY", "Y10 ", "Y12 ", "Y16 ", "BA81", "GBRG", "GRBG", "S910"}
)
_UNPLUGGED = "has stopped sending; it may be unplugged"
# seconds that one grab waits. OpenCV reads this setting only once, so a longer wait is a loop of
# grabs.
_WAIT = 1
_RETRY = 0.5  # seconds between attempts while macOS asks the user for permission
_OLDEST = 10.0  # seconds; a stamp that is older comes from another clock than ours


def open_camera(device: int | str, name: str, settings: SourceSettings, report: Report) -> Feed:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    os.environ["OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT"] = str(_WAIT)
    deadline = time.monotonic() + settings.open_timeout
    while True:
        try:
            return _Camera(device, name, settings).feed(deadline, report)
        except InputError:
            # macOS refuses a camera for as long as its permission dialog is open.
            if _LINUX or time.monotonic() + _RETRY > deadline:
                raise
        time.sleep(_RETRY)


class _Camera:
    """One opening of a device."""

    def __init__(self, device: int | str, name: str, settings: SourceSettings) -> None:
        self._device, self._name, self._settings = device, name, settings
        self._asked = settings.format.upper() if _LINUX else settings.format
        self._capture = cv2.VideoCapture(device, cv2.CAP_V4L2 if _LINUX else cv2.CAP_ANY)
        if not self._capture.isOpened():
            raise InputError(f"{name} {self._why_unusable()}.")
        self._ask_for_mode()
        code = int(self._capture.get(cv2.CAP_PROP_FOURCC)) & 0xFFFFFFFF
        letters = code.to_bytes(4, "little").decode("ascii", "ignore")
        self._format = "".join(filter(str.isalnum, letters)) or "BGR"
        raw = _LINUX and self._format in _JPEG and self._capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        self._jpeg = JpegFrames() if raw else None

    def feed(self, deadline: float, report: Report) -> Feed:
        rate = self._capture.get(cv2.CAP_PROP_FPS)
        shots = self._shots(deadline)
        feed = Feed(self._name, shots, self._format, rate if rate > 0 else None, endless=True)
        asked = self._asked
        if _LINUX and asked.strip() != self._format and asked != SourceSettings().format:
            report(f"{self._name} cannot be read as {asked}{self._choice()}.")
        return feed

    def _ask_for_mode(self) -> None:
        """In this order, as the format limits the sizes, and the size limits the rates."""
        capture, settings = self._capture, self._settings
        if self._asked in _READABLE or not _LINUX:
            capture.set(cv2.CAP_PROP_FOURCC, int.from_bytes(self._asked.encode(), "little"))
        if settings.size:
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, settings.size[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.size[1])
        if settings.rate:
            capture.set(cv2.CAP_PROP_FPS, settings.rate)

    def _shots(self, deadline: float) -> Shots:
        try:
            yield self._next(deadline, first=True)
            while True:
                yield self._next(time.monotonic() + self._settings.stall_timeout, first=False)
        finally:
            self._capture.release()

    def _next(self, deadline: float, *, first: bool) -> Shot:
        """The next whole picture. A USB camera sends a broken one now and then."""
        broken = False
        while True:
            asked = time.monotonic()
            if self._capture.grab():
                captured = self._captured()
                if (image := self._retrieve()) is not None:
                    return Shot(None, image, captured=captured)
                broken = True
            elif time.monotonic() - asked < _WAIT / 2:  # an error, and not a timeout
                cause = self._why_unusable() if first else _UNPLUGGED
                break
            if time.monotonic() >= deadline:
                cause = self._why_late(broken=broken, first=first)
                break
        raise FoveateError(f"{self._name} {cause}.")

    def _retrieve(self) -> Array | None:
        with suppress(cv2.error):
            retrieved, data = self._capture.retrieve()
            if retrieved and data is not None:
                return self._jpeg.decode(data.tobytes()) if self._jpeg else as_bgr(data)
        return None

    def _captured(self) -> float | None:
        """The driver's stamp of the frame, or None if that is not on the monotonic clock."""
        stamp = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 if _LINUX else 0
        return stamp if stamp and 0 <= time.monotonic() - stamp < _OLDEST else None

    def _why_late(self, *, broken: bool, first: bool) -> str:
        if broken:
            return f"sends only broken pictures as {self._format}{self._choice()}"
        if first:
            seconds = self._settings.open_timeout
            return f"has sent no picture in {seconds:g} s; source.open_timeout allows it longer"
        return "has stopped sending"

    def _why_unusable(self) -> str:
        if not _LINUX:
            return "is missing, in use by another program, or not allowed to this one"

        return why_unusable(self._device, _READABLE)

    def _choice(self) -> str:
        if not _LINUX:
            return ""

        formats = [format for format in formats_of(self._device) if format in _READABLE]
        return f"; its formats are {', '.join(formats)}" if formats else ""
