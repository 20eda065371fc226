"""ZeroMQ sockets that are bounded, never hang an exit, and leave this machine only encrypted."""

import ipaddress
import socket as system
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import zmq
lazy from zmq.auth.thread import ThreadAuthenticator

from foveate.stream.arena import Share
from foveate.stream.codec import MAX_MESSAGE_BYTES, decode, encode
from foveate.stream.errors import InputError
from foveate.stream.keys import Role, key_pair, public_key

type Socket = zmq.Socket[bytes]
type Options = Mapping[zmq.SocketOption, int]

LINGER_MS = 500  # how long a closing socket may go on sending
_LENT_FROM = 2**21  # bytes; a smaller part is quicker to copy than to keep track of
_OPTIONS = {
    zmq.LINGER: 0,
    zmq.MAXMSGSIZE: MAX_MESSAGE_BYTES,
    zmq.SNDHWM: 100,
    zmq.RCVHWM: 100,
    zmq.RECONNECT_IVL: 25,
    zmq.RECONNECT_IVL_MAX: 200,
    # A peer that lost its power or its cable says no goodbye.
    zmq.CONNECT_TIMEOUT: 2000,
    zmq.TCP_KEEPALIVE: 1,
    zmq.TCP_KEEPALIVE_IDLE: 2,
    zmq.TCP_KEEPALIVE_INTVL: 1,
    zmq.TCP_KEEPALIVE_CNT: 3,
}


class Sockets(ExitStack):
    """Makes sockets, and closes them together. With keys, all that goes over TCP is encrypted."""

    def __init__(self, keys: Path | str | None = None) -> None:
        super().__init__()
        self._keys = None if keys is None else Path(keys)
        self._context: zmq.Context[Socket] = zmq.Context()
        self.callback(self._context.term)

    def listen(
        self, kind: int, endpoint: str, options: Options | None = None, admit: Role = "node"
    ) -> Socket:
        """Bind a socket. Only one of a `Sockets` can listen with keys."""
        keys = self._keys_for(endpoint)
        if keys:
            self._admit_only(public_key(keys, admit))
        socket = self._socket(kind, endpoint, options)
        if keys:
            socket.curve_publickey, socket.curve_secretkey = key_pair(keys, "node")
            socket.curve_server = True
        file = socket_file(endpoint)
        if file:
            _refuse_to_replace(file)
        try:
            socket.bind(endpoint)
        except zmq.ZMQError as error:
            raise InputError(
                f"Cannot listen on {endpoint}: {zmq.strerror(error.errno or 0)}."
            ) from None
        if file:
            self.callback(file.unlink, missing_ok=True)
        return socket

    def open(
        self, kind: int, endpoint: str, options: Options | None = None, role: Role = "node"
    ) -> Socket:
        """A socket that is ready for `connect`."""
        keys = self._keys_for(endpoint)
        socket = self._socket(kind, endpoint, options)
        if keys:
            socket.curve_publickey, socket.curve_secretkey = key_pair(keys, role)
            socket.curve_serverkey = public_key(keys, "node")
        return socket

    def watch(self, socket: Socket, events: int) -> Socket:
        """A socket on which these events of another arrive. A full one would block that other."""
        address = f"inproc://events-{id(socket)}"
        socket.monitor(address, events)
        watcher = self._socket(zmq.PAIR, address, {zmq.RCVHWM: 0})
        self.callback(socket.monitor, None, 0)
        return connect(watcher, address)

    def _socket(self, kind: int, endpoint: str, options: Options | None) -> Socket:
        socket = self.enter_context(self._context.socket(kind))
        socket.copy_threshold = _LENT_FROM
        for option, value in {**_OPTIONS, zmq.IPV6: "[" in endpoint, **(options or {})}.items():
            if option != zmq.SNDBUF or not endpoint.startswith("ipc://"):  # only TCP heeds it
                socket.set(option, value)
        return socket

    def _keys_for(self, endpoint: str) -> Path | None:
        if endpoint.startswith("ipc://"):
            return None
        if not _is_loopback(_host(endpoint)) and self._keys is None:
            raise InputError(
                f"{endpoint} reaches beyond this machine, which needs keys: "
                "make them with `foveate keys FOLDER`, and give that folder as the keys."
            )
        return self._keys

    def _admit_only(self, public: bytes) -> None:

        guard = ThreadAuthenticator(self._context)
        guard.start()
        self.callback(guard.stop)
        guard.certs["*"] = {public: True}


def connect(socket: Socket, endpoint: str) -> Socket:
    try:
        socket.connect(endpoint)
    except zmq.ZMQError as error:
        raise InputError(
            f"Cannot connect to {endpoint}: {zmq.strerror(error.errno or 0)}."
        ) from None
    return socket


def speaks_zeromq(endpoint: str) -> bool:
    """Whether a ZeroMQ socket answers at a TCP endpoint, and not just a tunnel to nowhere."""
    parts = urlsplit(endpoint)
    if parts.scheme != "tcp" or parts.port is None:
        return False
    try:
        with system.create_connection((parts.hostname, parts.port), timeout=1) as knock:
            return knock.recv(1) == b"\xff"  # the start of its greeting
    except OSError:
        return False


def send(socket: Socket, message: object, share: Share | None = None) -> bool:
    """Never waits: False if the peer is absent or full. Its arrays must not change afterwards."""
    try:
        socket.send_multipart(encode(message, share), zmq.NOBLOCK, copy=False)
    except zmq.Again:
        return False
    return True


def receive[Message](socket: Socket, kind: type[Message], arena: Any = b"") -> Message:
    return decode(socket.recv_multipart(copy=False), kind, arena)


def socket_file(endpoint: str | None) -> Path | None:
    """The file that listening on this endpoint makes, if any."""
    if endpoint and endpoint.startswith("ipc://") and not endpoint.startswith("ipc://@"):
        return Path(endpoint.removeprefix("ipc://"))
    return None


def _refuse_to_replace(file: Path) -> None:
    """ZeroMQ would silently delete whatever is at the path."""
    if not file.exists():
        return
    if not file.is_socket():
        raise InputError(f"Cannot listen on {file}: a file of that name exists.")
    with system.socket(system.AF_UNIX) as knock:
        if knock.connect_ex(str(file)) == 0:
            raise InputError(f"Cannot listen on {file}: another program listens there.")


def _host(endpoint: str) -> str:
    try:
        parts = urlsplit(endpoint)
        if parts.scheme == "tcp" and parts.hostname and parts.port and ";" not in endpoint:
            return parts.hostname
    except ValueError:
        pass
    raise InputError(f"{endpoint} is not an endpoint such as tcp://127.0.0.1:5555 or ipc://FILE.")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
