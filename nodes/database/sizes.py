"""Each object's longest side. A size that a user gave wins over one that depth measured."""

from functools import partial

from msgspec import Struct

from foveate.nodes.database.batch import Batch
from foveate.nodes.database.connection import Connection
from foveate.nodes.database.ids import ALL_IDS, current_id
from foveate.stream.errors import InputError

SMALLEST, LARGEST = 1e-6, 1e6  # metres
_CHANGE = 0.01  # share by which a measured size must differ to be worth a write


class Size(Struct, frozen=True):
    metres: float
    measured: bool  # by depth; else a user gave it


class Sizes:
    """Held in memory, as a run asks on every frame. `load` takes up what has changed."""

    def __init__(self, sql: Connection, batch: Batch) -> None:
        self._sql, self._batch = sql, batch
        self._stored: dict[int, Size] = {}
        self._measured: dict[int, Size] = {}
        self.remembering = False  # whether measurements are saved

    def load(self) -> dict[int, Size]:
        rows = self._sql.rows(
            f"SELECT {current_id('sizes.object')} AS heir, metres, measured FROM sizes "
            "ORDER BY measured DESC, object = heir"
        )
        self._stored = {heir: Size(metres, bool(measured)) for heir, metres, measured in rows}
        return self._stored

    def get(self, object_id: int) -> Size | None:
        stored = self._stored.get(object_id)
        return stored if stored and not stored.measured else self._measured.get(object_id, stored)

    def measure(self, object_id: int, metres: float) -> None:
        """Note what depth shows."""
        known = self.get(object_id)
        if not SMALLEST <= metres <= LARGEST or (
            known and (not known.measured or abs(metres / known.metres - 1) < _CHANGE)
        ):
            return
        size = self._measured[object_id] = Size(float(metres), measured=True)
        if self.remembering:
            self._batch.defer(("size", object_id), partial(self.offer, object_id, size))

    def offer(self, object_id: int, size: Size) -> None:
        """Within a transaction, store a size unless the object has one that a user gave."""
        self._sql.rows(
            f"INSERT INTO sizes SELECT id, ?2, ?3 FROM objects WHERE id = {current_id('?1')} "
            "ON CONFLICT DO UPDATE SET metres = ?2, measured = ?3 WHERE measured",
            *(object_id, size.metres, size.measured),
        )

    def give(self, object_id: int, metres: float | None) -> None:
        """Within a transaction, store a user's size, or erase whichever the object has."""
        if metres is None:
            self._sql.rows(f"DELETE FROM sizes WHERE object IN {ALL_IDS}", object_id)
        elif isinstance(metres, int | float) and SMALLEST <= metres <= LARGEST:
            self._sql.rows("INSERT OR REPLACE INTO sizes VALUES (?, ?, 0)", object_id, metres)
        else:
            raise InputError(f"A size must be a number of metres above 0, not {metres!r}.")
