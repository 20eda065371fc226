"""The one loop that puts any later stage on sockets."""

import time
from collections import deque
from typing import Any

import zmq
from msgspec.structs import replace

from foveate.pipeline.node_sockets import NodeSockets
from foveate.stream.envelope import Envelope, Position
from foveate.stream.messages import Controls, Feedback
from foveate.stream.sockets import connect, send


def relay(sockets: NodeSockets, stage: Any, outlet: Outlet) -> None:
    """Besides its `step`, a stage may `send_ahead` part of a live frame, or `finish` one."""
    latest: Position | None = None
    unreported = 0.0  # seconds spent on a late part, which count for the next frame
    sockets.pulse.beat()
    while True:
        envelope = sockets.take()
        sockets.pulse.beat(envelope.source if envelope else None)
        if envelope:
            start = time.monotonic()
            if envelope.body is not None and _follows(envelope, latest):
                step, latest = stage.finish if envelope.late else stage.step, envelope.position
                if envelope.source.live and (early := _ahead(stage, envelope)):
                    sockets.stamp(early, unreported)
                    outlet.put(early)
                    envelope.late = True
                envelope.body = step(envelope.body)
            else:
                envelope.body, envelope.position = None, _later(envelope.position, latest)
            busy = time.monotonic() - start
            sockets.stamp(envelope, busy + unreported)
            if envelope.body is not None:
                unreported = busy if envelope.late else 0.0
            outlet.put(envelope)
        outlet.flush()


def _ahead(stage: Any, envelope: Envelope[Any]) -> Envelope[Any] | None:
    body = stage.send_ahead(envelope.body) if hasattr(stage, "send_ahead") else None
    return body and replace(envelope, body=body, stamps=[*envelope.stamps])


def _follows(envelope: Envelope[Any], latest: Position | None) -> bool:
    """A live frame must be newer than the last, and a replay's must be the very next."""
    if envelope.position is None:
        return False
    if envelope.late:
        return envelope.position == latest
    if envelope.source.live:
        return latest is None or envelope.position.number > latest.number
    return envelope.position.sent == (latest.sent + 1 if latest else 0)


def _later(one: Position | None, other: Position | None) -> Position | None:
    return max(filter(None, (one, other)), key=lambda position: position.number, default=None)


class Outlet:
    """Hands envelopes to the next node."""

    def __init__(self, sockets: NodeSockets) -> None:
        self._sockets = sockets

    def put(self, envelope: Envelope[Any]) -> None:
        self._sockets.pass_on(envelope)
        if envelope.ending:
            self._sockets.channel.send(envelope.ending)

    def flush(self) -> None:
        """Nothing is held back."""


class LastOutlet(Outlet):
    """Hands results to the supervisor, and feedback to capture.

    A replay's feedback waits for a permit, given when a result is read. So the ring runs only a
    few frames ahead of its reader, and a change of controls always reaches the same frame.
    """

    def __init__(self, sockets: NodeSockets, endpoint: str) -> None:
        super().__init__(sockets)
        self._results = connect(sockets.pool.open(zmq.PUSH, endpoint), endpoint)
        self._controls: Controls | None = None
        self._permits: deque[Controls] = deque()
        self._held: deque[Envelope[Feedback]] = deque()

    def put(self, envelope: Envelope[Any]) -> None:
        if isinstance(envelope.body, Feedback):  # a late part, whose result was sent earlier
            self._answer(envelope, envelope.body)
            return
        if recognized := envelope.body:
            picture = recognized.picture
            envelope.body = replace(
                recognized,
                feedback=None,
                header=envelope.header,
                picture=None if picture is None else picture.copy(),  # capture may reuse its slot
            )
        if not recognized or recognized.feedback:
            self._answer(envelope, recognized and recognized.feedback)
        send(self._results, envelope)

    def _answer(self, envelope: Envelope[Any], feedback: Feedback | None) -> None:
        answer = replace(envelope, body=feedback, controls=self._controls)
        if feedback and not envelope.source.live:
            self._held.append(answer)
            self.flush()
        elif envelope.ending or (self._controls and not self._held):
            self._sockets.pass_on(answer)

    def flush(self) -> None:
        for order in self._sockets.orders:
            self._controls = order.controls
            self._permits.extend([order.controls] * order.permits)
        self._sockets.orders.clear()
        while self._held and self._permits:
            self._sockets.pass_on(replace(self._held.popleft(), controls=self._permits.popleft()))
