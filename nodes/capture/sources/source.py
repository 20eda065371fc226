"""What every source has in common, and the replay, which delivers every frame."""

import threading
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing

from foveate.kernels.arrays import Array
from foveate.nodes.capture.depth import check_aligned
from foveate.nodes.capture.sources.feed import Clock, Feed, Shot
from foveate.nodes.capture.sources.numbering import Numbering
from foveate.nodes.capture.sources.recording import Recorder
from foveate.nodes.capture.upright import upright
from foveate.nodes.settings.camera import CameraSettings
from foveate.stream.closing import Closing
from foveate.stream.errors import InputError, Report
from foveate.stream.messages import Frame

_READ_AHEAD = 8_000_000  # bytes of frames; refilling in batches saves switches between threads
_CLOSE_TIMEOUT = 1.0  # seconds; a thread that is stuck in a driver is left behind


class Source(Closing):
    """Frames from a thread of their own, so that a silent input never blocks the reader."""

    live = False
    paced = False
    total: int | None = None
    mode = ""
    trouble: str | None = None
    recorder: Recorder | None = None
    camera = CameraSettings()
    name: str | None = None
    fingerprint: str | None = None
    report: Report

    def __init__(self) -> None:
        self.numbering = Numbering()
        self._told_of_depth = False
        self._frames: deque[Frame] = deque()
        self._ending: BaseException | None = None
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="source", daemon=True)

    def read(self, timeout: float | None = None) -> Frame | None:
        """The next frame, or None if there is none in time. Raises EOFError at the end."""
        with self._changed:
            self._changed.wait_for(lambda: self._frames or self._ending, timeout)
            if not self._frames:
                if self._ending:
                    raise self._ending
                return None
            frame = self._take()
            if len(self._frames) <= 1:
                self._changed.notify_all()
        if frame.depth is not None:
            frame.depth = self._aligned(frame.depth, frame.image)
        frame.image = upright(frame.image, self.camera)
        frame.source, frame.fingerprint = self.name, self.fingerprint
        self.numbering.apply(frame)
        if self.recorder:
            self.recorder.write(frame)
        return frame

    def hold(self, steps: int | None) -> None:
        """Pause after this many frames, counted from the pause's start; None plays on."""

    def close(self) -> None:
        with self._changed:
            self._closed.set()
            self._changed.notify_all()
        if self.recorder:
            self.recorder.close()
        self._thread.join(_CLOSE_TIMEOUT)

    def _aligned(self, depth: Array, image: Array) -> Array | None:
        """The upright depth. A live source goes on without depth that does not fit."""
        try:
            check_aligned(depth, image)
        except InputError as error:
            if not self.live or self.paced:
                raise
            if not self._told_of_depth:
                self._told_of_depth = True
                self.report(f"{error} It is not used.")
            return None
        return upright(depth, self.camera)

    def _take(self) -> Frame:
        return self._frames.popleft()

    @abstractmethod
    def _produce(self) -> None:
        """Append to `_frames` until the end, or until closed."""

    def _run(self) -> None:
        ending: BaseException = EOFError()
        try:
            self._produce()
        except BaseException as error:  # raised again by `read`, after the frames before it
            ending = error
        with self._changed:
            self._ending = ending
            self._changed.notify_all()


class Replay(Source):
    def __init__(self, feed: Feed, again: Callable[[], Feed] | None) -> None:
        super().__init__()
        self.mode = feed.mode
        self.total = None if again else feed.total
        self._feed, self._again = feed, again
        self._thread.start()

    def _produce(self) -> None:
        with closing(play(self._feed, self._again)) as shots:
            for number, (time, shot) in enumerate(shots):
                self._queue(shot.frame(number, round(time, 6)))
                if self._closed.is_set():
                    return

    def _queue(self, frame: Frame) -> None:
        with self._changed:
            self._frames.append(frame)
            self._changed.notify_all()
            if len(self._frames) * max(frame.image.nbytes, _READ_AHEAD / 8) >= _READ_AHEAD:
                self._changed.wait_for(lambda: len(self._frames) <= 1 or self._closed.is_set())


def play(feed: Feed, again: Callable[[], Feed] | None) -> Generator[tuple[float, Shot]]:
    """A feed's pictures at rising times; for ever, given a way to open it `again`."""
    clock = Clock(feed.rate)
    while True:
        with closing(feed):
            for shot in feed:
                yield clock.time(shot.stamp), shot
        if again is None:
            return
        feed = again()
        clock.resume()
