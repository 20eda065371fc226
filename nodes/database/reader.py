"""Opening a database and reading from it."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from foveate.nodes.database import integrity, location
from foveate.nodes.database.batch import Batch
from foveate.nodes.database.connection import Connection
from foveate.nodes.database.errors import Missing, NoRoom, damaged
from foveate.nodes.database.history import History
from foveate.nodes.database.location import Mode
from foveate.nodes.database.records import (
    AGREED,
    Description,
    Merge,
    PackedView,
    StoredObject,
    ViewRecord,
    valid_name,
)
from foveate.nodes.database.refusals import Refusals
from foveate.nodes.database.sizes import Sizes
from foveate.nodes.settings.database import DatabaseSettings
from foveate.stream.closing import Closing
from foveate.stream.errors import FoveateError, InputError
lazy from foveate.nodes.database.packing import (
    unpack_description,
    unpack_embeddings,
    unpack_picture,
)
lazy from foveate.nodes.database.view import View

_OBJECTS = """
    SELECT id, name, (SELECT count(*) FROM views WHERE object = objects.id),
        (SELECT max(taught) FROM views WHERE object = objects.id), learned_at, last_seen, seen_again
    FROM objects
"""
_CURRENT_ID = """
    SELECT id FROM objects WHERE id = ?1 UNION ALL SELECT object FROM aliases WHERE id = ?1
"""
_NAMED = "SELECT id FROM objects WHERE name = ?"
_ORIGIN = "SELECT origins.object FROM views JOIN origins ON view = id WHERE id = ?"


class Reader(Closing):
    def __init__(
        self, path: Path | str, mode: Mode = "read", settings: DatabaseSettings | None = None
    ) -> None:
        self.path = Path(path)
        self._polled = False
        if location.admit(self.path, mode):
            location.touch_private(self.path)
        self.sql = Connection(self.path, writable=mode != "read")
        try:
            if mode == "create":
                self.sql.lay_out()
            self._version = self.sql.version()
            self._verified = integrity.check_on_opening(self.sql)
        except BaseException:
            self.sql.close()
            raise
        self.batch = Batch(self.sql)
        self.history = History(self.sql, settings or DatabaseSettings())
        self.refusals, self.sizes = Refusals(self.sql), Sizes(self.sql, self.batch)

    def close(self) -> None:
        self.sql.close()

    def verify(self) -> None:
        """Read the whole file, and raise if any of it is damaged."""
        if not self._verified:
            integrity.check_everything(self.sql)
            self._verified = True

    def changed(self) -> bool:
        """Whether another connection has committed since the last call. Never waits.

        Only a run calls this, and a run must keep up with its frames. So from the first call on,
        `view`, `scan` and `resolve` do not wait for another program's lock either.
        """
        self._polled = True
        version = self.sql.version()
        if version is None or version == self._version:
            return False
        self._version = version
        return True

    def is_stale(self) -> bool:
        """Within a transaction, whether another connection has committed since `changed`."""
        return bool(self.sql.value("PRAGMA data_version") != self._version)

    def snapshot(self) -> AbstractContextManager[None]:
        """Let several reads see one state. Others' commits wait meanwhile, so keep it short."""
        return self.sql.snapshot()

    def used_bytes(self) -> int:
        return self.sql.used_bytes()

    def object_bytes(self) -> int:
        """The bytes of all views and their embeddings, without the history."""
        vectors = "SELECT total(length(vector)) FROM embeddings"
        return int(self.sql.value(f"SELECT total(bytes) + ({vectors}) FROM views"))

    def count(self) -> int:
        return int(self.sql.value("SELECT count(*) FROM objects"))

    def objects(self) -> list[StoredObject]:
        return self._objects("ORDER BY id")

    def get(self, name_or_id: str | int) -> StoredObject:
        with self.snapshot():
            return self._objects("WHERE id = ?", self.resolve(name_or_id))[0]

    def names(self) -> dict[int, str | None]:
        return dict(self.sql.rows("SELECT id, name FROM objects ORDER BY id"))

    def aliases(self) -> dict[int, int]:
        """Each id that was merged away, with the id that it now stands for."""
        return dict(self.sql.rows("SELECT id, object FROM aliases ORDER BY id"))

    def merges(self) -> dict[int, Merge]:
        """Each merged id's name and dates before the merge. Format 1 has no record of those."""
        rows = self.sql.rows("SELECT merges.* FROM aliases JOIN merges USING (id) ORDER BY id")
        return {row[0]: Merge._make((*row[:-1], bool(row[-1]))) for row in rows}

    def origin(self, view_id: int) -> int | None:
        """The id of a view's first object, if a merge has moved the view."""
        found: int | None = self.sql.value(_ORIGIN, int(view_id))
        return found

    def named(self, name: str) -> int | None:
        """The object with this name, even if the name is digits."""
        found: int | None = self.sql.value(_NAMED, valid_name(name))
        return found

    def resolve(self, name_or_id: str | int) -> int:
        """The current id of an object. Where digits fit both an id and a name, the id wins."""

        def look_up(sql: Connection) -> int | None:
            found = sql.value(_CURRENT_ID, _as_id(name_or_id))
            if found is None and isinstance(name_or_id, str):
                found = sql.value(_NAMED, valid_name(name_or_id))
            return None if found is None else int(found)

        if (found := self._read(look_up)) is None:
            raise Missing(f"There is no object {name_or_id!r} in {self.path}.")
        return found

    def exactly(self, name_or_id: str | int) -> StoredObject:
        """Like `get`, but refuse an id that was merged away: it now stands for a larger object."""
        with self.snapshot():
            thing, asked = self.get(name_or_id), _as_id(name_or_id)
            if asked != thing.id and asked is not None and self._current_id(asked):
                raise InputError(
                    f"Object {asked} has been merged into {thing.title}, so nothing was changed; "
                    f"use {thing.id} if you mean all of that."
                )
            return thing

    def view_owners(self) -> dict[int, int]:
        return dict(self.sql.rows("SELECT id, object FROM views ORDER BY id"))

    def owner(self, view_id: int) -> int | None:
        found: int | None = self.sql.value("SELECT object FROM views WHERE id = ?", int(view_id))
        return found

    def views_of(self, object_id: int) -> list[int]:
        rows = self.sql.rows("SELECT id FROM views WHERE object = ? ORDER BY id", int(object_id))
        return [view_id for (view_id,) in rows]

    def cover(self, object_id: int) -> int:
        """The view that shows an object best: taught if possible, and with the most detail."""
        view_id: int | None = self.sql.value(
            "SELECT id FROM views WHERE object = ? ORDER BY taught DESC, bytes DESC", int(object_id)
        )
        if view_id is None:
            raise Missing(f"There is no object {object_id} in {self.path}.")
        return view_id

    def view_checksums(self) -> dict[int, int]:
        """Equal views have equal checksums, in whichever file they are."""
        return dict(self.sql.rows("SELECT view, checksum FROM descriptions"))

    def last_id(self) -> int:
        """The highest id ever given, whether or not its object is still there."""
        return int(self.sql.value("SELECT seq FROM sqlite_sequence WHERE name = 'objects'") or 0)

    def scan(self, view_ids: Iterable[int] | None = None) -> Iterator[ViewRecord]:
        """These views, or all, without their pixels. Those that no longer exist are left out."""

        wanted = list(self.view_owners() if view_ids is None else view_ids)
        for step in integrity.in_steps(wanted):
            try:
                rows, vectors = self._read(partial(_described, step=step))
            except Missing:
                continue
            for view_id, object_id, taught, blobs in rows:
                arrays = unpack_description(Description(*blobs))
                embeddings = unpack_embeddings(vectors[view_id])
                yield ViewRecord(
                    view_id, object_id, *arrays, bool(taught), taught == AGREED, embeddings
                )

    def packed(self, view_id: int) -> PackedView:
        """A view's bytes, as they are stored."""
        return self._read(partial(_packed, view_id=int(view_id)))

    def view(self, view_id: int) -> View:

        packed = self.packed(view_id)
        image = unpack_picture(packed.jpeg)
        if image is None:
            raise damaged(self.path, f"view {view_id} has no picture")
        description = unpack_description(packed.description)
        embeddings = unpack_embeddings(packed.embeddings)
        return View(image, *description, bool(packed.taught), packed.taught == AGREED, embeddings)

    def _read[Found](self, read: Callable[[Connection], Found]) -> Found:
        """Call `read` in a snapshot. In a run, ignore another program's lock.

        That is safe because views never change, and carry checksums.
        """
        try:
            with self.sql.snapshot(0 if self._polled else None):
                return read(self.sql)
        except NoRoom as error:
            if not self._polled:
                raise
            if not self.sql.opened.is_replaced():
                with (
                    suppress(FoveateError),
                    closing(Connection(self.path, writable=False, unlocked=True)) as unlocked,
                ):
                    return read(unlocked)
            self._version = None  # so that the caller takes up later what it misses now
            raise Missing(str(error)) from error

    def _current_id(self, object_id: int) -> int | None:
        found: int | None = self.sql.value(_CURRENT_ID, object_id)
        return found

    def _objects(self, clause: str, *values: object) -> list[StoredObject]:
        return [
            StoredObject(object_id, name, views, bool(taught), learned_at, last_seen, bool(again))
            for object_id, name, views, taught, learned_at, last_seen, again in self.sql.rows(
                f"{_OBJECTS} {clause}", *values
            )
        ]


def _as_id(name_or_id: str | int) -> int | None:
    text = str(name_or_id)
    return int(text) if re.fullmatch(r"[1-9][0-9]{0,17}", text) else None


def _described(sql: Connection, step: list[int]) -> tuple[list[Any], dict[int, dict[str, bytes]]]:
    rows = list(integrity.checked_blobs(sql, "descriptions", step))
    return rows, integrity.checked_embeddings(sql, step)


def _packed(sql: Connection, view_id: int) -> PackedView:
    descriptions, vectors = _described(sql, [view_id])
    pictures = list(integrity.checked_blobs(sql, "pictures", [view_id]))
    if not (descriptions and pictures):
        raise Missing(f"There is no view {view_id} in {sql.path}.")
    _, _, taught, blobs = descriptions[0]
    _, _, _, (jpeg,) = pictures[0]
    origin = sql.value(_ORIGIN, view_id)
    return PackedView(Description(*blobs), jpeg, taught, vectors[view_id], origin)


def check(path: Path | str, *, may_create: bool) -> None:
    """Raise what opening this database would raise, and make no file."""
    path = Path(path)
    if location.admit(path, "create" if may_create else "read"):
        return
    try:
        Reader(path).close()
    except InputError:
        # Rolling back an interrupted creation leaves an empty file.
        if not (may_create and location.is_vacant(path)):
            raise
