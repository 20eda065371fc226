"""Capture's loop, in which the ring begins and ends."""

import itertools
import time
from typing import Any

from foveate.nodes.capture.stage import CaptureStage
from foveate.nodes.settings.video import FEEDBACK_LAG
from foveate.pipeline.node_sockets import TICK, NodeSockets
from foveate.stream.credit import Credit
from foveate.stream.envelope import Ending, Envelope, Position
from foveate.stream.errors import FoveateError
from foveate.stream.messages import Controls, Feedback, Frame

_EAGER = 0.03  # seconds between probes until the first comes back, and while a step may come
_SILENCE = 5.0  # seconds without an answer from the other nodes before the user is told
_SILENT = "Waiting for the other nodes. Do all three run, with the same endpoints and keys?"


class Feeder:
    def __init__(self, sockets: NodeSockets, stage: CaptureStage, *, alone: bool) -> None:
        self._alone = alone
        self._heard = time.monotonic()
        self._complained = False
        self._sockets = sockets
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
            self._sockets.pulse.beat()
            self._sockets.take()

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
        while not ((envelope := self._turn(TICK, ending=ending)) and envelope.ending):
            pass
        self._sockets.channel.send(ending)

    def _turn(self, timeout: float, ending: Ending | None = None) -> Envelope[Feedback] | None:
        """Send what is due, and take an envelope that has come back."""
        self._sockets.pulse.beat(self._stage.state)
        if time.monotonic() >= self._probe_due:
            self._probe_due = time.monotonic() + self._interval
            self._dispatch(Envelope(next(self._sequence), [], self._stage.state, ending=ending))
        envelope = self._sockets.take(timeout)
        if envelope and envelope.stamps[0].life != self._sockets.life:
            envelope = None  # an earlier capture sent it
        if self._alone:
            self._mind_silence(heard=envelope is not None)
        return envelope

    def _mind_silence(self, *, heard: bool) -> None:
        """No supervisor can see a fault between machines, so report it from here."""
        if heard:
            self._heard = time.monotonic()
        silent = time.monotonic() - self._heard > _SILENCE
        if silent != self._complained:
            self._complained = silent
            self._sockets.report(_SILENT if silent else "The other nodes answer.")

    def _settle(self, credit: Credit, envelope: Envelope[Feedback] | None) -> None:
        """Return the credit of this envelope, and of all that are queued behind it."""
        while envelope:
            controls = envelope.controls or Controls()
            if controls.steps != self._steps:
                self._steps = controls.steps
                self._interval = TICK if controls.steps is None else _EAGER
                self._stage.hold(controls.steps)
            lost = credit.settle(envelope.sequence, envelope.body, controls)
            if lost and not self._stage.state.live:
                raise FoveateError("A node or a link broke, so this replay cannot stay exact.")
            envelope = self._turn(0)

    def _send_frame(self, credit: Credit) -> None:
        start = time.monotonic()
        frame = self._stage.step(self._interval)
        if frame is None:
            return
        envelope: Envelope[Frame] = Envelope(next(self._sequence), [], self._stage.state, frame)
        frame.feedback, frame.controls = credit.spend(envelope.sequence)
        self._stage.prepare(frame)
        envelope.position = Position(frame.number, frame.time, frame.dropped, self._sent)
        envelope.captured, envelope.header = frame.captured, frame.header
        self._sent += 1
        if not self._alone:  # a frame tests the ring too, but only probes compare machines' clocks
            self._probe_due = time.monotonic() + self._interval
        self._dispatch(envelope, time.monotonic() - (frame.captured or start))

    def _dispatch(self, envelope: Envelope[Any], busy: float = 0.0) -> None:
        self._sockets.stamp(envelope, busy)
        self._sockets.pass_on(envelope)
