"""Saving a run's frames and times as a lossless video, which replays like any other."""

import re
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from copy import copy
from itertools import count
from pathlib import Path

import av

from foveate.nodes.capture.sources.h264 import H264Writer
from foveate.nodes.settings.camera import CameraSettings
from foveate.stream.errors import Report
from foveate.stream.messages import Frame
lazy from foveate.nodes.capture.sources.depth_folder import DepthWriter

_LOSSLESS = {"qp": "0", "preset": "ultrafast"}
_COMMENT = "foveate recording from "
_RGB, _FULL_RANGE = 0, 2  # FFmpeg's code points


class Recorder:
    """Encodes on its own thread. A failure, such as a full disk, ends only the recording."""

    def __init__(self, path: Path, report: Report, camera: CameraSettings) -> None:
        self._path, self._report, self._camera = path, report, camera
        self._depths: DepthWriter | None = None
        self._writer: H264Writer | None = None
        self._start = 0.0
        self._failed = False
        self._thread = ThreadPoolExecutor(1, "recorder")
        self._pending: Future[None] | None = None

    def write(self, frame: Frame) -> None:
        if self._pending:
            self._pending.result()  # a slow disk makes the source drop frames, not the recording
        if not self._failed:
            self._pending = self._thread.submit(self._encode, copy(frame))

    def close(self) -> None:
        self._thread.shutdown()
        if self._writer:
            try:
                self._writer.close()
            except av.FFmpegError as error:
                self._fail(error.strerror)

    def _encode(self, frame: Frame) -> None:
        image, time = frame.image, frame.time
        try:
            if self._writer is None:
                self._start = time
                comment = f"{_COMMENT}{time:.6f}"
                self._writer = H264Writer(
                    self._new_file(), "libx264rgb", _LOSSLESS, comment, frame.date
                )
            picture = av.VideoFrame.from_ndarray(image, "bgr24")
            picture.colorspace, picture.color_range = _RGB, _FULL_RANGE
            self._writer.write(picture, time - self._start)
            if frame.depth is not None:
                self._depths = self._depths or self._depth_writer(frame)
                self._depths.write(frame.depth, time)
        except (av.FFmpegError, OSError) as error:
            self._fail(error.strerror)

    def _depth_writer(self, frame: Frame) -> DepthWriter:
        folder = _depth_folder(self._path)
        writer = DepthWriter(folder, frame.camera_info, self._camera)
        self._report(f"Its depth is recorded too: replay {self._path} with --depth {folder}")
        return writer

    def _new_file(self) -> Path:
        """Make the file, under a numbered name if need be, so that a restart overwrites nothing."""
        asked = self._path
        for number in count(2):
            if not _depth_folder(self._path).exists():
                with suppress(FileExistsError):
                    self._path.touch(0o600, exist_ok=False)  # it may show someone's home
                if not self._path.stat().st_size:
                    break
            self._path = asked.with_stem(f"{asked.stem}-{number}")
        if self._path != asked:
            self._report(f"{asked} exists, so the recording goes to {self._path}.")
        return self._path

    def _fail(self, cause: str | None) -> None:
        if not self._failed:
            self._failed = True
            self._report(f"The recording in {self._path} has stopped: {cause}.")


def _depth_folder(recording: Path) -> Path:
    return recording.with_name(f"{recording.stem}-depth")


def first_time(metadata: Mapping[str, str]) -> float:
    """The time of a video's first frame: 0, unless it is a recording that says otherwise."""
    comment = metadata.get("comment") or metadata.get("COMMENT", "")
    found = re.fullmatch(rf"{_COMMENT}(\d{{1,12}}\.\d+)", comment)
    return float(found[1]) if found else 0.0
