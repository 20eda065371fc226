"""A run's history. Visits join the store's batch, and pictures are made in a thread beside it."""

import logging
import math
import time
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from foveate.kernels.arrays import Array
from foveate.nodes.database.batch import PERIOD
from foveate.nodes.database.connection import BRIEF_TIMEOUT
from foveate.nodes.database.errors import NoRoom
from foveate.nodes.database.history import Entry
from foveate.nodes.database.store import Store
from foveate.nodes.database.visits import OpenVisits, Visit
from foveate.nodes.features.segmentation import network_of
from foveate.nodes.features.weights import weights_file
from foveate.nodes.recognition.last_seen import last_seen_picture, people_in
from foveate.nodes.scenes import frame_zoom
from foveate.nodes.settings import StageSettings
from foveate.stream.messages import Frame, Scene
from foveate.stream.results import Result, Sighting

_TIDYING = 600.0  # seconds within which old visits go, even if nothing is seen
_LAST_CHANCE = 1.0  # seconds to wait for the file at the end
_RENEWAL = 60.0  # seconds between pictures of an object that stays in view


@dataclass(eq=False, slots=True)
class _Record:
    visit: Visit
    row: int | None = None
    photographed: float = -math.inf
    merged: bool = False  # its visit has become part of another


class _Shot(NamedTuple):
    """A named object's latest frame."""

    record: _Record
    thing: Sighting
    picture: Array
    zoom: float


class VisitRecorder:
    def __init__(self, store: Store, settings: StageSettings) -> None:
        self._store, self._history, self._settings = store, store.history, settings
        self._camera = settings.camera.name
        # Without the network nothing can find the people, so no picture is kept.
        self._pictures = settings.database.last_seen_pictures and weights_file(settings.weights)
        self._visits: OpenVisits | None = None
        self._records: dict[int, _Record] = {}  # of the visits under way
        self._recording: str | None = None
        self._played, self._covered = -math.inf, dict[int, float]()
        self._time = -math.inf
        self._has_visits = False
        self._shots: dict[int, _Shot] = {}
        self._darkroom = ThreadPoolExecutor(1)
        self._developing: Future[list[tuple[_Record, bytes]]] | None = None
        self._next_picture = 0.0
        self._next_tidying = time.monotonic() + _TIDYING
        store.batch.after = self._tidy
        with suppress(NoRoom):  # after a long break, more has expired than a frame could wait for
            while True:
                with store.sql.transaction(BRIEF_TIMEOUT):
                    if not self._history.trim():
                        break

    def note(self, frame: Frame, scene: Scene, result: Result) -> None:
        if self._visits is None:
            try:
                self._visits = self._begin(frame)
            except NoRoom:  # the file is held; the next frame tries again
                return
        self._time = frame.time
        for event in result.events:
            if event.type == "merged" and event.into:
                self._follow_merge(self._visits, event.id, event.into)
        things = [thing for thing in result.objects if self._is_news(thing)]
        for over in self._visits.note(frame.time, frame.date, things):
            del self._records[over.id]
        for thing in things:
            visit = self._visits.open[thing.id]
            record = self._records.setdefault(thing.id, _Record(visit))
            record.visit, self._has_visits = visit, True
            self._store.batch.defer(record, partial(self._write, record))
        if time.monotonic() >= self._next_tidying:
            self._next_tidying = time.monotonic() + _TIDYING
            self._store.batch.defer(self, self._tidy)
        if self._pictures:
            self._keep_shots([thing for thing in things if thing.name], scene)
            self._develop()

    def close(self) -> None:
        batch = self._store.batch
        batch.save(BRIEF_TIMEOUT)  # first, as a node that is slow to end is killed
        with self._darkroom:
            if self._developing:
                self._file(self._developing.result())
        if self._shots:
            self._file(self._blanked([*self._shots.values()]))
        if self._recording:
            batch.defer(self, self._tidy)
        batch.close(_LAST_CHANCE)
        if batch.failure and self._has_visits:
            logging.getLogger("foveate").warning(
                "The last visits were not saved. %s", batch.failure
            )

    def _begin(self, frame: Frame) -> OpenVisits:
        if frame.fingerprint:
            with self._store.sql.snapshot(0):
                self._played, self._covered = self._history.covered(frame.fingerprint, self._camera)
        self._recording = frame.fingerprint
        return OpenVisits(self._camera, frame.source)

    def _is_news(self, thing: Sighting) -> bool:
        """A replay knows more, and so draws other visits from the same frames. They are left out,
        except those of a named object that the recording has not shown before.
        """
        if thing.name and thing.id not in self._covered:
            return True
        return self._time > max(self._played, self._covered.get(thing.id, -math.inf))

    def _follow_merge(self, visits: OpenVisits, old: int, heir: int) -> None:
        """One stay under two ids is one visit."""
        if old in self._covered:
            self._covered[heir] = max(self._covered[old], self._covered.get(heir, -math.inf))
        self._shots.pop(old, None)
        if not (record := self._records.pop(old, None)):
            return
        visits.merge(old, heir)
        record.merged = True
        self._store.batch.defer(record, partial(self._write, record))
        kept = self._records.setdefault(heir, _Record(visits.open[heir]))
        kept.visit = visits.open[heir]
        self._store.batch.defer(kept, partial(self._write, kept))

    def _write(self, record: _Record) -> None:
        if record.merged:
            if record.row:
                self._history.remove(record.row, record.visit)
            return
        entry = Entry(record.visit, self._recording, time.time())
        record.row = self._history.write(entry, record.row)
        if record.row and not self._pictures:
            self._history.set_picture(record.row, None)

    def _tidy(self) -> None:
        if self._recording:
            self._history.note_played(self._recording, self._camera, self._time)
        self._history.trim()

    def _keep_shots(self, named: list[Sighting], scene: Scene) -> None:
        if named:
            picture = scene.picture.copy()  # a program may draw its next frame into the same array
            for thing in named:
                record = self._records[thing.id]
                self._shots[thing.id] = _Shot(record, thing, picture, frame_zoom(scene))

    def _develop(self) -> None:
        """At most one round for each batch, however many things come and go."""
        if self._developing and self._developing.done():
            self._file(self._developing.result())
            self._developing = None
        if self._developing or (now := time.monotonic()) < self._next_picture:
            return
        due = [
            self._shots.pop(object_id)
            for object_id, shot in list(self._shots.items())
            if self._records.get(object_id) is not shot.record
            or now - shot.record.photographed >= _RENEWAL
        ]
        for shot in due:
            shot.record.photographed, self._next_picture = now, now + PERIOD
        if due:
            self._developing = self._darkroom.submit(self._blanked, due)

    def _blanked(self, shots: list[_Shot]) -> list[tuple[_Record, bytes]]:
        if not (network := network_of(self._settings)):
            return []
        pictures = {id(shot.picture): shot.picture for shot in shots}
        people = {key: people_in(network, picture) for key, picture in pictures.items()}
        camera = self._settings.camera
        return [
            (record, last_seen_picture(picture, people[id(picture)], thing, camera, zoom))
            for record, thing, picture, zoom in shots
        ]

    def _file(self, pictures: Iterable[tuple[_Record, bytes]]) -> None:
        for record, jpeg in pictures:
            key = "picture", record.visit.id
            self._store.batch.defer(key, partial(self._write_picture, record, jpeg))

    def _write_picture(self, record: _Record, jpeg: bytes) -> None:
        self._write(record)
        if record.row and not record.merged:
            self._history.set_picture(record.row, jpeg)
