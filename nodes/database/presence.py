"""When each object was last seen. A run says so every frame, so the notes are saved in batches."""

import time
from collections.abc import Iterable
from contextlib import suppress

from foveate.nodes.database.connection import BRIEFLY, Connection
from foveate.nodes.database.errors import NoRoom

PERIOD = 5.0  # seconds between commits; shorter wears flash memory


class Presence:
    def __init__(self, sql: Connection) -> None:
        self._sql = sql
        self._notes: dict[int, tuple[float, bool]] = {}
        self._due = 0.0

    def note(self, object_ids: Iterable[int], *, again: bool) -> None:
        now = time.time()
        for object_id in map(int, object_ids):
            _, already = self._notes.get(object_id, (now, False))
            self._notes[object_id] = (now, again or already)
        self.save_if_due()

    def seen_again(self) -> set[int]:
        """Of the notes that the file does not have yet."""
        return {object_id for object_id, (_, again) in self._notes.items() if again}

    def save_if_due(self) -> None:
        if self._notes and time.monotonic() >= self._due:
            self._due = time.monotonic() + PERIOD
            self._save(BRIEFLY)

    def close(self, patience: float) -> None:
        try:
            self._save(patience)
        finally:
            self._notes.clear()

    def write(self, object_id: int, when: float | None, again: bool) -> None:
        """Within a transaction. The id may have become an alias since."""
        self._sql.rows(
            "UPDATE objects SET last_seen = coalesce(max(last_seen, ?1), last_seen, ?1), "
            "seen_again = seen_again OR ?2 "
            "WHERE id = coalesce((SELECT object FROM aliases WHERE id = ?3), ?3)",
            *(when, again, object_id),
        )

    def _save(self, patience: float) -> None:
        if not self._notes:
            return
        with suppress(NoRoom):  # they stay for the next attempt; recognition must go on
            with self._sql.transaction(patience):
                for object_id, (when, again) in self._notes.items():
                    self.write(object_id, when, again)
            self._notes.clear()
