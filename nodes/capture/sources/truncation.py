"""Whether a video file is shorter than its own headers say.

FFmpeg ends such a file without an error, and frame counts are too often wrong to tell by.
"""

from contextlib import suppress
from pathlib import Path

from foveate.nodes.capture.sources.decoder import open_container
from foveate.stream.errors import InputError

_TRANSPORT_PACKETS = (188, 192)  # bytes; camcorders put four more before each packet
_MATROSKA, _SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67\x01"  # with a length of 7 bytes
_UNKNOWN_LENGTH = b"\xff" * 7


def is_cut_off(path: Path) -> bool | None:
    """None where only reading to the end can tell."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(1024)
    if head[4:8] == b"ftyp":
        with suppress(InputError), open_container(f"file:{path}", path.name) as container:
            indexes = [stream.index_entries for stream in container.streams]
            return any(index[-1].pos + index[-1].size > size for index in indexes if len(index))
        return True  # the index, which cameras write last, is missing
    if head.startswith(_MATROSKA):  # FFmpeg drops a cut block, and tells only its log
        length = head.partition(_SEGMENT)[2][:7]
        if length not in (b"", _UNKNOWN_LENGTH):
            return head.index(_SEGMENT) + len(_SEGMENT + length) + int.from_bytes(length) > size
    for packet in _TRANSPORT_PACKETS:
        if head[packet - _TRANSPORT_PACKETS[0] :: packet].startswith(b"GGGG"):
            return size % packet != 0
    return None
