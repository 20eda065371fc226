"""Reading a few frames a second from any part of a bag. Spans are by when it received them."""

from collections import deque
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from foveate.archive.recordings import slot_of
from foveate.nodes.capture.sources.bag import Messages, open_bag
from foveate.nodes.capture.sources.feed import Shot

if TYPE_CHECKING:
    from rosbags.interfaces import Connection
    from rosbags.rosbag2 import Reader

_SKEW = 1.0  # seconds by which a steady camera's clock may differ from the bag's


def measure_bag(path: Path, name: str, topic: str | None) -> tuple[float, bool]:
    """Its seconds, and whether it is seekable."""
    seconds, packed = 0.0, False

    def first_and_last(reader: Reader, connections: list[Connection]) -> Messages:
        nonlocal seconds, packed
        packed = reader.compression_mode == "file"  # every opening unpacks all of it
        first = next(reader.messages(connections))
        yield first
        back = 10**9  # the camera may have stopped long before the bag did
        while not (last := deque(reader.messages(connections, reader.end_time - back), 1)):
            back *= 4
        seconds = (last[0][1] - first[1]) / 10**9
        yield last[0]

    with closing(open_bag(path, name, topic, first_and_last)) as feed:
        first, last = (shot.stamp or 0.0 for shot in feed)
    return seconds, not packed and abs(last - first - seconds) < _SKEW


def read_bag(
    path: Path, name: str, topic: str | None, start: float
) -> Generator[tuple[float, Shot]]:
    """A frame a period from `start` on, each with its seconds after the first frame."""
    offsets: deque[float] = deque()

    def samples(reader: Reader, connections: list[Connection]) -> Messages:
        zero, last = next(reader.messages(connections))[1], -1
        for message in reader.messages(connections, zero + int(start * 10**9)):
            if slot_of(offset := (message[1] - zero) / 10**9) > last:
                last = slot_of(offset)
                offsets.append(offset)
                yield message

    with closing(open_bag(path, name, topic, samples)) as feed:
        for shot in feed:
            yield offsets.popleft(), shot
