"""Visits: what one is, and how sightings add up to them."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from foveate.stream.results import Sighting

GAP = 1.0  # seconds out of view that end a visit, unless the same track comes back
_SAMPLE = 65_536  # bytes that a fingerprint reads at a file's start, middle and end
_SAMPLED_FILES = 16  # the most files of a folder that a fingerprint reads


class Visit(Struct, frozen=True, omit_defaults=True):
    """One stay of an object in view."""

    id: int
    name: str | None
    camera: str | None
    source: str | None
    start: float  # seconds on the source's own clock
    end: float
    at: float | None  # when it ended, in seconds since 1970; None if its recording has no date
    box: tuple[float, float, float, float]  # its last place
    confidence: float  # its best
    position: tuple[float, float, float] | None = None  # its last known one, in metres


class LastSeen(NamedTuple):
    visit: Visit
    jpeg: bytes


class OpenVisits:
    """The visits under way in one source. Copies of an object that are in view share a visit."""

    def __init__(self, camera: str | None, source: str | None) -> None:
        self._camera, self._source = camera, source
        self.open: dict[int, Visit] = {}
        self._tracks: dict[int, int] = {}

    def note(self, time: float, at: float | None, sightings: Iterable[Sighting]) -> list[Visit]:
        """Take one frame's sightings, and return the visits that are over."""
        surest = {thing.id: thing for thing in sorted(sightings, key=lambda s: s.confidence)}
        over = [
            self.open.pop(visit.id)
            for visit in list(self.open.values())
            if not self._goes_on(visit, time, surest.get(visit.id))
        ]
        for thing in surest.values():
            before = self.open.get(thing.id)
            self._tracks[thing.id] = thing.track
            self.open[thing.id] = Visit(
                *(thing.id, thing.name, self._camera, self._source),
                *(before.start if before else time, time, at, thing.box),
                max(thing.confidence, before.confidence if before else 0),
                thing.position or (before.position if before else None),
            )
        for visit in over:
            if visit.id not in self.open:
                del self._tracks[visit.id]
        return over

    def merge(self, old: int, heir: int) -> None:
        """Continue the open visit of a merged id under `heir`, the id that it was merged into."""
        both = [self.open.pop(id_) for id_ in (old, heir) if id_ in self.open]
        self._tracks.setdefault(heir, self._tracks.pop(old))
        self.open[heir] = replace(
            max(both, key=lambda visit: visit.end),
            id=heir,
            start=min(visit.start for visit in both),
            confidence=max(visit.confidence for visit in both),
        )

    def end(self) -> list[Visit]:
        over, self.open, self._tracks = list(self.open.values()), {}, {}
        return over

    def _goes_on(self, visit: Visit, time: float, thing: Sighting | None) -> bool:
        # Frames may be further apart than the gap, as in a time lapse.
        followed = thing is not None and thing.track == self._tracks[visit.id]
        return time >= visit.end and (followed or time - visit.end <= GAP)


def fingerprint(path: Path | str, topic: str | None = None) -> str:
    """A hash of samples of a file or folder, which stays the same if that is moved or copied.

    Each topic of a bag counts as a recording of its own.
    """
    path, digest = Path(path), hashlib.blake2b(ascii(topic).encode(), digest_size=16)
    files = sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]
    for file in files[:: len(files) // _SAMPLED_FILES + 1]:
        size = file.stat().st_size
        digest.update(f"{len(files)} {size}".encode())
        with file.open("rb") as stream:
            for place in 0, size // 2, max(size - _SAMPLE, 0):
                stream.seek(place)
                digest.update(stream.read(_SAMPLE))
    return digest.hexdigest()
