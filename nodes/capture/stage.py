"""The first stage: a source's frames, made ready for the ring."""

import math
import time

from msgspec.structs import replace

from foveate.kernels.geometry.resizing import halve
from foveate.nodes.capture.sources.numbering import Numbering
from foveate.nodes.capture.sources.source import Source
from foveate.stream.envelope import Position, SourceState
from foveate.stream.messages import Frame

_EARLY = 0.9  # of a showing's period, or a camera's jitter would make it wait a frame more


class CaptureStage:
    def __init__(self, source: Source, finest_pixels: int) -> None:
        self._finest_pixels = finest_pixels
        self._source = source
        self._shown = -math.inf

    @property
    def state(self) -> SourceState:
        source = self._source
        return SourceState(source.live, source.total, source.mode, source.trouble, source.paced)

    def resume_after(self, position: Position | None) -> None:
        """Keep numbers and times rising for stages that have already seen this position."""
        self._source.numbering = Numbering(position)

    def hold(self, steps: int | None) -> None:
        self._source.hold(steps)

    def step(self, timeout: float) -> Frame | None:
        """The next frame, or None if there is none yet. Raises `EOFError` at the end."""
        return self._source.read(timeout)

    def prepare(self, frame: Frame) -> None:
        """Take from a frame that is about to leave all that no stage needs."""
        if showing := frame.controls.showing:
            now = time.monotonic()
            if now - self._shown < _EARLY * showing.period:
                frame.controls = replace(frame.controls, showing=None)
            else:
                self._shown = now
        if not frame.controls.picture:
            frame.size = frame.image.shape[1], frame.image.shape[0]
            frame.image = halve(frame.image, self._finest_pixels)
