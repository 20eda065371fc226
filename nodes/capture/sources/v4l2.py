"""What OpenCV does not tell of a camera on Linux: its formats, and why it cannot be used."""

import fcntl
import os
import struct
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

_FORMAT_ENTRY = struct.Struct("II4x32x4s16x")  # struct v4l2_fmtdesc: index, type, pixelformat
_ENUM_FMT = 0xC0405602
_VIDEO_CAPTURE = 1


def formats_of(device: int | str) -> list[str]:
    """The pixel formats that a device offers. It tells them even while it is in use."""
    formats: list[str] = []
    with suppress(OSError), ExitStack() as stack:  # the list ends with an error
        descriptor = os.open(_path(device), os.O_RDWR | os.O_NONBLOCK)
        stack.callback(os.close, descriptor)
        for index in count():
            asked = _FORMAT_ENTRY.pack(index, _VIDEO_CAPTURE, b"")
            code = _FORMAT_ENTRY.unpack(fcntl.ioctl(descriptor, _ENUM_FMT, asked))[2]
            formats.append(code.decode("ascii", "ignore"))
    return formats


def why_unusable(device: int | str, readable: frozenset[str]) -> str:
    path = _path(device)
    if formats := formats_of(device):
        if readable.isdisjoint(formats):
            return f"has no pixel format that foveate reads, only {', '.join(formats)}"
        return "gives no picture: it is in use by another program, or its USB bus is full"
    if not path.exists():
        return f"is not connected: there is no {path}"
    if not os.access(path, os.R_OK | os.W_OK):
        return "may not be opened by this user, who needs to be in the group `video`"
    return "gives no picture: it is in use by another program, or is not a camera"


def _path(device: int | str) -> Path:
    return Path(f"/dev/video{device}" if isinstance(device, int) else device)
