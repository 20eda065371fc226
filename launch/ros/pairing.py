"""Pairing live pictures with the depth nearest in time, which may come before or after them."""

from collections import deque
from typing import NamedTuple

PATIENCE = 0.3  # seconds that a picture waits for its depth
_KEPT = 30  # depth messages; depth may run this many frames ahead of the pictures


class _Held[Message](NamedTuple):
    message: Message
    stamp: float
    arrived: float


class Pairing[Message]:
    """Stamps are the camera's, and `now` is this computer's clock. Both are seconds."""

    def __init__(self, skew: float) -> None:
        self._skew = skew
        self._pictures: deque[_Held[Message]] = deque()
        self._depths: deque[_Held[Message]] = deque(maxlen=_KEPT)

    def add_picture(self, message: Message, stamp: float, now: float) -> None:
        self._pictures.append(_Held(message, stamp, now))

    def add_depth(self, message: Message, stamp: float, now: float) -> None:
        self._depths.appendleft(_Held(message, stamp, now))

    def take(self, now: float) -> list[tuple[Message, Message | None]]:
        """The pictures that need wait no longer, oldest first, each with its depth, if any."""
        pairs = []
        while self._pictures and self._is_settled(self._pictures[0], now):
            picture = self._pictures.popleft()
            near = [d for d in self._depths if abs(d.stamp - picture.stamp) <= self._skew]
            depth = min(near, key=lambda d: abs(d.stamp - picture.stamp), default=None)
            pairs.append((picture.message, depth.message if depth else None))
        return pairs

    def _is_settled(self, picture: _Held[Message], now: float) -> bool:
        """Whether no better partner can be expected."""
        if not self._depths:
            return True
        last = self._depths[0]
        # The wait also counts from the last depth, so that a stopped topic delays no picture.
        if now - min(picture.arrived, last.arrived + PATIENCE) > PATIENCE:
            return True
        period = last.stamp - self._depths[1].stamp if len(self._depths) > 1 else 0.0
        return picture.stamp - last.stamp <= max(0.0, min(self._skew, period / 2))
