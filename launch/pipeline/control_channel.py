"""The private line between the supervisor and one node.

It is a socket pair and not ZeroMQ, because either end must learn at once that the other is gone.
"""

import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from msgspec import Struct

from foveate.stream.codec import decode, encode
from foveate.stream.envelope import Ending, SourceState
from foveate.stream.health import State
from foveate.stream.messages import Controls


class Beat(Struct, tag=True):
    """A sign of life from a node's loop."""

    pid: int
    state: State
    source: SourceState | None = None  # from capture


class Notice(Struct, tag=True):
    text: str


class Failure(Struct, tag=True):
    """The error that a node sends before it exits."""

    cause: str
    status: int | None = None  # of an error meant for users; None for a crash


class Exit(Struct, tag=True):
    """Sent by the fork server in a dead node's name."""

    code: int


type News = Beat | Notice | Ending | Failure | Exit


class Order(Struct):
    """From the supervisor to recognition, which passes the controls on with its feedback."""

    controls: Controls
    permits: int = 0  # how many more frames of a replay may be answered


class ChannelClosed(BaseException):
    """The other end has hung up, or died."""


class ControlChannel:
    def __init__(self, descriptor: int) -> None:
        self._connection: Connection[Any, Any] = Connection(descriptor)
        self._lock = threading.Lock()

    def fileno(self) -> int:
        return self._connection.fileno()

    def send(self, message: Struct) -> None:
        """Thread-safe. A closed line shows on receiving, so it is no error here."""
        with self._lock, suppress(OSError):
            self._connection.send_bytes(encode(message)[0])

    def receive(self, kind: Any) -> Any:
        try:
            return decode([self._connection.recv_bytes()], kind)
        except EOFError, OSError:
            raise ChannelClosed from None

    def close(self) -> None:
        with self._lock:
            self._connection.close()
