"""Writes that a run makes on every frame. They wait, and are saved together in one commit."""

import time
from collections.abc import Callable, Hashable

from foveate.nodes.database.connection import BRIEF_TIMEOUT, Connection
from foveate.nodes.database.errors import NoRoom

PERIOD = 5.0  # seconds between commits; shorter wears flash memory
_RETRY = 0.1  # share of the period until a failed commit is tried again


class Batch:
    def __init__(self, sql: Connection) -> None:
        self._sql = sql
        self._writes: dict[Hashable, Callable[[], object]] = {}
        self._due = 0.0
        self.failure: str | None = None  # why the last attempt saved nothing
        self.after: Callable[[], object] = lambda: None  # runs last within each commit

    def __contains__(self, key: Hashable) -> bool:
        return key in self._writes

    def defer(self, key: Hashable, write: Callable[[], object]) -> None:
        """Queue `write`, in place of any under this key. It runs again if its commit fails."""
        self._writes[key] = write

    def save_if_due(self) -> None:
        if self._writes and time.monotonic() >= self._due:
            self.save(BRIEF_TIMEOUT)
            self._due = time.monotonic() + PERIOD * (_RETRY if self._writes else 1)

    def save(self, patience: float) -> None:
        if not self._writes:
            return
        try:
            with self._sql.transaction(patience):
                for write in self._writes.values():
                    write()
                self.after()
        except NoRoom as error:  # they stay for the next attempt; recognition must go on
            self.failure = str(error)
        else:
            self.failure = None
            self._writes.clear()

    def close(self, patience: float) -> None:
        try:
            self.save(patience)
        finally:
            self._writes.clear()
