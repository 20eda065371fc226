"""What the search of a piece finds, and how the pieces' visits are joined."""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from foveate.archive.recordings import PERIOD
from foveate.nodes.database.visits import GAP, Visit

_BRIDGED = GAP + 1.25 * PERIOD  # seconds; sampling makes a gap seem about a period longer


class Find(Struct, frozen=True):
    visit: Visit  # without its source, whose name need not be text
    jpeg: bytes = b""  # where pictures are wanted
    clarity: float = 0.0  # of the object in that picture


class Findings(Struct, frozen=True):
    finds: list[Find] = []  # each object's are in order
    trouble: str | None = None  # why some of the piece could not be searched


def joined(finds: Iterable[Find]) -> Iterator[Find]:
    """One find for each visit, even if it runs through many pieces."""
    latest: dict[int, Find] = {}
    for find in finds:
        visit = find.visit
        if before := latest.get(visit.id):
            if visit.start - before.visit.end > _BRIDGED:
                yield before
            else:
                last = max(visit, before.visit, key=lambda visit: visit.end)
                confidence = max(visit.confidence, before.visit.confidence)
                whole = replace(last, start=before.visit.start, confidence=confidence)
                find = replace(max(before, find, key=lambda find: find.clarity), visit=whole)
        latest[visit.id] = find
    yield from latest.values()
