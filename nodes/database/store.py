"""The database of objects: one SQLite file, which several processes may use at once."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from foveate.nodes.database import location, schema
from foveate.nodes.database.connection import BRIEF_TIMEOUT
from foveate.nodes.database.errors import NameTaken, NoRoom, SamePicture
from foveate.nodes.database.location import Mode
from foveate.nodes.database.locks import LearnerLock, has_learner
from foveate.nodes.database.presence import Presence
from foveate.nodes.database.reader import Reader
from foveate.nodes.database.records import Merge, PackedView, StoredObject, checksum, valid_name
from foveate.nodes.settings.database import DatabaseSettings
from foveate.stream.errors import InputError
lazy from foveate.nodes.database.packing import pack, pack_embeddings

if TYPE_CHECKING:
    from foveate.kernels.arrays import Array
    from foveate.nodes.database.view import View


LEARNER_PATIENCE = 1.0  # seconds that a frame may wait for another program, before learning pauses

_EXPENDABLE = """
    SELECT objects.id, sum(bytes) FROM objects JOIN views ON object = objects.id
    WHERE name IS NULL AND NOT seen_again GROUP BY objects.id HAVING NOT max(taught)
    ORDER BY objects.id
"""


class Store(Reader):
    """Each write is on disk when it returns, or raises and changes nothing."""

    def __init__(
        self, path: Path | str, settings: DatabaseSettings | None = None, *, mode: Mode = "read"
    ) -> None:
        settings = settings or DatabaseSettings()
        super().__init__(path, mode, settings)
        self._limit = settings.max_megabytes * 1e6
        self._largest_write = 0
        self._lock: LearnerLock | None = None
        self._presence = Presence(self.sql, self.batch)

    def close(self) -> None:
        try:
            self.batch.close(LEARNER_PATIENCE)
        finally:
            super().close()
            if self._lock:
                self._lock.release()
                self._lock = None

    def claim_learning(self, camera: str | None = None) -> None:
        """Take the lock that lets one run learn for each camera's name, until `close`."""
        if self._lock is None:
            if not has_learner(self.path):  # a running learner has verified the file already
                self.verify()
            self._lock = LearnerLock(self.path, camera)
            self.sizes.remembering = True
            self.sql.write_patience, self.sql.retry_patience = LEARNER_PATIENCE, BRIEF_TIMEOUT
            with suppress(NoRoom), self.transaction():
                pass  # upgrades an older format now, so that no frame waits for that

    def transaction(self) -> AbstractContextManager[None]:
        """Make the writes inside one commit. Other writers wait meanwhile, so compute first."""
        return self.sql.transaction()

    def changed(self) -> bool:
        self.batch.save_if_due()  # a run calls this on every frame, so no write waits long
        return super().changed()

    def add_object(self, views: Iterable[View], name: str | None = None) -> tuple[int, list[int]]:

        packed = [pack(view) for view in views]
        if not packed:
            raise InputError("An object needs at least one view.")
        now = time.time()
        with self._growing():
            object_id = self.sql.insert(
                "INSERT INTO objects (name, learned_at, last_seen) VALUES (?, ?, ?)",
                self._free_name(name),
                now,
                None if packed[0].taught else now,
            )
            return object_id, [self._insert_view(object_id, view) for view in packed]

    def add_view(self, object_id: int, view: View) -> int:

        packed = pack(view)
        with self._growing():
            return self._insert_view(self.resolve(object_id), packed)

    def add_named(self, name: str, view: View) -> int:
        """Add a view to the object of this name, which is made if it is new. Returns its id.

        Nothing is added if the object has that very view. Raises `SamePicture` if only another
        named object has it, as nothing could tell the two apart.
        """

        packed = pack(view)
        with self._growing():
            object_id = self.named(name)
            alike = self.sql.rows("SELECT id, object FROM views WHERE bytes = ?", packed.size)
            holders = [owner for view_id, owner in alike if self.packed(view_id) == packed]
            if object_id is not None and object_id in holders:
                return object_id
            for holder in map(self.get, holders):
                if holder.name is not None:
                    raise SamePicture(name, holder.id, holder.name)
            if object_id is None:
                return self.add_object([view], name)[0]
            self._insert_view(object_id, packed)
            return object_id

    def add_embeddings(self, embeddings: Mapping[int, Mapping[str, Array]]) -> None:
        """Give views, by id, the vectors that they lack. Views that are gone are passed over."""

        packed = {int(view_id): pack_embeddings(each) for view_id, each in embeddings.items()}
        # Not `_growing`, which would take the whole batch for the size of one view.
        with self.transaction():
            before = self.used_bytes()
            for view_id, vectors in packed.items():
                if self.owner(view_id):
                    self._insert_embeddings(view_id, vectors)
            if self.used_bytes() > before:
                self.require_room(0)

    def adopt(self, thing: StoredObject, views: Iterable[PackedView], into: int | None) -> int:
        """Store another file's object, and return its id here.

        Its views join the object `into`. With None it is new, and keeps its id if that is unused.
        """
        with self._growing():
            if into is None:
                into = self.sql.insert(
                    "INSERT INTO objects (id, learned_at) VALUES (?, ?)",
                    thing.id if thing.id > self.last_id() else None,
                    thing.learned_at,
                )
            for view in views:
                self._insert_view(into, view)
            self._inherit(into, thing)
            return into

    def adopt_aliases(
        self, aliases: Mapping[int, int], merges: Mapping[int, Merge], last_id: int
    ) -> None:
        """Take over another file's aliases, and never give out an id that it has used."""
        with self.transaction():
            for alias, object_id in aliases.items():
                if self._current_id(alias) is None and (heir := self._current_id(object_id)):
                    self.sql.rows("INSERT INTO aliases VALUES (?, ?)", alias, heir)
                    if alias in merges:
                        self._record(merges[alias])
            last_id = max(last_id, self.last_id())
            self.sql.rows("DELETE FROM sqlite_sequence WHERE name = 'objects'")
            self.sql.rows("INSERT INTO sqlite_sequence VALUES ('objects', ?)", last_id)

    def seal(self) -> None:
        """Turn this file into an export, which opens for reading only."""
        self.sql.rows(f"PRAGMA application_id = {schema.EXPORT_ID}")

    def rename(self, object_id: int, name: str | None) -> None:
        with self.transaction():
            object_id = self.resolve(object_id)
            name = self._free_name(name, object_id)
            self.sql.rows("UPDATE objects SET name = ? WHERE id = ?", name, object_id)
            if name is None:
                self.history.erase(object_id, pictures_only=True)

    def merge(self, object_id: int, into: int) -> None:
        """Move the views over and leave the id as an alias. The name moves if `into` has none."""
        with self.transaction():
            old, into = self.get(object_id), self.resolve(into)
            if old.id == into:
                return
            pictures = self.history.take_pictures(old.id)
            self.sql.rows(
                "INSERT OR IGNORE INTO origins SELECT id, object FROM views WHERE object = ?",
                old.id,
            )
            for table in ("views", "aliases"):
                self.sql.rows(f"UPDATE {table} SET object = ? WHERE object = ?", into, old.id)
            self.sql.rows("DELETE FROM objects WHERE id = ?", old.id)
            self.sql.rows("INSERT INTO aliases VALUES (?, ?)", old.id, into)
            self._record(
                Merge(old.id, into, old.name, old.learned_at, old.last_seen, old.seen_again)
            )
            self._inherit(into, old)
            self.refusals.reunite(into)
            for picture in pictures:
                self.history.set_picture(*picture)

    def forget(self, object_id: int) -> None:
        with self.transaction():
            object_id = self.exactly(object_id).id
            self.history.erase(object_id)
            self.refusals.erase(object_id)
            self.sizes.give(object_id, None)
            self.sql.rows("DELETE FROM objects WHERE id = ?", object_id)

    def mark_seen(self, object_ids: Iterable[int], *, again: bool) -> None:
        """Note that these are in view; `again` if in a later visit than their first."""
        if self.sql.writable:
            self._presence.note(object_ids, again=again)

    def make_room(self, keep: Collection[int] = ()) -> list[int]:
        """At the size limit, erase visits, and then the oldest unnamed objects never seen again.

        Raises `NoRoom`, and forgets nothing, if one more view would still not fit, or if the file
        cannot be written just now.
        """
        with self.transaction():
            if self.sql.refused:  # only a real write shows that the cause has passed
                self.sql.rows(f"PRAGMA user_version = {schema.VERSION}")
            largest = self._largest_write or self.sql.value("SELECT max(bytes) FROM views") or 0
            location.check_space(self.path, largest)
            self.history.erase_oldest(largest)
            if self.used_bytes() + largest <= self._limit:
                return []
            spared = {*keep, *filter(self._presence.is_seen_again, self.names() | self.aliases())}
            spared = {self._current_id(int(object_id)) or 0 for object_id in spared}
            expendable = [row for row in self.sql.rows(_EXPENDABLE) if row[0] not in spared]
            self.require_room(largest - sum(size for _, size in expendable))
            forgotten = []
            for object_id, _ in expendable:
                if self.used_bytes() + largest <= self._limit:
                    break
                self.forget(object_id)
                forgotten.append(object_id)
            return forgotten

    def require_room(self, size: int) -> None:
        """Erase old visits until `size` more bytes fit. Raises `NoRoom` if they cannot."""
        with self.transaction():
            self.history.erase_oldest(size)
            if self.used_bytes() + size > self._limit:
                raise NoRoom(
                    f"The database {self.path} is at its limit of {self._limit / 1e6:g} MB; "
                    "forget some objects or raise database.max_megabytes."
                )

    @contextmanager
    def _growing(self) -> Iterator[None]:
        """A transaction that is undone if it takes the file over its size limit."""
        with self.transaction():
            before = self.used_bytes()
            yield
            after = self.used_bytes()
            self._largest_write = max(self._largest_write, after - before + schema.PAGE_BYTES)
            if after > before:
                self.require_room(0)

    def _free_name(self, name: str | None, owner: int | None = None) -> str | None:
        if name is None:
            return None
        name = valid_name(name)
        if (holder := self.named(name)) and holder != owner:
            raise NameTaken(name, holder)
        return name

    def _insert_view(self, object_id: int, view: PackedView) -> int:
        view_id = self.sql.insert(
            "INSERT INTO views VALUES (NULL, ?, ?, ?)", object_id, view.taught, view.size
        )
        self.sql.rows(
            "INSERT INTO descriptions VALUES (?, ?, ?, ?, ?, ?)",
            *(view_id, checksum(*view.description), *view.description),
        )
        self.sql.rows(
            "INSERT INTO pictures VALUES (?, ?, ?)", view_id, checksum(view.jpeg), view.jpeg
        )
        self._insert_embeddings(view_id, view.embeddings)
        if view.origin is not None:
            self.sql.rows("INSERT INTO origins VALUES (?, ?)", view_id, view.origin)
        return view_id

    def _insert_embeddings(self, view_id: int, vectors: Mapping[str, bytes]) -> None:
        for name, vector in vectors.items():
            self.sql.rows(
                "INSERT OR IGNORE INTO embeddings VALUES (?, ?, ?, ?)",
                *(view_id, name, checksum(name.encode(), vector), vector),
            )

    def _record(self, merge: Merge) -> None:
        self.sql.rows("INSERT INTO merges VALUES (?, ?, ?, ?, ?, ?)", *merge)

    def _inherit(self, heir: int, old: StoredObject) -> None:
        """Give `heir` the name of `old` if it has none, and the wider of their dates."""
        self.sql.rows(
            "UPDATE objects SET name = coalesce(name, ?), learned_at = min(learned_at, ?) "
            "WHERE id = ?",
            *(old.name, old.learned_at, heir),
        )
        self._presence.write(heir, old.last_seen, old.seen_again)
