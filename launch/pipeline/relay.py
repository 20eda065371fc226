"""The one loop that puts any later stage on sockets."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

import zmq
from msgspec.structs import replace

from foveate.pipeline.station import Station
from foveate.stream.messages import Controls, Feedback, Recognized
from foveate.stream.parcels import Parcel, Position
from foveate.stream.sockets import connect, send


def relay(station: Station, step: Callable[[Any], Any], outlet: "Outlet") -> None:
    latest: Position | None = None
    station.pulse.beat()
    while True:
        parcel = station.take()
        station.pulse.beat(parcel.source if parcel else None)
        if parcel:
            start = time.monotonic()
            if parcel.body is not None and _follows(parcel, latest):
                parcel.body, latest = step(parcel.body), parcel.position
            else:
                parcel.body, parcel.position = None, _later(parcel.position, latest)
            station.stamp(parcel, time.monotonic() - start)
            outlet.put(parcel)
        outlet.flush()


def _follows(parcel: Parcel[Any], latest: Position | None) -> bool:
    """A live frame must be newer than the last, and a replay's must be the very next."""
    if parcel.position is None:
        return False
    if parcel.source.live:
        return latest is None or parcel.position.number > latest.number
    return parcel.position.sent == (latest.sent + 1 if latest else 0)


def _later(one: Position | None, other: Position | None) -> Position | None:
    return max(filter(None, (one, other)), key=lambda position: position.number, default=None)


class Outlet:
    """Hands parcels to the next node."""

    def __init__(self, station: Station) -> None:
        self._station = station

    def put(self, parcel: Parcel[Any]) -> None:
        self._station.pass_on(parcel)
        if parcel.ending:
            self._station.lifeline.send(parcel.ending)

    def flush(self) -> None:
        """Nothing is held back."""


class LastOutlet(Outlet):
    """Hands results to the supervisor, and feedback to capture.

    A replay's feedback waits for a permit, given when a result is read. So the ring runs only a
    few frames ahead of its reader, and a change of controls always reaches the same frame.
    """

    def __init__(self, station: Station, endpoint: str) -> None:
        super().__init__(station)
        self._results = connect(station.sockets.open(zmq.PUSH, endpoint), endpoint)
        self._controls: Controls | None = None
        self._permits: deque[Controls] = deque()
        self._held: deque[Parcel[Feedback]] = deque()

    def put(self, parcel: Parcel[Any]) -> None:
        recognized: Recognized | None = parcel.body
        answer = replace(parcel, body=recognized and recognized.feedback, controls=self._controls)
        if recognized and not parcel.source.live:
            self._held.append(answer)
            self.flush()
        elif parcel.ending or (self._controls and not self._held):
            self._station.pass_on(answer)
        if recognized:
            parcel.body = replace(recognized, feedback=Feedback())
        send(self._results, parcel)

    def flush(self) -> None:
        for order in self._station.orders:
            self._controls = order.controls
            self._permits.extend([order.controls] * order.permits)
        self._station.orders.clear()
        while self._held and self._permits:
            self._station.pass_on(replace(self._held.popleft(), controls=self._permits.popleft()))
