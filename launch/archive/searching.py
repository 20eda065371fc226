"""`foveate.search`: the visits of known objects in recordings."""

import logging
import tempfile
import weakref
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any, Self

from loky.backend import resource_tracker
from msgspec.structs import asdict, replace

from foveate.archive.course import Course, Progress
from foveate.archive.findings import joined
from foveate.archive.job import Job, stage_settings
from foveate.archive.pictures import make_folder, save_picture
from foveate.archive.workers import LocalWorkers
from foveate.database import Database, Key
from foveate.nodes.database.location import File
from foveate.nodes.database.transfer import export
from foveate.nodes.database.visits import Visit, fingerprint
from foveate.nodes.extras import missing_extra
from foveate.nodes.features.weights import settle_weights
from foveate.settings import SettingsLike, load_settings
from foveate.stream.closing import Closing
from foveate.stream.errors import InputError, Report
lazy from foveate.archive.cluster import ClusterWorkers

_LOG = logging.getLogger("foveate")


class FoundVisit(Visit, frozen=True):
    picture: str | None = None  # the file, where pictures are saved


def search(
    paths: File | Iterable[File],
    db: File | None = None,
    *,
    find: Key | Iterable[Key] | None = None,
    pictures: File | None = None,
    history: bool | None = None,
    camera: str | None = None,
    mirror: bool | None = None,
    rotate: int | None = None,
    workers: int | None = None,
    cluster: Any = None,
    settings: SettingsLike = None,
    progress: Progress | None = None,
    report: Report = _LOG.warning,
) -> Search:
    """Search videos, bags and folders of them for every known object, or for those to `find`.

    `pictures` is a folder for a picture of each visit. `cluster` is the address of a Dask
    scheduler, or a `distributed.Client`. `report` is told of each bad file.
    """
    overrides = {
        "camera": {"name": camera, "mirror": mirror, "rotate": rotate},
        "database": {"history": history},
    }
    loaded = load_settings(settings, overrides)
    given = [paths] if isinstance(paths, str | PathLike) else list(paths)
    keys = [find] if isinstance(find, int | str) else list(find or ())
    _check(given, workers, cluster)
    with ExitStack() as stack:
        keeps = loaded.database.history
        database = stack.enter_context(
            Database(db, mode="write" if keeps else "read", settings=loaded)
        )
        if not len(database):
            raise InputError(f"There is nothing to find, as {database.path} holds no objects.")
        wanted = tuple(sorted({database.get(key).id for key in keys}))
        if pictures is not None:
            make_folder(Path(pictures))
        copy = stack.enter_context(_scratch_folder()) / "db"
        export(database.store, copy, history=False)
        job = Job(
            stage_settings(settle_weights(loaded, report)), str(copy), wanted, pictures is not None
        )
        pool = (
            LocalWorkers(job, workers) if cluster is None else ClusterWorkers(job, cluster, report)
        )
        stack.enter_context(pool)
        course = Course([*map(Path, given)], job, pool, progress or (lambda *_: None), report)
        folder = None if pictures is None else Path(pictures)
        visits = _visits(course, folder, database if keeps else None, loaded.source.topic)
        return Search(visits, course.failures, stack.pop_all())


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """It will hold the objects' pictures, so loky's tracker erases it if this process is killed."""
    with tempfile.TemporaryDirectory(prefix="foveate-") as folder:
        resource_tracker.register(folder, "folder")
        try:
            yield Path(folder)
        finally:
            resource_tracker.unregister(folder, "folder")


def _check(paths: list[Any], workers: int | None, cluster: object) -> None:
    if not all(isinstance(path, str | PathLike) and path != "" for path in paths):
        raise InputError("A search takes the paths of videos, bags and folders.")
    if workers is not None and cluster is not None:
        raise InputError("Give either a number of workers or a cluster, which has its own.")
    if workers is not None and workers < 1:
        raise InputError(f"A search needs at least one worker, not {workers}.")
    if cluster is not None and not find_spec("distributed"):
        raise missing_extra("A cluster", "cluster", "distributed")


class Search(Closing):
    """An iterator of visits, recording by recording and earliest first.

    `failures` has each path that could not be searched to its end, with the reason.
    """

    def __init__(
        self, visits: Generator[FoundVisit], failures: dict[str, str], stack: ExitStack
    ) -> None:
        self.failures, self._visits = failures, visits
        stack.callback(visits.close)
        self._finalize = weakref.finalize(self, stack.close)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> FoundVisit:
        try:
            return next(self._visits)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._finalize()


def _visits(
    course: Course, pictures: Path | None, history: Database | None, topic: str | None
) -> Generator[FoundVisit]:
    for recording, finds in course:
        visits = []
        for find in joined(finds):
            picture = str(save_picture(pictures, recording, find)) if pictures else None
            visit = replace(find.visit, source=recording.name)
            visits.append(FoundVisit(**asdict(visit), picture=picture))
        if history is not None and visits:
            history.add_visits(visits, recording=fingerprint(recording.path, topic))
        yield from sorted(visits, key=lambda visit: (visit.start, visit.id))
    course.finish()
