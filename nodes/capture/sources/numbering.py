"""Numbers and times that go on from where an earlier capture stopped."""

from foveate.stream.envelope import Position
from foveate.stream.messages import Frame

_GAP = 0.1  # seconds put between an earlier capture's last frame and this one's first


class Numbering:
    def __init__(self, after: Position | None = None) -> None:
        self._after = after
        self._numbers, self._seconds, self._drops = 0, 0.0, 0  # added to each frame's own

    def apply(self, frame: Frame) -> None:
        if self._after:
            if frame.number <= self._after.number or frame.time <= self._after.time:
                self._numbers = self._after.number + 1 - frame.number
                self._seconds = self._after.time + _GAP - frame.time
            self._drops, self._after = self._after.dropped, None
        if self._seconds:
            frame.time = round(frame.time + self._seconds, 3)
        frame.number += self._numbers
        frame.dropped += self._drops
