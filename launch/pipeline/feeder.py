"""Capture's loop, in which the ring begins and ends."""

import itertools
import time
from typing import Any

from foveate.nodes.capture import CaptureStage
from foveate.nodes.settings.video import FEEDBACK_LAG
from foveate.pipeline.station import TICK, Station
from foveate.stream.credit import Credit
from foveate.stream.errors import FoveateError
from foveate.stream.messages import Controls, Feedback, Frame
from foveate.stream.parcels import Ending, Parcel, Position

_EAGER = 0.03  # seconds between probes until the first comes back, and while a step may come
_SILENCE = 5.0  # seconds
_SILENT = "Waiting for the other nodes. Do all three run, with the same endpoints and keys?"


class Feeder:
    def __init__(self, station: Station, stage: CaptureStage, *, alone: bool) -> None:
        self._alone = alone
        self._heard = time.monotonic()
        self._complained = False
        self._station = station
        self._stage = stage
        self._sequence = itertools.count()
        self._sent = 0
        self._probe_due = 0.0
        self._interval = _EAGER
        self._steps: int | None = None

    def run(self) -> None:
        credit = self._shake_hands()
        try:
            self._feed(credit)
            ending = Ending()
        except FoveateError as error:
            ending = Ending(str(error), error.status)
        self._finish(ending)
        while True:
            self._station.pulse.beat()
            self._station.take()

    def _shake_hands(self) -> Credit | None:
        """Wait for a probe to come back. None if a replay would join nodes that are under way."""
        while not (probe := self._turn(_EAGER)):
            pass
        if probe.position and not self._stage.state.live:
            return None
        self._stage.resume_after(probe.position)
        self._interval = TICK
        return Credit(FEEDBACK_LAG, probe.controls or Controls())

    def _feed(self, credit: Credit | None) -> None:
        if credit is None:
            raise FoveateError("The other nodes have seen part of another stream: restart them.")
        try:
            while True:
                self._settle(credit, self._turn(0 if credit.available else TICK))
                if credit.available:
                    self._send_frame(credit)
        except EOFError:
            while credit.in_flight:
                self._settle(credit, self._turn(TICK))

    def _finish(self, ending: Ending) -> None:
        """Send the ending round until it comes back. It follows every frame in flight."""
        self._probe_due = 0.0
        while not ((parcel := self._turn(TICK, ending=ending)) and parcel.ending):
            pass
        self._station.lifeline.send(ending)

    def _turn(self, timeout: float, ending: Ending | None = None) -> Parcel[Feedback] | None:
        """Send what is due, and take a parcel that has come back."""
        self._station.pulse.beat(self._stage.state)
        if time.monotonic() >= self._probe_due:
            self._probe_due = time.monotonic() + self._interval
            self._dispatch(Parcel(next(self._sequence), [], self._stage.state, ending=ending))
        parcel = self._station.take(timeout)
        if parcel and parcel.stamps[0].life != self._station.life:
            parcel = None  # an earlier capture sent it
        if self._alone:
            self._mind_silence(heard=parcel is not None)
        return parcel

    def _mind_silence(self, *, heard: bool) -> None:
        """No supervisor can see a fault between machines, so report it from here."""
        if heard:
            self._heard = time.monotonic()
        silent = time.monotonic() - self._heard > _SILENCE
        if silent != self._complained:
            self._complained = silent
            self._station.report(_SILENT if silent else "The other nodes answer.")

    def _settle(self, credit: Credit, parcel: Parcel[Feedback] | None) -> None:
        """Take up this parcel, and all that wait behind it."""
        while parcel:
            controls = parcel.controls or Controls()
            if controls.steps != self._steps:
                self._steps = controls.steps
                self._interval = TICK if controls.steps is None else _EAGER
                self._stage.hold(controls.steps)
            lost = credit.settle(parcel.sequence, parcel.body, controls)
            if lost and not self._stage.state.live:
                raise FoveateError("A node or a link broke, so this replay cannot stay exact.")
            parcel = self._turn(0)

    def _send_frame(self, credit: Credit) -> None:
        start = time.monotonic()
        frame = self._stage.step(self._interval)
        if frame is None:
            return
        parcel: Parcel[Frame] = Parcel(next(self._sequence), [], self._stage.state, frame)
        frame.feedback, frame.controls = credit.spend(parcel.sequence)
        self._stage.prepare(frame)
        parcel.position = Position(frame.number, frame.time, frame.dropped, self._sent)
        parcel.captured = frame.captured
        self._sent += 1
        self._dispatch(parcel, time.monotonic() - (frame.captured or start))

    def _dispatch(self, parcel: Parcel[Any], busy: float = 0.0) -> None:
        self._station.stamp(parcel, busy)
        self._station.pass_on(parcel)
