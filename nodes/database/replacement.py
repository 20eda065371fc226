"""Noticing that the database was deleted or replaced while open.

The same ids mean other objects in another file, so a run must not write to it.
"""

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from foveate.nodes.database.connection import Connection

_GRAIN = 2.0  # seconds within which two writes may leave the same time, on the coarsest file system
_SAMPLED_VIEWS = 8  # the newest, whose checksums show whether the contents are the same


class OpenedFile:
    """What a connection remembers of the file that it opened."""

    def __init__(self, sql: Connection) -> None:
        self._sql = sql
        self._path = sql.path.absolute()
        self._journal = Path(f"{sql.path.resolve()}-journal")
        self._log = Path(f"{sql.path.resolve()}-wal")  # where commits go if another tool wants that
        self._status = self._stat()
        self._last_view: int | None = None
        self._samples: list[tuple[int, int]] = []
        self.overwritten = False  # in place, as by `cp`, so that the old contents are gone

    def is_replaced(self) -> bool:
        now, then = self._stat(), self._status
        return self.overwritten or not (now and then and os.path.samestat(now, then))

    def stamp(self) -> tuple[int, ...] | None:
        """What any further write will change; None while the last one is too recent for that."""
        now = self._stat()
        if now is None or time.time() - now.st_ctime < _GRAIN or self._log.exists():
            return None
        return now.st_dev, now.st_ino, now.st_size, now.st_mtime_ns, now.st_ctime_ns

    def is_readable(self) -> bool:
        """Whether the opened contents can still be read.

        A deleted file can, unless a new file at its path has a journal: SQLite would roll that
        back.
        """
        return not (self.overwritten or (self.is_replaced() and self._journal.exists()))

    def compare(self) -> None:
        """Within a transaction, set `overwritten` if a view differs or the last view id fell."""
        checksums = "SELECT view, checksum FROM descriptions"
        last = self._sql.value("SELECT seq FROM sqlite_sequence WHERE name = 'views'") or 0
        self.overwritten |= last < (self._last_view or 0) or any(
            self._sql.rows(f"{checksums} WHERE view = ? AND checksum != ?", *sample)
            for sample in self._samples
        )
        self._samples = self._sql.rows(f"{checksums} ORDER BY view DESC LIMIT {_SAMPLED_VIEWS}")
        self._last_view = last

    def note_unreadable(self) -> None:
        """A file that was valid and now is not is taken to be half overwritten by a copy."""
        self.overwritten |= self._last_view is not None

    def _stat(self) -> os.stat_result | None:
        try:
            return self._path.stat()
        except OSError:
            return None
