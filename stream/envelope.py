"""The envelope in which a frame travels round the ring.

An envelope without a body is a probe. Links keep their order, so a probe that comes back proves
that the ring is whole, and that any frame sent before it which has not come back is lost.
"""

from msgspec import Struct

from foveate.stream.messages import Controls, Header

STAGES = ("capture", "saliency", "features", "recognition")


class Stamp(Struct, array_like=True):
    """What each node adds to an envelope that passes."""

    life: int  # random, and new each time that the node starts
    clock: float  # its machine's monotonic clock
    busy: float = 0.0  # seconds that it spent on this frame


class Position(Struct):
    """How far a stream has come."""

    number: int
    time: float
    dropped: int
    sent: int  # frames that entered the ring before this one


class SourceState(Struct):
    live: bool = False
    total: int | None = None  # frames, where that is known
    mode: str = ""
    trouble: str | None = None
    paced: bool = False  # live, but from a file, so that it can wait


class Ending(Struct, tag=True):
    """The end of a stream, and its cause if that is a fault."""

    error: str | None = None
    status: int = 0


class Envelope[Body](Struct):
    sequence: int  # counts the envelopes of one life of capture
    stamps: list[Stamp]
    source: SourceState
    body: Body | None = None
    position: Position | None = None  # a frame's own; in a probe, the latest that any node saw
    captured: float | None = None  # a live frame's moment, on capture's clock
    controls: Controls | None = None  # on the way back to capture
    ending: Ending | None = None  # in the last probe
    header: Header | None = None  # the frame's
    late: bool = False  # it holds the regions of a frame that was sent ahead without them
