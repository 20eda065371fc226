"""One opening of a camera, a stream or a file."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from foveate.kernels.arrays import Array
from foveate.stream.errors import FoveateError, InputError
from foveate.stream.messages import CameraInfo, Frame, Header

DEFAULT_RATE = 30.0  # frames a second, for pictures that carry no times


class Shot(NamedTuple):
    """A picture as its source gives it, before it is numbered and timed as a `Frame`."""

    stamp: float | None  # seconds, if the feed has a clock
    image: Array  # BGR
    header: Header | None = None  # from a bag
    captured: float | None = None  # the system's monotonic clock, where a driver tells it
    predicted: bool = False  # coded as a change from other frames
    date: float | None = None  # seconds since 1970, if a recording tells it
    depth: Array | None = None  # uint16 millimetres
    camera_info: CameraInfo | None = None
    file: Path | None = None  # of a separate picture

    def frame(self, number: int, time: float) -> Frame:
        return Frame(
            number,
            time,
            self.image,
            header=self.header,
            date=self.date,
            depth=self.depth,
            camera_info=self.camera_info,
        )


type Shots = Generator[Shot | tuple[float | None, Array]]


@dataclass
class Feed:
    """Reads its first picture at once, so that a source without any is refused on opening."""

    name: str
    shots: Shots
    format: str
    rate: float | None = None
    total: int | None = None
    endless: bool = False  # it goes on whether or not it is read

    def __post_init__(self) -> None:
        try:
            self._first = [next(self.shots)]
        except StopIteration:
            raise InputError(f"{self.name} holds no pictures.") from None
        except FoveateError as error:
            raise InputError(str(error)) from None
        self.mode = self.mode_of(self._first[0][1])

    def mode_of(self, image: Array) -> str:
        rate = f" at {self.rate:.4g} frames/s" if self.rate else ""
        return f"{image.shape[1]}×{image.shape[0]} {self.format}{rate}"

    def __iter__(self) -> Iterator[Shot]:
        yield Shot(*self._first.pop())
        for shot in self.shots:
            yield Shot(*shot)

    def close(self) -> None:
        self.shots.close()


class Clock:
    """Turns timestamps that may be missing, repeat or run backwards into times that only rise."""

    _REORDER = 4.5  # frames; a stamp that steps back further starts a new timeline
    _REPEATS = 4  # a stamp that repeats more often comes from a clock that has stopped
    _TICK = 0.001  # seconds: the least step, and the precision of a recording

    def __init__(self, rate: float | None) -> None:
        self.period = 1 / (rate or DEFAULT_RATE)
        self._last: float | None = None
        self._stamp = 0.0
        self._repeats = 0
        self._offset = 0.0
        self._resume: float | None = None

    def resume(self, at: float | None = None) -> None:
        """Begin a new timeline, `at` a given time or one frame after the last."""
        self._resume = self._next() if at is None else at

    def time(self, stamp: float | None) -> float:
        if stamp is None:
            stamp = self._next() - self._offset
        elif self._resume is None and self._breaks_timeline(stamp):
            self.resume()
        if self._resume is not None:
            self._offset, self._resume = self._resume - stamp, None
        time = stamp + self._offset
        if self._last is not None:
            # A repeat moves only its own frame, so that later ones keep the times of their stamps.
            self._repeats = self._repeats + 1 if stamp == self._stamp else 0
            step = self.period if self._repeats > self._REPEATS else self._TICK
            time = max(time, self._last + step)
        self._stamp, self._last = stamp, time
        return time

    def _breaks_timeline(self, stamp: float) -> bool:
        back = self._stamp - stamp
        return self._last is not None and back > self._REORDER * self.period

    def _next(self) -> float:
        return 0.0 if self._last is None else self._last + self.period
