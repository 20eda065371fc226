"""What every worker of a search is told, and the tasks that it is given."""

import threading

from msgspec import Struct
from msgspec.structs import replace

from foveate.archive.findings import Findings
from foveate.archive.recordings import Piece, Recording
from foveate.nodes.settings import StageSettings
from foveate.nodes.settings.source import SourceSettings
lazy from foveate.archive import sampling, scanning


class Job(Struct, frozen=True):
    settings: StageSettings
    db: str  # a copy that nothing changes
    find: tuple[int, ...]  # the objects to report; none for all
    pictures: bool


def stage_settings(settings: StageSettings) -> StageSettings:
    """Only what a worker uses. It writes nothing, and needs no file but the recordings."""
    return StageSettings(
        source=SourceSettings(rate=settings.source.rate, topic=settings.source.topic),
        camera=replace(settings.camera, field_of_view=None, calibration=None),
        attention=settings.attention,
        search=settings.search,
        video=settings.video,
        weights=settings.weights,
    )


# Loading a large database takes longer than scanning a piece, so each thread keeps its own.
_scanners: dict[tuple[str, int], scanning.Scanner] = {}


def measure(job: Job, recording: Recording) -> Recording:
    return sampling.measured(recording, job.settings.source)


def scan(job: Job, piece: Piece) -> Findings:
    key = job.db, threading.get_ident()
    if key not in _scanners:
        _scanners[key] = scanning.Scanner(job)
    return _scanners[key].scan(piece)


def release(job: Job) -> None:
    """For a worker that outlives the search."""
    for key in [key for key in list(_scanners) if key[0] == job.db]:
        _scanners.pop(key).close()
