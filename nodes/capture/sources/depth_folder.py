"""A folder of depth: 16-bit PNGs in millimetres, whose names tell which picture each is for."""

import os
import re
from bisect import bisect
from pathlib import Path

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.nodes.calibration import read_camera_info, write_camera_info
from foveate.nodes.capture.depth import as_millimetres
from foveate.nodes.capture.sources.feed import Shot
from foveate.nodes.capture.sources.images import list_images
from foveate.nodes.capture.upright import upright_calibration
from foveate.nodes.settings.camera import CameraSettings
from foveate.stream.closing import Closing
from foveate.stream.errors import InputError
from foveate.stream.messages import CameraInfo

_CALIBRATION = "calibration.yaml"
_NUMBER = re.compile(r"\d+(?:\.\d+)?", re.ASCII)
_DATE_DIGITS = 10  # of seconds since 1970; more are a fraction, as in nanoseconds
_OTHER_CLOCK = 86_400.0  # seconds; first stamps that are further apart come from different clocks


class DepthFolder(Closing):
    """A picture's partner has the same name, or else the nearest time or the same number.

    A video's frames are numbered from the folder's first number.
    """

    def __init__(self, folder: Path, skew: float) -> None:
        if not os.path.lexists(folder):
            raise InputError(f"Cannot find the depth {folder}: it is no folder, nor a bag's topic.")
        self.name, self._skew = str(folder), skew
        paths = [path for path in list_images(folder) if path.suffix.lower() == ".png"]
        if not paths:
            raise InputError(f"{folder} holds no depth: there is no PNG in it.")
        calibration = folder / _CALIBRATION
        self.camera_info = read_camera_info(calibration) if calibration.exists() else None
        self._by_name = {path.stem: path for path in paths}
        self._timed = all(_key(path)[1] for path in paths)
        self._by_key = {_key(path)[0]: path for path in paths}
        self._keys = sorted(key for key in self._by_key if key is not None)
        self._offset: float | None = None  # seconds from the pictures' clock to the names'

    def partner(self, shot: Shot, number: int) -> Array | None:
        path = self._by_name.get(shot.file.stem) if shot.file else None
        path = path or self._nearest(shot, number)
        return read_depth(path) if path else None

    def close(self) -> None:
        """No file stays open."""

    def _nearest(self, shot: Shot, number: int) -> Path | None:
        key, timed = _key(shot.file) if shot.file else (None, False)
        if not self._keys or (shot.file and key is None):
            return None
        if key is None or timed != self._timed:
            key = self._time_of(shot) if self._timed else self._keys[0] + number
        at = bisect(self._keys, key)
        nearest = min(self._keys[max(at - 1, 0) : at + 1], key=lambda p: abs(p - key))
        return self._by_key[nearest] if abs(nearest - key) <= self._skew * self._timed else None

    def _time_of(self, shot: Shot) -> float:
        time = shot.stamp or 0.0
        if self._offset is None:
            offset = self._keys[0] - time
            self._offset = offset if abs(offset) > _OTHER_CLOCK else 0.0
        return time + self._offset


class DepthWriter:
    """Writes what a `DepthFolder` reads, for a recording. Raises `OSError`."""

    def __init__(self, folder: Path, info: CameraInfo | None, camera: CameraSettings) -> None:
        folder.mkdir(0o700)  # private, as it may show someone's home
        self._folder = folder
        if info and len(info.k) == 9 and any(info.k):
            write_camera_info(folder / _CALIBRATION, upright_calibration(info, camera))

    def write(self, depth: Array, time: float) -> None:
        (self._folder / f"{time:.3f}.png").write_bytes(cv2.imencode(".png", depth)[1].tobytes())


def read_depth(path: Path) -> Array:
    try:
        depth = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except cv2.error:
        depth = None
    if depth is None:
        raise InputError(f"{path} is damaged or cut off.")
    if depth.dtype != np.uint16 or depth.ndim != 2:
        raise InputError(f"{path} is not depth, which is one channel of 16 bits, in millimetres.")
    return as_millimetres(depth)


def _key(path: Path) -> tuple[float | None, bool]:
    """The last number in a name, and whether it is a time, which is then in seconds."""
    if not (numbers := _NUMBER.findall(path.stem)):
        return None, False
    text = numbers[-1]
    if "." not in text and len(text) >= _DATE_DIGITS and not text.startswith("0"):
        text = f"{text[:_DATE_DIGITS]}.{text[_DATE_DIGITS:]}"
    return float(text), "." in text
