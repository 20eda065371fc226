"""Results and health on a PUB socket. Each message is a topic, then one msgpack map."""

import threading
from collections.abc import Callable
from contextlib import ExitStack

import zmq

from foveate.stream.codec import encode
from foveate.stream.health import Health
from foveate.stream.messages import Recognized
from foveate.stream.sockets import LINGER_MS, Sockets

RESULT, HEALTH, END = b"result", b"health", b"end"
HEALTH_INTERVAL = 1.0  # seconds
_OPTIONS = {
    zmq.LINGER: LINGER_MS,
    zmq.SNDHWM: 1000,
    zmq.SNDBUF: 2**16,
    zmq.MAXMSGSIZE: 1024,  # a subscriber sends only its handshake and its topics
}


class Publisher(ExitStack):
    """Never waits: what a subscriber has no room for is dropped, for that subscriber alone."""

    def __init__(self, endpoint: str, keys: str | None, health: Callable[[], Health]) -> None:
        super().__init__()
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._health = health
        with ExitStack() as undo:
            sockets = undo.enter_context(Sockets(keys))
            self._socket = sockets.listen(zmq.PUB, endpoint, _OPTIONS, admit="subscriber")
            self.push(undo.pop_all())
        self.push(self._say_goodbye)
        thread = threading.Thread(target=self._publish_health, name="health", daemon=True)
        thread.start()
        self.callback(thread.join)
        self.callback(self._closing.set)

    def write(self, recognized: Recognized) -> None:
        self._send(RESULT, recognized.result)

    def _say_goodbye(self, _: object, error: BaseException | None, __: object) -> None:
        self._send(END, {"error": str(error) if isinstance(error, Exception) else None})

    def _publish_health(self) -> None:
        while not self._closing.wait(HEALTH_INTERVAL):
            self._send(HEALTH, self._health())

    def _send(self, topic: bytes, message: object) -> None:
        with self._lock:
            self._socket.send_multipart([topic, *encode(message)])
