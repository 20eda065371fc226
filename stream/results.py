"""What foveate reports about one frame. Coordinates are pixels of the upright picture."""

from typing import Literal

from msgspec import Struct

type Outcome = Literal["recognized", "learned", "candidate", "unknown", "undecided", "plain"]
type EventType = Literal["learned", "appeared", "lost", "forgotten", "merged"]
type Box = tuple[float, float, float, float]


class Sighting(Struct, omit_defaults=True):
    """One copy of a database object, in view."""

    id: int
    name: str | None
    track: int
    confidence: float
    box: Box
    outline: list[tuple[float, float]]
    bearing: tuple[float, float] | None = None  # degrees right of, and above, the optical axis
    position: tuple[float, float, float] | None = None  # metres right, down and forward
    orientation: tuple[float, float, float, float] | None = None  # a quaternion: x, y, z, w
    extent: tuple[float, float] | None = None  # its width and height, in metres


class Glance(Struct):
    """One fixation, and what came of it."""

    x: float
    y: float
    radius: float
    outcome: Outcome


class Event(Struct, omit_defaults=True):
    type: EventType
    id: int
    track: int | None = None
    into: int | None = None
    name: str | None = None  # for `appeared` and `lost`, where the object has one
    box: Box | None = None  # where it appeared, or was last seen


class Miss(Struct):
    """Why an object was not reported in a photo."""

    id: int
    name: str | None
    reason: str
    box: Box | None  # of the best candidate, if there was one
    confidence: float


class Result(Struct, omit_defaults=True):
    frame: int
    time: float
    size: tuple[int, int]
    objects: list[Sighting]
    fixations: list[Glance]
    events: list[Event]
    latency_ms: float | None = None  # live sources only
    dropped: int | None = None  # live sources only
    source: str | None = None  # photos only
    camera: str | None = None  # its name, where one was given
    missed: Miss | None = None  # photos only, where `why` asks
