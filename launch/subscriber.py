"""Results of a run elsewhere."""

import time
import weakref
from os import PathLike
from pathlib import Path
from typing import Self

import zmq
from msgspec import Struct
from zmq.utils.monitor import recv_monitor_message

from foveate.stream.backlog import Backlog
from foveate.stream.closing import Closing
from foveate.stream.codec import MAX_HEADER_BYTES, decode
from foveate.stream.errors import FoveateError, InputError
from foveate.stream.health import Health
from foveate.stream.publisher import END, HEALTH, RESULT
from foveate.stream.results import Result
from foveate.stream.sockets import Sockets, connect, speaks_zeromq

_OPTIONS = {zmq.RCVHWM: 10_000, zmq.MAXMSGSIZE: MAX_HEADER_BYTES}
_REFUSED = zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
# A run with other keys closes the connection without a reason. So does a run that is ending, but
# only once, so several hang-ups in a row mean that the keys are wrong.
_HUNG_UP = zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
_MOST_HANG_UPS = 3


class _End(Struct):
    error: str | None


def subscribe(
    endpoint: str, *, keys: str | PathLike[str] | None = None, timeout: float | None = None
) -> Subscription:
    """Iterate the results that `--publish` sends, until that run ends.

    `keys` is the folder with `subscriber.secret` and `node.public`. After `timeout` seconds without
    a result `TimeoutError` is raised, and the iteration can go on.
    """
    return Subscription(endpoint, None if keys is None else Path(keys), timeout)


class Subscription(Closing):
    def __init__(self, endpoint: str, keys: Path | None, timeout: float | None) -> None:
        self.health: Health | None = None  # the latest that was published
        self._endpoint = endpoint
        self._timeout = timeout
        self._backlog: Backlog[Result] = Backlog(lambda result: result)
        self._end: _End | None = None
        self._live = False
        self._previous: int | None = None
        self._unsent = 0
        self._hang_ups = 0
        self._sockets = Sockets(keys)
        self._finalize = weakref.finalize(self, self._sockets.close)
        self._socket = self._sockets.open(zmq.SUB, endpoint, _OPTIONS, role="subscriber")
        events = _REFUSED | _HUNG_UP | zmq.EVENT_HANDSHAKE_SUCCEEDED
        self._monitor = self._sockets.watch(self._socket, events)
        self._socket.subscribe(b"")
        connect(self._socket, endpoint)

    @property
    def missed(self) -> int:
        """Results that this subscriber was too slow for."""
        return self._unsent + self._backlog.dropped

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Result:
        deadline = None if self._timeout is None else time.monotonic() + self._timeout
        while self._finalize.alive and not (self._backlog or self._end):
            self._wait(deadline)
            self._read()
        # For a live run, read all that waits, so that the backlog drops the oldest results.
        # A replay's results stay queued in the socket.
        while self._finalize.alive and self._live and self._read():
            pass
        if self._backlog:
            return self._backlog.take()
        self.close()
        if self._end and self._end.error:
            raise FoveateError(f"The run at {self._endpoint} failed. {self._end.error}")
        raise StopIteration

    def close(self) -> None:
        self._finalize()

    def _wait(self, deadline: float | None) -> None:
        timeout = None if deadline is None else max(0.0, deadline - time.monotonic())
        ready, _, _ = zmq.select([self._socket, self._monitor], [], [], timeout)
        if self._monitor in ready and self._is_refused():
            self.close()
            raise InputError(f"{self._endpoint} refuses us: its keys and these differ.")
        if not ready:
            raise TimeoutError(f"No result came from {self._endpoint} in {self._timeout} s.")

    def _is_refused(self) -> bool:
        """Only the latest handshake counts, as earlier ones may have met another run."""
        event = 0
        while self._monitor.poll(0):
            event = recv_monitor_message(self._monitor)["event"]
        hung_up = event == _HUNG_UP and speaks_zeromq(self._endpoint)
        self._hang_ups = self._hang_ups + 1 if hung_up else 0
        return bool(event & _REFUSED) or self._hang_ups >= _MOST_HANG_UPS

    def _read(self) -> bool:
        """Take up one message, if there is one. Topics of a later release are passed over."""
        if self._end or not self._socket.poll(0):
            return False
        topic, *parts = self._socket.recv_multipart()
        if topic == RESULT:
            self._accept(decode(parts, Result))
        elif topic == HEALTH:
            self.health = decode(parts, Health)
        elif topic == END:
            self._end = decode(parts, _End)
        return True

    def _accept(self, result: Result) -> None:
        self._live = result.dropped is not None
        delivered = result.frame - (result.dropped or 0)
        if self._previous is not None:
            self._unsent += max(0, delivered - self._previous - 1)
        self._previous = delivered
        self._backlog.put(result)
