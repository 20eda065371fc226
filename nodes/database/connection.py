"""One connection to the file: transactions, locks, and errors in the user's words.

The file uses a rollback journal rather than a write-ahead log. It is then whole by itself after
every commit, and a reader writes nothing beside it. The price is that a reader holds up a commit,
so long reads are made in short steps.
"""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from foveate.nodes.database import migrations, schema
from foveate.nodes.database.errors import NoRoom, Replaced, explain
from foveate.nodes.database.replacement import OpenedFile
from foveate.stream.errors import FoveateError, InputError

PATIENCE = 30.0  # seconds to wait for another program's lock
BRIEF_TIMEOUT = 0.02  # seconds that a frame waits for the file, when a later try will do as well

_PRAGMAS = (
    "synchronous = EXTRA",  # deleting the journal is the commit, so that is synced too
    "fullfsync = ON",
    "foreign_keys = ON",
    "secure_delete = ON",  # a forgotten picture must not linger in free pages
    "trusted_schema = OFF",
    "cell_size_check = ON",
    "temp_store = MEMORY",
    "cache_spill = 4000",  # pages that a transaction gathers before it shuts readers out
)


class Connection:
    """A connection that threads may share, one at a time.

    An `unlocked` one ignores others' locks, so it may read half of their commit.
    """

    def __init__(self, path: Path, *, writable: bool, unlocked: bool = False) -> None:
        self.path = path
        self.writable = writable
        self.write_patience = PATIENCE
        self.retry_patience = PATIENCE  # used instead while `refused` is set
        self.refused = False  # the last write found the disk full or the file locked
        self._lock = threading.RLock()
        self._depth = 0
        self._stamp: tuple[int, ...] | None = None  # of the file, when its version was last read
        self._version: int | None = None
        try:
            # `rw` for a reader too, which must be able to roll back a killed writer's journal.
            # SQLite falls back to reading where the file is protected.
            self._sqlite = connect(path, PATIENCE, "ro&immutable=1" if unlocked else "rw")
        except sqlite3.Error as error:
            raise explain(path, error) from error
        self.opened = OpenedFile(self)
        try:
            for pragma in _PRAGMAS:
                self.rows(f"PRAGMA {pragma}")
            migrations.attach_stand_ins(self)
            self.rows(f"PRAGMA query_only = {not writable}")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._sqlite.close()

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self._lock:
            try:
                return self._sqlite.execute(sql, values).fetchall()
            except sqlite3.ProgrammingError as error:
                raise FoveateError(f"The database {self.path} cannot be used: {error}") from error
            except sqlite3.Error as error:
                raise explain(self.path, error) from error

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def insert(self, sql: str, *values: object) -> int:
        with self._lock:
            self.rows(sql, *values)
            return int(self.value("SELECT last_insert_rowid()"))

    def used_bytes(self) -> int:
        """The size of the file, less the pages that forgetting has freed for reuse."""
        pages = self.value("PRAGMA page_count") - self.value("PRAGMA freelist_count")
        return int(pages * self.value("PRAGMA page_size"))

    def version(self) -> int | None:
        """A number that changes when another connection commits.

        None while the file is locked, or once it has been replaced.
        """
        stamp = self.opened.stamp()
        if not stamp or stamp != self._stamp or self._version is None:
            self._stamp, self._version = stamp, self._read_version()
        return self._version

    def _read_version(self) -> int | None:
        if self.opened.is_replaced():
            return None
        try:
            with self.snapshot(0):
                self.opened.compare()
                if not self.opened.overwritten:
                    return int(self.value("PRAGMA data_version"))
        except NoRoom:
            pass
        except InputError:
            self.opened.note_unreadable()
        return None

    @contextmanager
    def snapshot(self, patience: float | None = None) -> Iterator[None]:
        """Let several reads see one state."""
        with self._lock:
            if not self._depth and not self.opened.is_readable():
                raise Replaced(self.path)
            with (
                nullcontext() if patience is None else self._waiting(patience),
                self._atomic("BEGIN"),
            ):
                yield

    @contextmanager
    def transaction(self, patience: float | None = None) -> Iterator[None]:
        """Commit all of the writes inside, or none. Transactions nest.

        The first commit to a file of an older format upgrades it.
        """
        if not self.writable:
            raise InputError(f"The database {self.path} is open for reading only.")
        with self._lock, self._atomic("BEGIN") if self._depth else self._commit(patience):
            yield

    def lay_out(self) -> None:
        """Give an empty file its tables, unless another process got there first."""
        if self.value("PRAGMA page_count"):
            return
        self.rows(f"PRAGMA page_size = {schema.PAGE_BYTES}")
        with self.transaction():
            self.rows(f"PRAGMA application_id = {schema.APPLICATION_ID}")

    @contextmanager
    def _commit(self, patience: float | None) -> Iterator[None]:
        usual = self.retry_patience if self.refused else self.write_patience
        try:
            if self.version() is None and self.opened.is_replaced():
                raise Replaced(self.path)
            with (
                self._waiting(usual if patience is None else patience),
                self._atomic("BEGIN IMMEDIATE"),
            ):
                migrations.upgrade(self)
                yield
        except NoRoom:
            self.refused |= patience is None
            raise
        self.refused = False

    @contextmanager
    def _atomic(self, begin: str) -> Iterator[None]:
        if not self._depth:
            end, undo = "COMMIT", ["ROLLBACK"]
        else:
            self._require_transaction()
            begin, end, undo = "SAVEPOINT s", "RELEASE s", ["ROLLBACK TO s", "RELEASE s"]
        self.rows(begin)
        self._depth += 1
        try:
            yield
            self._require_transaction()
            self.rows(end)
        except BaseException:
            if self._sqlite.in_transaction:
                for statement in undo:
                    self.rows(statement)
            raise
        finally:
            self._depth -= 1

    def _require_transaction(self) -> None:
        """A full disk makes SQLite roll everything back, even if the caller catches the error."""
        if not self._sqlite.in_transaction:
            raise NoRoom(f"The disk that holds {self.path} is full or failing.")

    @contextmanager
    def _waiting(self, seconds: float) -> Iterator[None]:
        with self._lock:
            before = self.value("PRAGMA busy_timeout")
            self.rows(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
            try:
                yield
            finally:
                self.rows(f"PRAGMA busy_timeout = {before}")


def connect(path: Path, patience: float, mode: str = "rw") -> sqlite3.Connection:
    return sqlite3.connect(
        f"{path.resolve().as_uri()}?mode={mode}",
        uri=True,
        timeout=patience,
        isolation_level=None,
        check_same_thread=False,
    )
