"""Reading a few frames a second from any part of a video."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from foveate.archive.recordings import slot_of
from foveate.nodes.capture.sources.decoder import Decoder, open_container
from foveate.nodes.capture.sources.feed import DEFAULT_RATE, Feed
from foveate.nodes.capture.sources.truncation import is_cut_off
from foveate.nodes.settings.source import SourceSettings
from foveate.stream.errors import FoveateError, Report

_ORDERED_FORMATS = ("mov", "matroska")  # their length is stated, and their clocks never restart
_FIRST_STEP_BACK = 1.0  # seconds


def measure_video(path: Path, name: str, feed: Feed) -> tuple[float, bool]:
    """Its seconds, and whether it is seekable. `feed` is the same video, newly opened."""
    with open_container(f"file:{path}", name) as container:
        stated = (container.duration or 0) / av.time_base
        if next(iter(feed)).stamp is None:
            return sum(1 for _ in _packets(container)) / (feed.rate or DEFAULT_RATE), False
        if stated and container.format.name.startswith(_ORDERED_FORMATS) and not is_cut_off(path):
            return stated, True
        seconds, last, steady = 0.0, None, True
        for packet in _packets(container):
            if packet.dts is not None and packet.time_base:
                step = 0 if last is None else float((packet.dts - last) * packet.time_base)
                seconds, last, steady = seconds + max(step, 0), packet.dts, steady and step >= 0
        return seconds, steady


def _packets(container: InputContainer) -> Iterator[av.Packet[Any]]:
    with suppress(av.FFmpegError):  # reading it for its pictures will tell
        track = container.streams.best("video") or container.streams.video[0]
        yield from (packet for packet in container.demux(track) if packet.size)


def open_samples(
    path: Path, name: str, settings: SourceSettings, report: Report, start: float
) -> Feed:
    """The video's first frame, which sets the clock, and then a frame a period from `start` on."""
    container = open_container(f"file:{path}", name)
    decoder = _Sampler(container, name, settings, report, endless=False, cut_off=is_cut_off(path))
    decoder.start = start
    return decoder.feed()


class _Sampler(Decoder):
    """Decodes only the samples and the frames that they are predicted from."""

    start = 0.0
    _zero: int | None = None  # the first frame's timestamp

    def _frames(self) -> Iterator[av.VideoFrame]:
        frames = super()._frames()
        if (first := next(frames, None)) is None:
            return
        self._zero = first.best_effort_timestamp
        yield first
        if self.start > 0:
            frames.close()  # type: ignore[attr-defined]
            self._seek()
            frames = super()._frames()
        last, rate = max(slot_of(self.start) - 1, 0), float(self._stream.guessed_rate or 0)
        for frame in frames:
            if frame.best_effort_timestamp is not None:
                seconds = self._seconds(frame.best_effort_timestamp)
                if slot_of(seconds) > last:
                    last, self._count = slot_of(seconds), round(seconds * rate)
                    yield frame

    def _seconds(self, stamp: int) -> float:
        return float((stamp - (self._zero or 0)) * (self._stream.time_base or 0))

    def _seek(self) -> None:
        """Without an index, FFmpeg may land past the key frame that is needed."""
        self._count, back = 0, 0.0
        while True:
            target = (self._zero or 0) + int((self.start - back) / (self._stream.time_base or 1))
            with suppress(av.FFmpegError):
                self._container.seek(target, stream=self._stream)
                if back >= self.start or self._next_key_frame() <= self.start:
                    self._container.seek(target, stream=self._stream)
                    return
            if back >= self.start:
                raise FoveateError(f"{self._name} cannot be read from {self.start:.0f} s on.")
            back = max(2 * back, _FIRST_STEP_BACK)

    def _next_key_frame(self) -> float:
        for packet in self._container.demux(self._stream):
            stamp = packet.dts if packet.pts is None else packet.pts
            if packet.is_keyframe and stamp is not None:
                return self._seconds(stamp)
        return math.inf

    def _decode(self, packet: av.Packet[Any]) -> list[av.VideoFrame]:
        codec, needed = self._stream.codec_context, self._may_be_sample(packet)
        if not needed and codec.codec.intra_only:
            return []
        codec.skip_frame = "DEFAULT" if needed else "NONREF"
        return super()._decode(packet)

    def _may_be_sample(self, packet: av.Packet[Any]) -> bool:
        if self._zero is None or packet.pts is None or not packet.duration:
            return True
        slot = slot_of(self._seconds(packet.pts))
        before = slot_of(self._seconds(packet.pts - packet.duration))
        return before < slot >= slot_of(self.start)
