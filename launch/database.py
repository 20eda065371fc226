"""Managing a database from Python: all that `foveate teach` and `foveate objects` do."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from foveate.nodes.database.location import File, Mode, path_or_default
from foveate.nodes.database.records import StoredObject, valid_name
from foveate.nodes.database.store import Store
from foveate.settings import SettingsLike, load_settings
from foveate.stream.closing import Closing
from foveate.stream.errors import InputError, Report
lazy from foveate.kernels.arrays import Array
lazy from foveate.nodes.database import transfer
lazy from foveate.nodes.database.sheet import draw_sheet
lazy from foveate.nodes.database.transfer import Imported
lazy from foveate.nodes.database.view import View
lazy from foveate.nodes.features.weights import settle_weights
lazy from foveate.nodes.photos.cosegmentation import outline_together
lazy from foveate.nodes.photos.lessons import lessons_of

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
        """The ids that were merged into an object, and still lead to it."""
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

    def forget(self, *keys: Key) -> list[StoredObject]:
        """Erase objects and their pictures: all of these, or none if one is unknown or merged."""
        with self.store.transaction():
            things = list(dict.fromkeys(map(self.store.exactly, keys)))
            for thing in things:
                self.store.forget(thing.id)
            return things

    def sheet(self, *keys: Key) -> Array:
        """A BGR contact sheet: every view of these objects, or one view of every object."""

        return draw_sheet(self.store, [self.store.resolve(key) for key in keys])

    def export(self, file: File) -> int:
        """Write everything to one portable file. Returns the number of objects."""

        return transfer.export(self.store, Path(file))

    def import_(self, file: File) -> Imported:
        """Add the objects of an export or of another database."""

        with transfer.open_import(Path(file)) as source:
            return transfer.import_into(self.store, source)
