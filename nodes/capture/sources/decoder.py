"""Reading a container's pictures through FFmpeg.

FFmpeg's own messages hold the URL with its password, so only their `strerror` is passed on.
"""

import os
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from errno import EIO
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from foveate.nodes.capture.sources.dates import video_date
from foveate.nodes.capture.sources.feed import Feed, Shot, Shots
from foveate.nodes.capture.sources.pixels import Converter
from foveate.nodes.capture.sources.recording import first_time
from foveate.nodes.settings.source import SourceSettings
from foveate.stream.errors import FoveateError, InputError, Report

MAX_VIDEO_PIXELS = 8192 * 8192
_THREADED_PIXELS = 2560 * 1440  # from here on, a file is worth the overhead of several threads
_MAX_THREADS = 4
_SHORTFALL = 0.5  # seconds by which a whole video may fall short of its stated duration
_TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf")  # FFmpeg would draw their letters
_CLOCKLESS_FORMATS = ("h264", "hevc", "mjpeg", "mpjpeg", "jpeg_pipe", "png_pipe")
_TIMED_FORMATS = ("mov", "matroska", "flv")  # their duration is stated, and not estimated
_CATCH_UP = 0.95  # a stream that comes in segments is played a little faster than it was filmed
_TLS = ("https:", "rtsps:")
QUICK_START = {"analyzeduration": "500000", "fpsprobesize": "0"}


def open_container(
    url: str,
    name: str,
    options: dict[str, str] | None = None,
    timeout: tuple[float, float] | None = None,
) -> InputContainer:
    options = {"max_pixels": str(MAX_VIDEO_PIXELS)} | (options or {})  # opening decodes a little
    started = time.monotonic()
    try:
        return av.open(url, options=options, timeout=timeout)
    except av.FFmpegError as error:
        if timeout and time.monotonic() - started >= timeout[0]:
            cause = "it does not answer"
        elif isinstance(error, av.InvalidDataError | av.EOFError):
            cause = "it is not a video or picture that foveate reads"
        elif error.errno == EIO and url.startswith(_TLS) and options["tls_verify"] == "1":
            cause = "TLS failed; a self-signed certificate needs source.verify_tls = false"
        else:
            cause = _cause(error)
    raise InputError(f"Cannot open {name}: {cause}.")


def is_indexed_mp4(container: InputContainer) -> bool:
    """Whether it is an MP4 file, and not a stream of fragments."""
    return container.format.name.startswith("mov") and any(s.frames for s in container.streams)


def _cause(error: av.FFmpegError) -> str:
    return "it does not answer" if isinstance(error, av.ExitError) else str(error.strerror)


def is_finite(container: InputContainer) -> bool:
    format = container.format.name
    if format in ("rtsp", "mpjpeg"):
        return False
    if format == "hls":  # its size is only the playlist's
        return bool(container.duration)
    if format.startswith("mov"):  # its duration may be only the first fragment's
        return bool(container.size) or is_indexed_mp4(container)
    return bool(container.size or container.duration)


class Decoder:
    """Reads the picture track of an open container, and closes it."""

    def __init__(
        self,
        container: InputContainer,
        name: str,
        settings: SourceSettings,
        report: Report,
        *,
        endless: bool,
        cut_off: bool | None = None,  # None where only reading to the end can tell
    ) -> None:
        self._container, self._name, self._settings = container, name, settings
        self._report, self._endless, self._cut_off = report, endless, cut_off
        self._count = 0
        self._reached = 0.0  # the latest time of any track
        self._damaged = False
        self._deadline: float | None = None  # for a picture to come of the packets so far
        try:
            self._stream = _picture_track(container, name)
        except InputError:
            container.close()
            raise

    def feed(self) -> Feed:
        stream, codec = self._stream, self._stream.codec_context
        codec.options = {"max_pixels": str(MAX_VIDEO_PIXELS)}
        # Each further thread holds a frame back, which a live source cannot afford.
        threaded = not self._endless and codec.width * codec.height >= _THREADED_PIXELS
        codec.thread_type = "AUTO"
        codec.thread_count = min(os.cpu_count() or 1, _MAX_THREADS) if threaded else 1
        rate = float(stream.guessed_rate or 0) or None
        clockless = self._container.format.name in _CLOCKLESS_FORMATS
        if clockless:  # FFmpeg makes up 25 where the stream itself does not say
            rate = self._settings.rate or float(codec.framerate or 0) or None
        total = stream.frames or round(self._stated_duration() * (rate or 0))
        format = codec.codec.canonical_name
        shots = self._shots(clockless)
        if self._endless and self._container.format.name == "hls":
            shots = _spread(shots)
        return Feed(self._name, shots, format, rate, total or None, self._endless)

    def _shots(self, clockless: bool) -> Shots:
        convert = Converter(float(self._stream.sample_aspect_ratio or 1))
        zero, metadata = None, self._container.metadata
        start, began = first_time(metadata), video_date(metadata)
        with self._container:
            for frame in self._frames():
                stamp = None
                if not clockless and frame.best_effort_timestamp is not None:
                    stamp = float(frame.best_effort_timestamp * (self._stream.time_base or 0))
                    zero = stamp - start if zero is None else zero
                    stamp -= zero
                self._count += 1
                date = None if began is None or stamp is None else began + stamp - start
                try:
                    yield Shot(stamp, convert(frame), predicted=not frame.key_frame, date=date)
                except av.FFmpegError:
                    raise FoveateError(f"The colours of {self._name} cannot be read.") from None
                self._deadline = None

    def _frames(self) -> Iterator[av.VideoFrame]:
        failure = None
        try:
            for packet in self._packets():
                yield from self._decode(packet)
        except av.FFmpegError as error:
            failure = _cause(error)
        with suppress(av.FFmpegError):
            yield from self._stream.decode(None)
        if not self._endless and self._ends_early():
            raise FoveateError(f"{self._name} is cut off after {self._count} frames.")
        if failure:
            raise FoveateError(f"{self._name} broke off after {self._count} frames: {failure}.")

    def _packets(self) -> Iterator[av.Packet[Any]]:
        """The picture track's packets, without the last if the end of the input cut it short."""
        short, ends_short = None, False
        unmarked = self._cut_off and self._container.format.name == "mpegts"  # any may be short
        for packet in self._container.demux():
            if packet.pts is not None and packet.time_base:
                end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                self._reached = max(self._reached, end)
            self._deadline = self._deadline or time.monotonic() + self._settings.open_timeout
            if self._endless and time.monotonic() > self._deadline:
                raise FoveateError(f"{self._name} sends no picture that can be decoded.")
            ends_short = packet.is_corrupt if packet.size else ends_short  # of any track
            if packet.stream_index != self._stream.index or not packet.size:
                continue
            if short is not None:
                yield short
            short = packet if packet.is_corrupt or unmarked else None
            if short is None:
                yield packet
        if ends_short and self._cut_off is None:
            self._cut_off = True

    def _decode(self, packet: av.Packet[Any]) -> list[av.VideoFrame]:
        try:
            return self._stream.decode(packet)
        except av.FFmpegError:
            # Before the first key frame, errors are normal.
            if self._count and not (self._endless or self._damaged or self._cut_off):
                self._damaged = True
                self._report(f"{self._name} is damaged after {self._count} frames; some are lost.")
            return []

    def _ends_early(self) -> bool:
        if self._cut_off is not None:
            return self._cut_off
        return self._reached < self._stated_duration() - _SHORTFALL

    def _stated_duration(self) -> float:
        is_timed = self._container.format.name.startswith(_TIMED_FORMATS)
        return (self._container.duration or 0) / av.time_base if is_timed else 0.0


def _spread(shots: Shots) -> Shots:
    """Frames that arrive a segment at a time, at their own pace."""
    last, due = None, 0.0
    with closing(shots):
        for shot in shots:
            stamp = shot[0]
            step = 0 if stamp is None or last is None else min(max(stamp - last, 0), 1)
            now = time.monotonic()
            last, due = stamp, max(due + _CATCH_UP * step, now)
            time.sleep(due - now)
            yield shot


def _picture_track(container: InputContainer, name: str) -> av.VideoStream:
    tracks = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not tracks or container.format.name in _TEXT_FORMATS:
        raise InputError(f"{name} holds no pictures.")
    best = container.streams.best("video")
    track = next((s for s in tracks if s is best), tracks[0])
    if track.codec_context is None:
        raise InputError(f"{name} is in a video format that foveate cannot decode.")
    if track.codec_context.width * track.codec_context.height > MAX_VIDEO_PIXELS:
        raise InputError(f"{name} is too large: the limit for a video is 8192×8192 pixels.")
    return track
