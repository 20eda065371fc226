"""Live results that wait for a slow reader."""

from collections import deque
from collections.abc import Callable

from foveate.stream.results import Result

DEPTH = 8  # results that may wait: more ride out a longer hiccup, fewer keep the delay short
_MAX_EVENTS = 10_000


class Backlog[Item]:
    """A queue in which the oldest live result gives way, and hands its events to the next."""

    def __init__(self, result_of: Callable[[Item], Result]) -> None:
        self.dropped = 0
        self._result_of = result_of
        self._items: deque[Item] = deque()

    def __len__(self) -> int:
        return len(self._items)

    def put(self, item: Item) -> None:
        self._items.append(item)
        if len(self._items) > DEPTH and self._result_of(item).dropped is not None:
            oldest = self._result_of(self._items.popleft())
            heir = self._result_of(self._items[0])
            heir.events = (oldest.events + heir.events)[-_MAX_EVENTS:]
            self.dropped += 1

    def take(self) -> Item:
        item = self._items.popleft()
        result = self._result_of(item)
        if result.dropped is not None:
            result.dropped += self.dropped
        return item
