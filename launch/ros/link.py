"""Foveate's end of the two sockets to the bridge. `bridge.py` describes what they carry."""

import shutil
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import zmq
from msgspec import Struct

from foveate.nodes.ros import message_types, serialized
from foveate.stream.closing import Closing
from foveate.stream.errors import InputError
from foveate.stream.sockets import Sockets

_BACKLOG = 16  # messages that may wait in the socket; more would only add latency


class Graph(Struct):
    """What the bridge sees of ROS."""

    node: str = ""  # its full name
    now: int = 0  # nanoseconds on ROS's clock
    inputs: dict[str, tuple[str, str | None]] = {}  # each role's topic, and the type published
    images: list[str] = []  # every image topic, while an input has no publisher
    wanted: list[str] = []  # our topics that have a subscriber


class Packet(NamedTuple):
    """One message from the bridge."""

    kind: str
    number: int
    body: memoryview

    def message(self, kind: str) -> Any:
        try:
            return message_types().deserialize_cdr(self.body, kind)
        except Exception:  # rosbags lets struct's errors and its own assertions through
            raise InputError(f"A message is not a valid {kind}.") from None


class Link(Closing):
    """Without a folder, it makes a private one. Any thread may send, and one may receive."""

    def __init__(self, folder: Path | None) -> None:
        self._sockets = sockets = Sockets()
        self._sending = threading.Lock()
        try:
            if folder is None:
                # Not TMPDIR, as a socket's whole path may have only 107 bytes.
                folder = Path(tempfile.mkdtemp(prefix="foveate-ros-", dir="/tmp"))
                sockets.callback(shutil.rmtree, folder, ignore_errors=True)
            folder.mkdir(0o700, parents=True, exist_ok=True)
            self.folder = folder.absolute()
            self._up = sockets.listen(zmq.PULL, f"ipc://{self.folder}/up", {zmq.RCVHWM: _BACKLOG})
            self._down = sockets.listen(zmq.PUSH, f"ipc://{self.folder}/down")
        except BaseException as error:
            sockets.close()
            if isinstance(error, OSError):
                raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from None
            raise

    def receive(self, timeout: float) -> list[Packet]:
        """Every packet that waits, so that the caller can skip to the newest picture."""
        packets: list[Packet] = []
        while len(packets) < 4 * _BACKLOG and self._up.poll(0 if packets else int(timeout * 1000)):
            kind, number, body = self._up.recv_multipart(copy=False)
            packets.append(Packet(kind.bytes.decode(), int(number.bytes), body.buffer))
        return packets

    def send(self, kind: str, body: bytes | memoryview, number: int = 0) -> None:
        """Never waits: what an absent or slow bridge cannot take is lost."""
        with self._sending, suppress(zmq.Again):
            if not self._down.closed:
                self._down.send_multipart([kind.encode(), b"%d" % number, body], zmq.NOBLOCK)

    def publish(self, topic: str, message: Any) -> None:
        self.send(topic, serialized(message))

    def close(self) -> None:
        with self._sending:
            self._sockets.close()
