"""When each object was last seen."""

import time
from collections.abc import Iterable
from functools import partial

from foveate.nodes.database.batch import Batch
from foveate.nodes.database.connection import Connection
from foveate.nodes.database.ids import current_id


class Presence:
    def __init__(self, sql: Connection, batch: Batch) -> None:
        self._sql, self._batch = sql, batch

    def note(self, object_ids: Iterable[int], *, again: bool) -> None:
        now = time.time()
        for id_ in map(int, object_ids):
            self._batch.defer(("seen", id_, again), partial(self.write, id_, now, again))
        self._batch.save_if_due()

    def is_seen_again(self, object_id: int) -> bool:
        """Whether a note that it was seen again is still waiting to be saved."""
        return ("seen", object_id, True) in self._batch

    def write(self, object_id: int, when: float | None, again: bool) -> None:
        """Within a transaction. The id may have become an alias since."""
        self._sql.rows(
            "UPDATE objects SET last_seen = coalesce(max(last_seen, ?1), last_seen, ?1), "
            f"seen_again = seen_again OR ?2 WHERE id = {current_id('?3')}",
            *(when, again, object_id),
        )
