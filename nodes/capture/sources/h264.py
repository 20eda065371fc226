"""Writing H.264 files whose frames come at any times, and that outlast a power cut."""

from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path
from typing import cast

import av

_TICKS = 1000  # in a second, as in Matroska
_TICK = Fraction(1, _TICKS)
_USUAL_RATE = 30  # frames a second; only a hint to the encoder
_MP4_SUFFIXES = (".mp4", ".m4v", ".mov")
# The file is written in pieces of half a second, each of which plays without the file's end.
_MP4 = {"movflags": "empty_moov+default_base_moof", "frag_duration": "500000"}
_MATROSKA = {"cluster_time_limit": "500"}


class H264Writer:
    """MP4 if the file's name says so, and otherwise Matroska. Raises `av.FFmpegError`."""

    def __init__(
        self,
        path: Path,
        encoder: str,
        options: dict[str, str],
        comment: str | None = None,
        date: float | None = None,
    ) -> None:
        format, layout = ("mp4", _MP4) if is_mp4(path) else ("matroska", _MATROSKA)
        self._container = av.open(
            f"file:{path}", "w", format, container_options=layout | {"flush_packets": "1"}
        )
        if comment:
            self._container.metadata["comment"] = comment
        if date is not None:
            self._container.metadata["creation_time"] = datetime.fromtimestamp(
                date, UTC
            ).isoformat()
        self._name = encoder
        self._options = options | {"tune": "zerolatency", "g": str(2 * _USUAL_RATE)}
        self._stream = cast(av.VideoStream, self._container.add_stream(encoder, _USUAL_RATE))
        self._stream.time_base = _TICK
        self._encoder: av.VideoCodecContext | None = None
        self._ticks = -1

    def write(self, frame: av.VideoFrame, seconds: float) -> None:
        """Add a frame, `seconds` after the first."""
        self._ticks = max(round(seconds * _TICKS), self._ticks + 1)
        frame.pts, frame.time_base = self._ticks, _TICK
        for packet in self._encoder_for(frame).encode(frame):
            packet.stream = self._stream
            packet.duration = _TICKS // _USUAL_RATE  # counts only for the last frame
            self._container.mux(packet)

    def close(self) -> None:
        self._container.close()  # at zero latency, the encoder holds no frame back

    def _encoder_for(self, frame: av.VideoFrame) -> av.VideoCodecContext:
        """The encoder for this frame's size. A stream can change its size, but needs a new one."""
        if self._encoder is None:
            encoder = self._stream.codec_context
        elif (self._encoder.width, self._encoder.height) != (frame.width, frame.height):
            encoder = cast(av.VideoCodecContext, av.CodecContext.create(self._name, "w"))
        else:
            return self._encoder
        encoder.width, encoder.height = frame.width, frame.height
        encoder.pix_fmt = frame.format.name
        encoder.colorspace, encoder.color_range = frame.colorspace, frame.color_range
        encoder.time_base, encoder.framerate = _TICK, Fraction(_USUAL_RATE)
        encoder.options = dict(self._options)
        self._encoder = encoder
        return encoder


def is_mp4(path: Path) -> bool:
    return path.suffix.lower() in _MP4_SUFFIXES
