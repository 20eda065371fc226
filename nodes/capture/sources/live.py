"""Live sources, which keep only their newest frame and count the rest as dropped."""

import math
import time
from collections.abc import Callable
from contextlib import closing

import numpy as np

from foveate.kernels.arrays import Array
from foveate.nodes.capture.sources.feed import Clock, Feed, Shot
from foveate.nodes.capture.sources.source import Source, play
from foveate.nodes.settings.source import SourceSettings
from foveate.stream.errors import FoveateError, Report
from foveate.stream.messages import Frame, Header

_RETRY = 0.5  # seconds between attempts to reopen
_LONGEST_FREEZE = 600.0  # seconds between reopenings of a picture that stays the same


class Live(Source):
    live = True

    def __init__(self) -> None:
        super().__init__()
        self._wanted = False
        self._count = self._taken = 0

    def read(self, timeout: float | None = None) -> Frame | None:
        # Frames count from the first read: those that pass while the stages start are no drops.
        with self._changed:
            if not self._wanted:
                self._wanted = True
                self._changed.notify_all()
        return super().read(timeout)

    def _offer(self, seconds: float, shot: Shot) -> None:
        now = time.monotonic()
        captured = shot.captured or now
        taken = time.time_ns() - round((now - captured) * 1e9)
        frame = shot.frame(0, round(seconds, 3))
        frame.captured, frame.header = captured, shot.header or Header(taken)
        if not self.paced:  # a file keeps its own date
            frame.date = taken / 1e9
        with self._changed:
            frame.number = self._count if self._wanted else 0
            self._count = frame.number + 1
            self._frames.clear()
            self._frames.append(frame)
            self._changed.notify_all()

    def _take(self) -> Frame:
        frame = super()._take()
        frame.dropped = frame.number - self._taken
        self._taken += 1
        return frame


class Paced(Live):
    """A file at its own pace, from the time `skip` on. A loop has no place to keep."""

    paced = True

    def __init__(self, feed: Feed, again: Callable[[], Feed] | None, skip: float) -> None:
        super().__init__()
        self.mode = feed.mode
        self.total = None if again else feed.total
        self._steps, self._stepped = math.inf, 0
        self._feed, self._again, self._skip = feed, again, 0 if again else skip
        self._thread.start()

    def hold(self, steps: int | None) -> None:
        with self._changed:
            if steps is None or steps < self._steps:  # a new pause counts afresh
                self._stepped = 0
            self._steps = math.inf if steps is None else steps
            self._changed.notify_all()

    def _await_step(self) -> bool:
        """Returns whether the file is paused, so that its clock has stood still."""
        with self._changed:
            paused = self._steps < math.inf
            self._changed.wait_for(lambda: self._stepped < self._steps or self._closed.is_set())
            self._stepped += 1
            return paused

    def _produce(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._wanted or self._closed.is_set())
        zero = None
        with closing(play(self._feed, self._again)) as shots:
            for seconds, shot in shots:
                if seconds < self._skip and not self._closed.is_set():
                    self._count = self._taken = self._count + 1
                    continue
                zero = time.monotonic() - seconds if zero is None else zero
                if self._closed.wait(zero + seconds - time.monotonic()):
                    return
                if self._await_step():
                    zero = time.monotonic() - seconds
                self._offer(seconds, shot)


class Watched(Live):
    """A camera or stream, which is reopened when it vanishes, stalls or freezes.

    `feed` is its first opening, or the reason why that failed. A pipe has no `reopen`.
    """

    def __init__(
        self,
        feed: Feed | FoveateError,
        reopen: Callable[[], Feed] | None,
        name: str,
        settings: SourceSettings,
        report: Report,
    ) -> None:
        super().__init__()
        self._reopen, self._name, self._settings, self._report = reopen, name, settings, report
        self._feed = feed if isinstance(feed, Feed) else None
        self._started = self._arrived = time.monotonic()
        self._clock = Clock(settings.rate)
        self._freeze = _Freeze(settings.freeze_timeout)
        if isinstance(feed, Feed):
            self.mode = feed.mode
        else:
            self._complain(f"{feed} Waiting for it.")
        self._thread.start()

    def read(self, timeout: float | None = None) -> Frame | None:
        frame = super().read(timeout)
        # A driver may block for longer than it was told to, so the reader keeps watch too.
        with self._changed:
            if not (self.trouble or self._ending) and self._silent():
                self._complain(self._stalled())
        return frame

    def _produce(self) -> None:
        feed = self._feed or self._reopened()
        while feed:
            try:
                with closing(feed):
                    self._watch(feed)
            except FoveateError as error:
                if not self._reopen:
                    raise
                self._complain(self._stalled() if self._silent() else str(error))
            feed = self._reopened()

    def _watch(self, feed: Feed) -> None:
        """Deliver a feed's frames until it ends or freezes."""
        self._clock.resume(at=time.monotonic() - self._started)
        self._freeze.restart()
        size = None
        for shot in feed:
            if self._closed.is_set():
                return
            image = shot.image
            frozen = self._freeze.check(shot)
            with self._changed:
                self._arrived = time.monotonic()
                if size not in (None, image.shape):
                    self.mode = feed.mode_of(image)
                    self._report(f"{self._name} has changed to {self.mode}.")
                size = image.shape
                self._note_recovery()
                stamp = (shot.captured or self._arrived) if shot.stamp is None else shot.stamp
                self._offer(self._clock.time(stamp), shot)
            if frozen:
                self._complain(f"{self._name} is frozen on one picture.")
                if self._reopen:
                    return
        if self._reopen:
            raise FoveateError(f"{self._name} has stopped sending.")

    def _note_recovery(self) -> None:
        if self.trouble and not self._freeze.frozen:
            self.trouble = None
            self._report(f"{self._name} is delivering: {self.mode}.")

    def _reopened(self) -> Feed | None:
        while self._reopen and not self._closed.wait(_RETRY):
            try:
                feed = self._reopen()
            except FoveateError as error:
                self.trouble = f"{error} Waiting for it."
            else:
                self.mode = feed.mode
                return feed
        return None

    def _silent(self) -> bool:
        return time.monotonic() - self._arrived >= self._settings.stall_timeout

    def _stalled(self) -> str:
        return f"{self._name} has sent no frame for {self._settings.stall_timeout:g} s."

    def _complain(self, trouble: str) -> None:
        with self._changed:
            if trouble != self.trouble and not self._closed.is_set():
                self.trouble = trouble
                self._report(trouble)


class _Freeze:
    """Notices identical frames, which a real sensor's noise never gives.

    An encoder drops that noise from predicted frames, so only a key frame can prove a freeze.
    """

    def __init__(self, timeout: float) -> None:
        self.frozen = False
        self._timeout = self._patience = timeout
        self._image: Array | None = None
        self._since = 0.0

    def restart(self) -> None:
        self._since = time.monotonic()
        if self.frozen:  # reopening did not help: the scene may really be black, or drawn
            self._patience = min(2 * self._patience, max(_LONGEST_FREEZE, self._timeout))

    def check(self, shot: Shot) -> bool:
        """Whether the picture has now been the same for too long."""
        now = time.monotonic()
        if not self._timeout or not self._same(shot.image):
            self.frozen, self._patience = False, self._timeout
            self._image, self._since = shot.image, now
        overdue = not shot.predicted and now - self._since > self._patience
        self.frozen |= overdue
        return overdue

    def _same(self, image: Array) -> bool:
        last = self._image
        return (
            last is not None
            and np.array_equal(last[::16], image[::16])  # nearly always settles it
            and np.array_equal(last, image)
        )
