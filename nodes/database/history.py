"""The visits in the file, and the picture of where each named object was last seen."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from foveate.nodes.database.connection import Connection
from foveate.nodes.database.errors import damaged
from foveate.nodes.database.ids import ALL_IDS, current_id
from foveate.nodes.database.records import checksum
from foveate.nodes.database.schema import MOMENT
from foveate.nodes.database.visits import LastSeen, Visit
from foveate.nodes.settings.database import DatabaseSettings

_DAY = 86_400
_LATEST = 2e11  # seconds since 1970; a later date is a mistake, which no calendar could show
_STEP = 2000  # visits that one write removes for their age, or reads under one lock
_ERASED_AT_ONCE = 50  # visits that are erased between two checks of the file's size
_MANY = 20_000  # visits of one camera from which the index by time is faster than sorting
_FACTS = "start, end, at, x0, y0, x1, y1, confidence, x, y, z"
_VISITS = f"""
    SELECT {MOMENT}, visits.id, recorded, recording, played, visits.object,
        objects.id, objects.name, camera, sources.name, {_FACTS}
    FROM visits CROSS JOIN sources ON sources.id = source
    CROSS JOIN objects ON objects.id = {current_id("visits.object")}
"""
_SOURCE = "camera IS ? AND name IS ? AND recording IS ?"
# A recording that was read without a camera's name is the same under any.
_SAME_RECORDING = "recording = ?1 AND (camera IS NULL OR ?2 IS NULL OR camera = ?2)"


class Entry(NamedTuple):
    """A visit, with the columns of its row that users do not see."""

    visit: Visit
    recording: str | None  # the fingerprint of the file that it was seen in
    recorded: float  # when it was stored, in seconds since 1970
    played: float | None = None  # seconds of its recording that runs have played

    def under(self, object_id: int) -> Entry:
        return self._replace(visit=replace(self.visit, id=object_id))


class History:
    """Objects are given by their current ids. Writes need a transaction round them."""

    def __init__(self, sql: Connection, settings: DatabaseSettings) -> None:
        self._sql = sql
        self._max_age, self._limit = settings.history_days * _DAY, settings.max_megabytes * 1e6

    def newest(
        self,
        object_id: int | None,
        camera: str | None,
        since: float | None,
        until: float | None,
        limit: int | None,
    ) -> list[Visit]:
        """The visits that pass these filters, newest first.

        One without a date is ordered by when it was recorded, and `since` or `until` leaves it out.
        """
        tests, values, moment = ["1"], list[object](), MOMENT
        with self._sql.snapshot():
            if camera is not None:
                own = "source IN (SELECT id FROM sources WHERE camera = ?)"
                # With few visits, find them by camera and sort them. With many, walk the index by
                # time. A unary plus keeps SQLite from using the other index.
                count = f"SELECT 1 FROM visits WHERE {own} LIMIT 1 OFFSET {_MANY}"
                many = self._sql.rows(count, _as_text(camera))
                tests.append(f"+{own}" if many else own)
                values.append(_as_text(camera))
                moment = MOMENT if many else f"+{MOMENT}"
            for sign, bound in (">=", since), ("<=", until):
                if bound is not None:
                    tests.append(f"at NOT NULL AND {moment} {sign} ?")
                    values.append(bound)
            # One query for each id, as the index has each one's visits in order already.
            ids = [] if object_id is None else self._sql.rows(ALL_IDS[1:-1], object_id)
            order = f"ORDER BY {moment} DESC, id DESC LIMIT {-1 if limit is None else limit}"
            rows = []
            for whose in [f"object = {id_}" for (id_,) in ids] or ["1"]:
                chosen = f"SELECT id FROM visits WHERE {' AND '.join([*tests, whose])} {order}"
                rows += self._sql.rows(f"{_VISITS} WHERE visits.id IN ({chosen})", *values)
        return [_visit(row) for row in sorted(rows, key=lambda row: row[:2], reverse=True)[:limit]]

    def entries(self) -> Iterator[list[Entry]]:
        """Every visit under the id that it was recorded for, in steps that hold up no run."""
        query, last = f"{_VISITS} WHERE visits.id > ? ORDER BY visits.id LIMIT {_STEP}", 0
        while rows := self._sql.rows(query, last):
            yield [Entry(_visit(row), row[3], row[2], row[4]).under(row[5]) for row in rows]
            last = rows[-1][1]

    def covered(self, recording: str, camera: str | None) -> tuple[float, dict[int, float]]:
        """How far runs have played a recording, and where each object's last visit in it ends."""
        sources = f"FROM sources WHERE {_SAME_RECORDING}"
        ends = f"""
            SELECT {current_id("visits.object")}, max(end) FROM visits
            WHERE source IN (SELECT id {sources}) GROUP BY 1
        """
        with self._sql.snapshot():
            played = self._sql.value(f"SELECT max(played) {sources}", recording, camera)
            last = dict(self._sql.rows(ends, recording, camera))
        return -math.inf if played is None else played, last

    def picture(self, object_id: int) -> LastSeen | None:
        query = "SELECT visit, checksum, jpeg FROM last_seen WHERE object = ?"
        with self._sql.snapshot():
            for row, crc, jpeg in self._sql.rows(query, object_id):
                found = self._sql.rows(f"{_VISITS} WHERE visits.id = ?", row)
                if not (found and isinstance(jpeg, bytes) and checksum(jpeg) == crc):
                    raise damaged(self._sql.path, f"a picture of object {object_id} is garbled")
                return LastSeen(_visit(found[0]), jpeg)
        return None

    def write(self, entry: Entry, row: int | None = None) -> int | None:
        """Add a visit, or bring its row up to date. None if the object has been forgotten."""
        visit = entry.visit
        if not self._sql.rows(f"SELECT 1 FROM objects WHERE id = {current_id('?1')}", visit.id):
            return None
        key = visit.id, self._source(visit, entry.recording)
        place = *visit.box, visit.confidence, *(visit.position or [None] * 3)
        at = visit.at if visit.at is not None and 0 <= visit.at < _LATEST else None
        facts = entry.recorded, visit.start, visit.end, at, *place
        # The row may be another visit's by now, if its own was erased or never committed.
        if row and self._sql.rows(
            f"UPDATE visits SET (recorded, {_FACTS}) = (?{', ?' * 11}) "
            "WHERE id = ? AND object = ? AND source = ? AND start >= ? AND end <= ? RETURNING 1",
            *(*facts, row, *key, visit.start, visit.end),
        ):
            return row
        return self._sql.insert(
            f"INSERT INTO visits (object, source, recorded, {_FACTS}) VALUES (?{', ?' * 13})",
            *(*key, *facts),
        )

    def add(self, entries: Sequence[Entry]) -> int:
        """Write those that the history lacks, and return their number."""
        new = [entry for entry in entries if self._max_age and not self._has(entry)]
        count = sum(self.write(entry) is not None for entry in new)
        for recording, camera, played in {(e.recording, e.visit.camera, e.played) for e in new}:
            if recording and played is not None:
                self.note_played(recording, camera, played)
        return count

    def remove(self, row: int, visit: Visit) -> None:
        self._delete("id = ? AND object = ? AND start >= ?", row, visit.id, visit.start)

    def note_played(self, recording: str, camera: str | None, seconds: float) -> None:
        self._sql.rows(
            "UPDATE sources SET played = max(coalesce(played, ?3), ?3) "
            "WHERE recording = ?1 AND camera IS ?2",
            *(recording, camera, seconds),
        )

    def set_picture(self, row: int, jpeg: bytes | None) -> None:
        """Make `jpeg` the object's last-seen picture, unless a later visit has one.

        None only erases the picture of this visit or an earlier one.
        """
        owner = f"SELECT {current_id('visits.object')}, {MOMENT} FROM visits WHERE id = ?"
        for object_id, moment in self._sql.rows(owner, row):
            self._sql.rows(
                "DELETE FROM last_seen WHERE object = ?1 AND "
                f"(visit = ?2 OR (SELECT {MOMENT} FROM visits WHERE id = visit) <= ?3)",
                *(object_id, row, moment),
            )
            if jpeg is not None:
                self._sql.rows(
                    "INSERT OR IGNORE INTO last_seen "
                    "SELECT ?, id, ?, ? FROM objects WHERE id = ? AND name NOT NULL",
                    *(row, checksum(jpeg), jpeg, object_id),
                )

    def adopt_picture(self, object_id: int, seen: LastSeen) -> None:
        """Store a last-seen picture from another file. Its visit must have been added."""
        query = f"SELECT id FROM visits WHERE object IN {ALL_IDS} AND start = ?2 AND end = ?3"
        visit = seen.visit
        for (row,) in self._sql.rows(
            f"{query} AND at IS ?4", object_id, visit.start, visit.end, visit.at
        ):
            self.set_picture(row, seen.jpeg)

    def take_pictures(self, object_id: int) -> list[tuple[int, bytes]]:
        """Remove an object's picture, and return it as `set_picture` takes it."""
        query = "DELETE FROM last_seen WHERE object = ? RETURNING visit, jpeg"
        return self._sql.rows(query, object_id)

    def erase(self, object_id: int | None, *, pictures_only: bool = False) -> int:
        """Erase one object's visits or pictures, or everyone's. Returns their number."""
        test = f"object IN {ALL_IDS}" if object_id else "?1 IS NULL"
        if pictures_only:
            return len(self._sql.rows(f"DELETE FROM last_seen WHERE {test} RETURNING 1", object_id))
        return self._delete(test, object_id)

    def trim(self) -> bool:
        """Keep within the size and the age that the settings allow. True if more may be too old."""
        self.erase_oldest(0)
        old = f"id IN (SELECT id FROM visits WHERE recorded < ? LIMIT {_STEP})"
        return bool(self._max_age) and self._delete(old, time.time() - self._max_age) == _STEP

    def erase_oldest(self, size: int) -> None:
        """Erase the oldest visits until so many bytes fit within the limit, or none is left."""
        oldest = f"id IN (SELECT id FROM visits ORDER BY recorded LIMIT {_ERASED_AT_ONCE})"
        while self._sql.used_bytes() + size > self._limit and self._delete(oldest):
            pass

    def _delete(self, test: str, *values: object) -> int:
        self._sql.rows(f"DELETE FROM visits WHERE {test}", *values)
        if count := int(self._sql.value("SELECT changes()")):
            unused = "NOT EXISTS (SELECT 1 FROM visits WHERE source = sources.id)"
            self._sql.rows(f"DELETE FROM sources WHERE {unused}")
        return count

    def _source(self, visit: Visit, recording: str | None) -> int:
        key = visit.camera, visit.source and _as_text(visit.source), recording
        return self._sql.value(f"SELECT id FROM sources WHERE {_SOURCE}", *key) or self._sql.insert(
            "INSERT INTO sources (camera, name, recording) VALUES (?, ?, ?)", *key
        )

    def _has(self, entry: Entry) -> bool:
        """Whether the history has this visit. In a recording, any that overlaps it counts."""
        visit = entry.visit
        same = f"{current_id('visits.object')} = {current_id('?5')}"
        if entry.recording is None:
            moment = entry.recorded if visit.at is None else visit.at
            test = f"{MOMENT} = ?1 AND start = ?3 AND end = ?4 AND {same}"
            values: tuple[object, ...] = moment, None
        else:
            sources = f"SELECT id FROM sources WHERE {_SAME_RECORDING}"
            test = f"source IN ({sources}) AND end >= ?3 AND start <= ?4 AND {same}"
            values = entry.recording, visit.camera
        query = f"SELECT 1 FROM visits WHERE {test} LIMIT 1"
        return bool(self._sql.rows(query, *values, visit.start, visit.end, visit.id))


def _as_text(name: str) -> str:
    """A file's name, or an argument, may have bytes that are not text."""
    return name.encode(errors="replace").decode()


def _visit(row: Sequence[Any]) -> Visit:
    id_, name, camera, source, start, end, at, x0, y0, x1, y1, confidence, x, y, z = row[6:]
    position = None if z is None else (x, y, z)
    return Visit(id_, name, camera, source, start, end, at, (x0, y0, x1, y1), confidence, position)
