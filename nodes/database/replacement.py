"""Noticing that the file is no longer the one that was opened. Ids mean other things there."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from foveate.nodes.database.connection import Connection

_WITNESSES = 8  # newest views, by whose checksums the file is known again


class Original:
    """The file as a connection knows it."""

    def __init__(self, sql: Connection) -> None:
        self._sql = sql
        self._path = sql.path.absolute()
        self._journal = Path(f"{sql.path.resolve()}-journal")
        self._status = self._stat()
        self._last_view: int | None = None
        self._witnesses: list[tuple[int, int]] = []
        self.overwritten = False  # as `cp` does; the old contents are then gone for good

    def is_replaced(self) -> bool:
        now, then = self._stat(), self._status
        return self.overwritten or not (now and then and os.path.samestat(now, then))

    def is_readable(self) -> bool:
        """A deleted file is, except beside its successor's journal: SQLite would roll that back."""
        return not (self.overwritten or (self.is_replaced() and self._journal.exists()))

    def compare(self) -> None:
        """Within a transaction, see that no view has changed and no view's id is free again."""
        checksums = "SELECT view, checksum FROM descriptions"
        last = self._sql.value("SELECT seq FROM sqlite_sequence WHERE name = 'views'") or 0
        self.overwritten |= last < (self._last_view or 0) or any(
            self._sql.rows(f"{checksums} WHERE view = ? AND checksum != ?", *witness)
            for witness in self._witnesses
        )
        self._witnesses = self._sql.rows(f"{checksums} ORDER BY view DESC LIMIT {_WITNESSES}")
        self._last_view = last

    def note_nonsense(self) -> None:
        """A file that made sense before, and no longer does, is a copy that is half done."""
        self.overwritten |= self._last_view is not None

    def _stat(self) -> os.stat_result | None:
        try:
            return self._path.stat()
        except OSError:
            return None
