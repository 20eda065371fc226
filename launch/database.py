"""Managing a database from Python: all that `teach`, `objects` and `history` do."""

import logging
import time
from collections.abc import Iterable, Sequence
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any

from foveate.nodes.database import regrouping
from foveate.nodes.database.errors import Missing
from foveate.nodes.database.history import Entry
from foveate.nodes.database.location import File, Mode, path_or_default
from foveate.nodes.database.records import Merge, StoredObject, valid_name
from foveate.nodes.database.refusals import Exemplar, Refusal
from foveate.nodes.database.sizes import Size
from foveate.nodes.database.store import Store
from foveate.nodes.database.visits import LastSeen, Visit
from foveate.settings import SettingsLike, load_settings
from foveate.stream.closing import Closing
from foveate.stream.errors import InputError, Report
lazy from foveate.kernels.arrays import Array
lazy from foveate.nodes.capture.sources.images import read_image
lazy from foveate.nodes.database import transfer
lazy from foveate.nodes.database.packing import pack_exemplar
lazy from foveate.nodes.database.sheet import draw_sheet
lazy from foveate.nodes.database.transfer import Imported
lazy from foveate.nodes.database.view import View
lazy from foveate.nodes.features.embedding import VECTOR
lazy from foveate.nodes.features.segmentation import Segmenter
lazy from foveate.nodes.features.weights import settle_weights
lazy from foveate.nodes.photos import refusing
lazy from foveate.nodes.photos.cosegmentation import outline_together
lazy from foveate.nodes.photos.lessons import lessons_of
lazy from foveate.nodes.search.suggestions import Duplicate, suggest_duplicates

type Key = int | str  # an id or a name; where digits fit both, the id wins
_LOG = logging.getLogger("foveate")


class Database(Closing):
    """The objects in one file. Edits are safe during a run, which takes them up by itself.

    `mode` is "create" (make the file if it is missing), "write" or "read".
    """

    def __init__(
        self, path: File | None = None, *, mode: Mode = "create", settings: SettingsLike = None
    ) -> None:
        self.path = path_or_default(path)
        self._settings = load_settings(settings)
        self.store = Store(self.path, self._settings.database, mode=mode)

    def __len__(self) -> int:
        return self.store.count()

    def close(self) -> None:
        self.store.close()

    def teach(
        self,
        name: str,
        image: Array | File | list[Array | File],
        box: Sequence[float] | None = None,
    ) -> int:
        """Add views to the object of this name, which is made if it is new. Returns its id.

        An image is an array, a photo, or a short video of the thing being turned. Its subject is
        cut out; `box` (x0, y0, x1, y1) says where that is, for a video in the first frame.
        """

        name = valid_name(name)
        self._settings = settle_weights(self._settings)
        given: list[Any] = image if isinstance(image, list) and image else [image]
        lessons = (
            each for one in given for each in lessons_of(one, box, self._settings, _LOG.warning)
        )
        views = list(outline_together(lessons))
        with self.store.transaction():
            object_ids = [self.store.add_named(name, view) for view in views]
        return object_ids[0]

    def objects(self) -> list[StoredObject]:
        """Every object, by id."""
        return self.store.objects()

    def get(self, key: Key) -> StoredObject:
        return self.store.get(key)

    def aliases(self, key: Key) -> list[int]:
        """The ids that were merged into an object. Each still works as a key for it."""
        object_id = self.store.resolve(key)
        return [alias for alias, heir in self.store.aliases().items() if heir == object_id]

    def views(self, key: Key) -> dict[int, View]:
        """An object's views, by their ids."""
        with self.store.snapshot():
            view_ids = self.store.views_of(self.store.resolve(key))
            return {view_id: self.store.view(view_id) for view_id in view_ids}

    def rename(self, key: Key, name: str | None) -> StoredObject:
        """Give an object a name that no other has, or take its name away."""
        with self.store.transaction():
            object_id = self.store.resolve(key)
            self.store.rename(object_id, name)
            return self.store.get(object_id)

    def merge(self, key: Key, into: Key, *, report: Report = _LOG.warning) -> StoredObject:
        """Make two objects one, with every view of both. `into` keeps its id and its name.

        If both had a name, `report` is told which one goes.
        """
        with self.store.transaction():
            old, heir = self.store.get(key), self.store.get(into)
            if old.id == heir.id:
                raise InputError(f"{key!r} and {into!r} are the same object already.")
            self.store.merge(old.id, heir.id)
            merged = self.store.get(heir.id)
        if old.name and heir.name:
            report(f'The name "{old.name}" goes, and "{heir.name}" stays.')
        return merged

    def forget(self, *keys: Key, never_again: bool = False) -> list[StoredObject]:
        """Erase objects with their pictures and history.

        If a key is unknown, or is an id that was merged away, nothing is erased. With
        `never_again`, runs do not learn these things again.
        """
        exemplars = {
            thing.id: self._exemplars(thing.id)
            for thing in map(self.store.exactly, keys)
            if never_again
        }
        with self.store.transaction():
            things = list(dict.fromkeys(map(self.store.exactly, keys)))
            for thing in things:
                if never_again:
                    looks = exemplars.get(thing.id) or self._exemplars(thing.id)
                    self.store.refusals.add("never-again", thing.id, thing.name, looks)
                self.store.forget(thing.id)
            return things

    def forget_views(self, *view_ids: int) -> list[StoredObject]:
        """Erase views, but no object's last. Returns the objects that have lost one."""
        with self.store.transaction():
            return list(map(self.store.get, regrouping.forget_views(self.store, view_ids)))

    def split(self, *view_ids: int, name: str | None = None) -> StoredObject:
        """Move views to a new object, which no run merges with the one that they leave."""
        with self.store.transaction():
            return self.rename(regrouping.split(self.store, view_ids), name)

    def merges(self, key: Key) -> list[Merge]:
        """For each id that was merged into an object, its name and dates before the merge."""
        with self.store.snapshot():
            aliases = self.aliases(key)
            return [merge for merge in self.store.merges().values() if merge.id in aliases]

    def unmerge(self, object_id: int, *, report: Report = _LOG.warning) -> StoredObject:
        """Give a merged id back its views, name and visits. No run merges the two again.

        If a third object has taken the name since, `report` is told.
        """
        with self.store.transaction():
            old = regrouping.unmerge(self.store, object_id)
            thing = self.store.get(old.id)
        if old.name != thing.name:
            report(f'Another object is called "{old.name}" by now, so this one has no name.')
        return thing

    def duplicates(self, limit: int | None = 100, *, keypoints: bool = True) -> list[Duplicate]:
        """Pairs that may be one thing, likeliest first. `merge` accepts one, `part` dismisses it.

        Without `keypoints` only embeddings are compared, which is much faster.
        """
        _check_limit(limit)
        return suggest_duplicates(self.store, self._settings, keypoints=keypoints)[:limit]

    def part(self, first: Key, second: Key) -> list[StoredObject]:
        """Say that two objects are two things, which no run may merge."""
        with self.store.transaction():
            one, other = things = [self.store.get(first), self.store.get(second)]
            if one.id == other.id:
                raise InputError(f"{first!r} and {second!r} are one object; unmerge or split it.")
            self.store.refusals.part(one.id, other.id)
            return things

    def reject(
        self,
        key: Key,
        image: Array | File,
        *,
        outline: Sequence[Sequence[float]] | Array | None = None,
        box: Sequence[float] | None = None,
    ) -> Refusal:
        """Say that the thing in an image is not this object.

        The thing is in a reported `outline`, or else is cut out as for teaching. Views that the
        object has learned of that thing are split off.
        """
        object_id = self.store.resolve(key)
        self._settings = settle_weights(self._settings)
        picture = read_image(Path(image)) if isinstance(image, str | PathLike) else image
        if outline is None:
            looks = refusing.exemplars_of_subject(picture, box, self._settings)
        else:
            looks = refusing.exemplars_within(picture, outline, self._settings)
        return refusing.reject(self.store, object_id, looks)

    def refusals(self) -> list[Refusal]:
        """What `reject` and `never_again` have ruled out."""
        return self.store.refusals.all()

    def clear_refusals(self, *ids: int) -> list[Refusal]:
        """Drop these refusals, or all if none is given."""
        with self.store.transaction():
            cleared = [each for each in self.refusals() if not ids or each.id in ids]
            if unknown := set(ids) - {each.id for each in cleared}:
                raise Missing(f"There is no refusal {unknown.pop()!r} in {self.path}.")
            for each in cleared:
                self.store.refusals.remove(each.id)
            return cleared

    def size(self, key: Key) -> Size | None:
        """An object's longest side, as a user gave it or else as depth has measured it."""
        with self.store.snapshot():
            return self.store.sizes.load().get(self.store.resolve(key))

    def set_size(self, key: Key, metres: float | None) -> None:
        with self.store.transaction():
            self.store.sizes.give(self.store.resolve(key), metres)

    def history(
        self,
        key: Key | None = None,
        *,
        camera: str | None = None,
        since: datetime | float | None = None,
        until: datetime | float | None = None,
        limit: int | None = 1000,
    ) -> list[Visit]:
        """The visits of an object, or of all, newest first. `limit=None` gives every one."""
        _check_limit(limit)
        first, last = (t.timestamp() if isinstance(t, datetime) else t for t in (since, until))
        with self.store.snapshot():
            object_id = None if key is None else self.store.resolve(key)
            return self.store.history.newest(object_id, camera, first, last, limit)

    def last_seen_picture(self, key: Key) -> LastSeen | None:
        """Where a run last saw a named object, as a JPEG with its visit."""
        return self.store.history.picture(self.store.resolve(key))

    def add_visits(self, visits: Iterable[Visit], *, recording: str | None = None) -> int:
        """Add the visits that the history lacks, and return their number.

        `recording` is the fingerprint of their file, from `foveate.nodes.database.visits`.
        """
        ordered, now = sorted(visits, key=lambda visit: visit.end), time.time()
        with self.store.transaction():
            added = self.store.history.add([Entry(visit, recording, now) for visit in ordered])
            while self.store.history.trim():
                pass
            return added

    def clear_history(self, *keys: Key, pictures_only: bool = False) -> int:
        """Erase the visits or the pictures of these objects, or of all, and count them."""
        with self.store.transaction():
            ids: list[int | None] = [*map(self.store.resolve, keys)]
            erase = self.store.history.erase
            return sum(erase(id_, pictures_only=pictures_only) for id_ in ids or [None])

    def sheet(self, *keys: Key) -> Array:
        """A BGR contact sheet: every view of these objects, or one view of every object."""

        return draw_sheet(self.store, [self.store.resolve(key) for key in keys])

    def export(self, file: File, *, history: bool = True) -> int:
        """Write everything to one portable file. Returns the number of objects."""
        return transfer.export(self.store, Path(file), history=history)

    def import_(self, file: File) -> Imported:
        """Add the objects of an export or of another database."""

        with transfer.open_import(Path(file)) as source:
            return transfer.import_into(self.store, source)

    def _exemplars(self, object_id: int) -> list[Exemplar]:
        exemplars = []
        for view in self.views(object_id).values():
            embeddings = view.embeddings
            if VECTOR not in embeddings:  # stored in format 1, or without the network
                embeddings = Segmenter(self._settings).embed(view.image, view.outline)
            exemplars.append(pack_exemplar(embeddings, view.keypoints.descriptors))
        return exemplars


def _check_limit(limit: int | None) -> None:
    if limit is not None and not (isinstance(limit, int) and 0 <= limit < 2**63):
        raise InputError(f"The limit must be a whole number from 0, not {limit!r}.")
