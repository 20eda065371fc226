"""Results on their way from the supervisor's thread to their reader."""

import threading
from operator import attrgetter

from foveate.stream.backlog import Backlog
from foveate.stream.messages import Recognized


class Inbox:
    """A thread-safe queue that can be paused, stepped and closed."""

    def __init__(self) -> None:
        self._backlog: Backlog[Recognized] = Backlog(attrgetter("result"))
        self._changed = threading.Condition()
        self._steps: int | None = None  # while paused, the results that may still be read
        self._closed = False
        self._error: BaseException | None = None

    @property
    def paused(self) -> bool:
        return self._steps is not None

    @property
    def dropped(self) -> int:
        return self._backlog.dropped

    def allow(self, steps: int | None) -> None:
        """Pause after this many more results, or with None never."""
        with self._changed:
            self._steps = None if steps is None else steps and (self._steps or 0) + steps
            self._changed.notify_all()

    def put(self, recognized: Recognized) -> None:
        with self._changed:
            self._backlog.put(recognized)
            self._changed.notify_all()

    def close(self, error: BaseException | None) -> None:
        """What waits can still be read, and then the error is raised."""
        with self._changed:
            self._closed, self._error = True, error
            if error:
                self._steps = None
            self._changed.notify_all()

    def take(self, timeout: float) -> Recognized | None:
        """None if nothing came in time. Raises `EOFError` after the last result of a good run."""
        with self._changed:
            if not self._changed.wait_for(self._readable, timeout):
                return None
            if not self._backlog:
                raise self._error or EOFError
            if self._steps:
                self._steps -= 1
            return self._backlog.take()

    def _readable(self) -> bool:
        return self._steps != 0 if self._backlog else self._closed
