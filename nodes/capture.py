"""The first stage: a source's frames, numbered on from where an earlier capture stopped."""

from foveate.nodes.sources.source import Source
from foveate.stream.messages import Frame
from foveate.stream.parcels import Position, SourceState

_RESUME_GAP = 0.1  # seconds put between an earlier capture's last frame and this one's first


class CaptureStage:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._after: Position | None = None
        self._shift = Position(0, 0.0, 0, 0)

    @property
    def state(self) -> SourceState:
        source = self._source
        return SourceState(source.live, source.total, source.mode, source.trouble)

    def resume_after(self, position: Position | None) -> None:
        """Keep numbers and times rising for stages that have already seen this position."""
        self._after = position

    def step(self, timeout: float) -> Frame | None:
        """The next frame, or None if there is none yet. Raises `EOFError` at the end."""
        frame = self._source.read(timeout)
        if frame is None:
            return None
        if self._after:
            self._shift = Position(
                number=max(0, self._after.number + 1 - frame.number),
                time=max(0.0, self._after.time + _RESUME_GAP - frame.time),
                dropped=self._after.dropped,
                sent=0,
            )
            self._after = None
        frame.number += self._shift.number
        frame.time += self._shift.time
        frame.dropped += self._shift.dropped
        return frame
