"""The first stage: a source's frames, numbered on from where an earlier capture stopped."""

import math
import time

from msgspec.structs import replace

from foveate.nodes.sources.source import Source
from foveate.stream.messages import Controls, Frame
from foveate.stream.parcels import Position, SourceState

_RESUME_GAP = 0.1  # seconds put between an earlier capture's last frame and this one's first
_EARLY = 0.9  # of a showing's period, or a camera's jitter would make it wait a frame more


class CaptureStage:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._after: Position | None = None
        self._numbers, self._seconds, self._drops = 0, 0.0, 0  # added to each frame's own
        self._shown = -math.inf

    @property
    def state(self) -> SourceState:
        source = self._source
        return SourceState(source.live, source.total, source.mode, source.trouble, source.paced)

    def resume_after(self, position: Position | None) -> None:
        """Keep numbers and times rising for stages that have already seen this position."""
        self._after = position

    def hold(self, steps: int | None) -> None:
        self._source.hold(steps)

    def step(self, timeout: float) -> Frame | None:
        """The next frame, or None if there is none yet. Raises `EOFError` at the end."""
        frame = self._source.read(timeout)
        if frame is None:
            return None
        if self._after:
            if frame.number <= self._after.number or frame.time <= self._after.time:
                self._numbers = self._after.number + 1 - frame.number
                self._seconds = self._after.time + _RESUME_GAP - frame.time
            self._drops, self._after = self._after.dropped, None
        if self._seconds:
            frame.time = round(frame.time + self._seconds, 3)
        frame.number += self._numbers
        frame.dropped += self._drops
        return frame

    def ration(self, controls: Controls) -> Controls:
        """The controls for the frame that leaves now, which is shown only if one is due."""
        if controls.showing is None:
            return controls
        now = time.monotonic()
        if now - self._shown < _EARLY * controls.showing.period:
            return replace(controls, showing=None)
        self._shown = now
        return controls
