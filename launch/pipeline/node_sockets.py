"""A node's place in the ring: its two sockets, and its end of the control channel."""

import os
import secrets
import time
from contextlib import ExitStack
from typing import Any

import zmq

from foveate.pipeline.control_channel import Beat, ControlChannel, Notice, Order
from foveate.pipeline.table import Plan
from foveate.stream.arena import Arena
from foveate.stream.codec import MessageError
from foveate.stream.envelope import STAGES, Envelope, SourceState, Stamp
from foveate.stream.health import State
from foveate.stream.sockets import LINGER_MS, Socket, Sockets, connect, receive, send

TICK = 0.25  # seconds: the longest sleep of a node's loop, and the time between its signs of life
_SENDING = {
    zmq.LINGER: LINGER_MS,
    zmq.IMMEDIATE: 1,  # hold nothing for an absent node: it would be stale on arrival
    zmq.SNDBUF: 2**22,  # over TCP, a frame in few system calls
    zmq.TCP_MAXRT: 5000,  # ms without acknowledgement before connecting afresh
}


class Pulse:
    """Tells the supervisor that a node's loop is turning, or why it may be slow to."""

    def __init__(self, channel: ControlChannel) -> None:
        self._channel = channel
        self._compiling = 0
        self._due = 0.0
        self._send("starting")

    def beat(self, source: SourceState | None = None) -> None:
        now = time.monotonic()
        if now >= self._due:
            self._due = now + 0.9 * TICK  # so that a loop which sleeps a whole tick misses none
            self._send("compiling" if self._compiling else "running", source)

    def compile_started(self) -> None:
        self._compiling += 1
        self._send("compiling")

    def compile_finished(self) -> None:
        self._compiling -= 1

    def _send(self, state: State, source: SourceState | None = None) -> None:
        self._channel.send(Beat(os.getpid(), state, source))


def open_ring(sockets: Sockets, name: str, plan: Plan) -> tuple[Socket, Socket]:
    """The socket on which a node listens, and the one to the next node."""
    following = STAGES[(STAGES.index(name) + 1) % len(STAGES)]
    own, onward = (getattr(plan.settings.network, stage) for stage in (name, following))
    inbound = sockets.listen(zmq.PULL, own)
    return inbound, connect(sockets.open(zmq.PUSH, onward, _SENDING), onward)


class NodeSockets(ExitStack):
    def __init__(
        self, name: str, takes: type, plan: Plan, channel: ControlChannel, pulse: Pulse
    ) -> None:
        super().__init__()
        self.life = secrets.randbits(32)
        self.channel = channel
        self.pulse = pulse
        self.orders: list[Order] = []
        self._name = name
        self._kind: Any = Envelope[takes]  # type: ignore[valid-type]
        self.pool = self.enter_context(Sockets(plan.settings.network.keys))
        self._inbound, self._outbound = open_ring(self.pool, name, plan)
        self._arena = None if plan.arena is None else Arena(plan.arena, name)
        self._poller = zmq.Poller()
        self._poller.register(self._inbound, zmq.POLLIN)
        self._poller.register(channel.fileno(), zmq.POLLIN)

    def take(self, timeout: float = TICK) -> Envelope[Any] | None:
        """Sleep until an envelope or an order comes. Raises `ChannelClosed` at the end."""
        ready = dict(self._poller.poll(round(1000 * timeout)))
        if self.channel.fileno() in ready:
            self.orders.append(self.channel.receive(Order))
        if self._inbound not in ready:
            return None
        try:
            shared = self._arena.bytes if self._arena else b""
            envelope: Envelope[Any] = receive(self._inbound, self._kind, shared)
            if len(envelope.stamps) != (STAGES.index(self._name) or len(STAGES)):
                raise MessageError("A message has not come through each node in turn.")
        except MessageError as error:
            self.report(f"{error} The {self._name} node ignores it.")
            return None
        return envelope

    def stamp(self, envelope: Envelope[Any], busy: float = 0.0) -> None:
        envelope.stamps.append(Stamp(self.life, time.monotonic(), busy))

    def pass_on(self, envelope: Envelope[Any]) -> None:
        """If the next node is absent the envelope is lost, which capture's probes will show."""
        # The early part of a late envelope's frame is still using the slot.
        arena, position = None if envelope.late else self._arena, envelope.position
        send(self._outbound, envelope, arena.sharing(position.sent) if arena and position else None)

    def report(self, text: str) -> None:
        self.channel.send(Notice(text))
