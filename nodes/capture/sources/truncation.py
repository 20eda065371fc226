"""Whether a video file is shorter than its own headers say.

FFmpeg ends such a file without an error, and frame counts are too often wrong to tell by.
"""

from pathlib import Path
from typing import BinaryIO

_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"styp")
_MEDIA_BOXES = (b"moov", b"moof", b"mdat")
_EBML, _SEGMENT, _CLUSTER = 0x1A45DFA3, 0x18538067, 0x1F43B675
_TRANSPORT_PACKETS = (188, 192)  # bytes; camcorders put four more before each packet


def is_cut_off(path: Path) -> bool | None:
    """None for a format that does not state its length."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(1024)
        file.seek(0)
        if head[4:8] in _FIRST_BOXES:
            return _mp4_is_cut_off(file, size)
        if int.from_bytes(head[:4]) == _EBML:
            return _matroska_is_cut_off(file, size)
        if head[:4] == b"RIFF":
            return _avi_is_cut_off(file, size)
        for packet in _TRANSPORT_PACKETS:
            if head[packet - _TRANSPORT_PACKETS[0] :: packet].startswith(b"GGGG"):
                return size % packet != 0
    return None


def _mp4_is_cut_off(file: BinaryIO, size: int) -> bool:
    start = 0
    while len(header := file.read(16)) >= 8:
        length = int.from_bytes(header[:4])
        if length == 1:
            length = int.from_bytes(header[8:])
        if length < 8:  # it lasts to the end of the file, wherever that is
            return False
        start += length
        if start > size:
            return header[4:8] in _MEDIA_BOXES  # phones append data that is no box
        file.seek(start)
    return False


def _matroska_is_cut_off(file: BinaryIO, size: int) -> bool:
    while file.tell() < size:
        kind, _ = _ebml_number(file)
        length, marker = _ebml_number(file)
        length -= marker
        if length == marker - 1:  # written as a stream, so only its parts have lengths
            if kind not in (_SEGMENT, _CLUSTER):
                return False
        elif file.tell() + length > size:
            return True
        elif kind == _SEGMENT:
            return False
        else:
            file.seek(length, 1)
    return False


def _ebml_number(file: BinaryIO) -> tuple[int, int]:
    """A number whose leading one gives its width, and the value of that bit."""
    first = file.read(1)
    width = 9 - max(int.from_bytes(first).bit_length(), 1)
    return int.from_bytes(first + file.read(width - 1)), 1 << 7 * width


def _avi_is_cut_off(file: BinaryIO, size: int) -> bool:
    while (header := file.read(8))[:4] == b"RIFF":
        length = int.from_bytes(header[4:], "little")
        if length == 0xFFFFFFFF:  # written to a pipe
            return False
        if file.tell() + length > size:
            return True
        file.seek(length + length % 2, 1)
    return False
