"""What a user has ruled out: things not to learn, things that an object is not, and merges."""

import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from foveate.nodes.database.connection import Connection
from foveate.nodes.database.errors import damaged
from foveate.nodes.database.ids import ALL_IDS, current_id
from foveate.nodes.database.records import DESCRIPTOR_BYTES, checksum

type Kind = Literal["never-again", "not"]
type Exemplar = dict[str, bytes]  # one view's embeddings by name, and its `DESCRIPTORS`

DESCRIPTORS = "sift"


class Refusal(Struct, frozen=True):
    """A thing that is never to be learned, or that is not to be taken for an object."""

    id: int
    kind: Kind
    object: int  # the id that the thing had, or the object that it is not
    name: str | None  # of that object
    made_at: float  # seconds since 1970


class Refusals:
    """Objects are given by their current ids. Writes need a transaction round them."""

    def __init__(self, sql: Connection) -> None:
        self._sql = sql

    def all(self) -> list[Refusal]:
        rows = self._sql.rows(
            "SELECT refusals.id, kind, coalesce(objects.id, object), "
            "coalesce(objects.name, refusals.name), made_at FROM refusals LEFT JOIN objects "
            f"ON kind = 'not' AND objects.id = {current_id('refusals.object')} ORDER BY refusals.id"
        )
        return [Refusal(*row) for row in rows]

    def exemplars(self, refusal_id: int) -> list[Exemplar]:
        query = "SELECT number, name, checksum, data FROM exemplars WHERE refusal = ? ORDER BY 1"
        found: dict[int, dict[str, bytes]] = defaultdict(dict)
        for number, name, crc, data in self._sql.rows(query, refusal_id):
            if not (
                isinstance(data, bytes)
                and len(data) % (DESCRIPTOR_BYTES if name == DESCRIPTORS else 2) == 0
                and checksum(str(name).encode(), data) == crc
            ):
                raise damaged(self._sql.path, f"refusal {refusal_id} is garbled")
            found[number][name] = data
        return list(found.values())

    def add(
        self,
        kind: Kind,
        object_id: int,
        name: str | None,
        exemplars: Iterable[Exemplar],
        made_at: float | None = None,
    ) -> Refusal:
        facts = kind, object_id, name if kind == "never-again" else None, made_at or time.time()
        refusal_id = self._sql.insert("INSERT INTO refusals VALUES (NULL, ?, ?, ?, ?)", *facts)
        for number, exemplar in enumerate(exemplars):
            for part, data in exemplar.items():
                self._sql.rows(
                    "INSERT INTO exemplars VALUES (?, ?, ?, ?, ?)",
                    *(refusal_id, number, part, checksum(part.encode(), data), data),
                )
        return Refusal(refusal_id, kind, object_id, name, facts[-1])

    def remove(self, refusal_id: int) -> None:
        self._sql.rows("DELETE FROM refusals WHERE id = ?", refusal_id)

    def parted(self) -> set[frozenset[int]]:
        """The pairs of objects that a user has said are two things."""
        query = (
            f"SELECT {current_id('partings.first')}, {current_id('partings.second')} FROM partings"
        )
        return set(map(frozenset, self._sql.rows(query)))

    def part(self, first: int, second: int) -> None:
        self._sql.rows("INSERT OR IGNORE INTO partings VALUES (?, ?)", *sorted((first, second)))

    def reunite(self, object_id: int) -> None:
        """Drop the partings that a merge into this object has overruled."""
        query = f"DELETE FROM partings WHERE first IN {ALL_IDS} AND second IN {ALL_IDS}"
        self._sql.rows(query, object_id)

    def erase(self, object_id: int) -> None:
        """Drop all that concerns an object which is being forgotten."""
        for test in (
            f"partings WHERE first IN {ALL_IDS} OR second IN {ALL_IDS}",
            f"refusals WHERE kind = 'not' AND object IN {ALL_IDS}",
        ):
            self._sql.rows(f"DELETE FROM {test}", object_id)
