"""The recordings under some paths, and the pieces in which they are searched."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from msgspec import Struct

from foveate.nodes.capture.sources.opening import describe, is_bag

PERIOD = 0.25  # seconds between the frames that are sampled
# Longer pieces waste less on starting, and shorter ones keep more workers busy. Their length
# must not depend on the workers, or the answers would.
_PIECE_SECONDS = (30.0, 120.0)
_PIECES = 8  # that a recording is cut into, within those bounds
_MOST_PIECES = 10_000  # a damaged header may claim years
_VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".flv", ".wmv", ".asf", ".ogv"}
    | {".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".vob", ".mxf", ".nut", ".dav", ".y4m"}
    | {".h264", ".264", ".h265", ".265", ".hevc", ".mjpg", ".mjpeg", ".ivf"}
)


class Recording(Struct, frozen=True):
    path: str  # absolute
    name: str  # as the user wrote it
    edition: tuple[int, int] = (0, 0)  # its bytes and when they last changed
    seconds: float = 0.0
    seekable: bool = False  # its clock runs steadily, so that reading may begin anywhere


class Piece(Struct, frozen=True):
    recording: Recording
    start: float  # seconds after the first frame
    end: float  # infinite for the last, as a stated length may be wrong

    @property
    def seconds(self) -> float:
        return min(self.end, self.recording.seconds) - self.start


def slot_of(seconds: float) -> int:
    """The period that a time falls in. The first frame of each is its sample."""
    return math.floor(round(seconds / PERIOD, 6))


def pieces_of(recording: Recording) -> list[Piece]:
    seconds = min(max(recording.seconds / _PIECES, _PIECE_SECONDS[0]), _PIECE_SECONDS[1])
    count = min(math.ceil(recording.seconds / seconds), _MOST_PIECES) if recording.seekable else 1
    cuts = [PERIOD * round(recording.seconds * n / count / PERIOD) for n in range(1, count)]
    return [Piece(recording, *span) for span in pairwise([0.0, *cuts, math.inf])]


def find_recordings(paths: Iterable[Path], fail: Callable[[str, str], None]) -> Iterator[Recording]:
    """Each recording once, even if linked twice. `fail` gets each unusable path, and why."""
    seen: set[str] = set()

    def walk(path: Path) -> Iterator[Recording]:
        try:
            path.stat()
            if path.is_file() or ((path / "metadata.yaml").is_file() and is_bag(path)):
                yield Recording(str(path.absolute()), str(path), _edition(path))
            elif not path.is_dir():
                fail(str(path), f"{path} is neither a file nor a folder.")
            elif (real := os.path.realpath(path)) not in seen:
                seen.add(real)
                for inner in filter(_may_hold_video, sorted(path.iterdir())):
                    yield from walk(inner)
        except OSError as error:
            fail(str(path), f"Cannot read {describe(path)}: {error.strerror}.")

    for given in paths:
        found = os.path.realpath(given) in seen or not given.is_dir()
        for recording in walk(given):
            found = True
            if (real := os.path.realpath(recording.path)) not in seen:
                seen.add(real)
                yield recording
        if not found:
            fail(str(given), f"There are no videos or bags in {given}.")


def _may_hold_video(path: Path) -> bool:
    wanted = path.is_dir() or path.suffix.lower() in _VIDEO_SUFFIXES or is_bag(path)
    return wanted and not path.name.startswith(".")


def _edition(path: Path) -> tuple[int, int]:
    files = [file.stat() for file in (path.iterdir() if path.is_dir() else [path])]
    return sum(file.st_size for file in files), max(file.st_mtime_ns for file in files)
