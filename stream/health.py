"""How the pipeline is doing, read from the envelopes that reach the end of the ring."""

import threading
import time
from collections import deque
from statistics import median
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from foveate.stream.envelope import STAGES, Envelope, SourceState
from foveate.stream.messages import Recognized

type State = Literal["starting", "compiling", "running", "restarting", "silent", "stopped"]

WINDOW = 2.0  # seconds over which rates and latencies are taken
_PROBES_KEPT = 200  # more find a quicker one; fewer follow drifting clocks more closely


class StageHealth(Struct):
    name: str
    state: State
    rate: float  # frames a second
    latency_ms: float  # the median time that it spends on a frame
    drops: int  # capture: frames skipped at the source; others: frames lost when it restarted
    restarts: int
    pid: int | None = None


class Health(Struct):
    stages: list[StageHealth]
    rate: float  # results a second
    latency_ms: float | None  # median, from capture to result; live sources only
    dropped: int  # frames without a result, for whatever reason
    mode: str  # the source's size, rate and format, as obtained
    trouble: str | None  # what is wrong with the source
    learning_paused: str | None  # why nothing can be stored just now


class _Sample(NamedTuple):
    arrived: float
    busy: list[float]
    latency_ms: float | None


class HealthMeter:
    """Takes each envelope that ends its round, and completes its result. Thread-safe."""

    def __init__(self, *, one_clock: bool) -> None:
        self._one_clock = one_clock
        self._skews: deque[float] = deque(maxlen=_PROBES_KEPT)
        self.source = SourceState()
        self._lock = threading.Lock()
        self._samples: deque[_Sample] = deque(maxlen=1000)
        self._heard: float | None = None
        self._lives: list[int] = []
        self._restarts = [0] * len(STAGES)
        self._drops = [0] * len(STAGES)
        self._suspect = 0  # the stage whose drops the next lost frames count as
        self._number = -1
        self._skipped = 0
        self._learning_paused: str | None = None

    def observe(self, envelope: Envelope[Recognized]) -> None:
        with self._lock:
            self._heard = now = time.monotonic()
            self.source = envelope.source
            self._count_restarts(envelope)
            if envelope.body is None or envelope.position is None:
                self._skews.append(envelope.stamps[-1].clock - envelope.stamps[0].clock)
                return
            self._count_drops(envelope.position.number, envelope.position.dropped)
            self._learning_paused = envelope.body.learning_paused
            result = envelope.body.result
            if envelope.captured is not None:
                result.latency_ms = round(
                    1000 * (now - envelope.captured - self._skew(envelope)), 1
                )
                result.dropped = sum(self._drops)
            busy = [stamp.busy for stamp in envelope.stamps]
            self._samples.append(_Sample(now, busy, result.latency_ms))

    def _skew(self, envelope: Envelope[Any]) -> float:
        """How far this machine's clock is ahead of capture's, judged by the quickest probe."""
        if self._one_clock:
            return 0.0
        return min(self._skews, default=envelope.stamps[-1].clock - envelope.stamps[0].clock)

    def _count_restarts(self, envelope: Envelope[Any]) -> None:
        lives = [stamp.life for stamp in envelope.stamps]
        for index, (before, life) in enumerate(zip(self._lives, lives, strict=False)):
            if before != life:
                self._restarts[index] += 1
                self._suspect = index
                self._skews.clear()
        self._lives = lives

    def _count_drops(self, number: int, skipped: int) -> None:
        missing = max(0, number - self._number - 1)
        at_source = min(missing, max(0, skipped - self._skipped))
        self._drops[0] += at_source
        self._drops[self._suspect] += missing - at_source
        self._number, self._skipped, self._suspect = number, skipped, 0

    def health(self) -> Health:
        with self._lock:
            now = time.monotonic()
            recent = [sample for sample in self._samples if now - sample.arrived < WINDOW]
            rate = round((len(recent) - 1) / (now - recent[0].arrived), 1) if recent[1:] else 0.0
            latencies = [sample.latency_ms for sample in recent if sample.latency_ms is not None]
            stages = [
                StageHealth(
                    name,
                    self._state(now),
                    rate,
                    round(1000 * median([sample.busy[index] for sample in recent] or [0.0]), 2),
                    self._drops[index],
                    self._restarts[index],
                )
                for index, name in enumerate(STAGES)
            ]
            return Health(
                stages,
                rate,
                round(median(latencies), 1) if latencies else None,
                sum(self._drops),
                self.source.mode,
                self.source.trouble,
                self._learning_paused,
            )

    def _state(self, now: float) -> State:
        if self._heard is None:
            return "starting"
        return "running" if now - self._heard < WINDOW else "silent"
