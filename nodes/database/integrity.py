"""Finding damage. SQLite checks its trees but not the blobs in them, so those carry checksums."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from foveate.nodes.database import schema
from foveate.nodes.database.connection import Connection
from foveate.nodes.database.errors import damaged
from foveate.nodes.database.records import Description, checksum

SMALL_BYTES = 32_000_000  # a file up to this size is checked in full whenever it is opened
STEP = 32  # views read under one lock; more is faster, and holds up a learner's commit for longer

_BLOBS = {"descriptions": "outline, features, keypoints, descriptors", "pictures": "jpeg"}
_NONSENSE = """
    SELECT 1 FROM objects WHERE id < 1 OR typeof(name) NOT IN ('text', 'null')
        OR NOT learned_at BETWEEN 0 AND 2e11 OR NOT last_seen BETWEEN 0 AND 2e11
        OR NOT EXISTS (SELECT 1 FROM views WHERE object = objects.id)
    UNION ALL SELECT 1 FROM views WHERE object NOT IN (SELECT id FROM objects)
    UNION ALL SELECT 1 FROM aliases
        WHERE object NOT IN (SELECT id FROM objects) OR id IN (SELECT id FROM objects)
"""


def check_on_opening(connection: Connection) -> bool:
    """Check all of a small file, and all but the blobs of a large one. True if it was all."""
    layout = connection.rows("SELECT sql FROM sqlite_master WHERE name NOT LIKE 'sqlite_%'")
    if {sql for (sql,) in layout} != set(schema.STATEMENTS):
        raise damaged(connection.path, "its tables are not foveate's")
    if connection.path.stat().st_size <= SMALL_BYTES:
        check_everything(connection)
        return True
    _check_trees(connection, "(objects)", "(aliases)", "(views)")
    return False


def check_everything(connection: Connection) -> None:
    _check_trees(connection, "")
    view_ids = [view_id for (view_id,) in connection.rows("SELECT id FROM views ORDER BY id")]
    for table in _BLOBS:
        for _ in checked_blobs(connection, table, view_ids):
            pass


def checked_blobs(
    connection: Connection, table: str, view_ids: Sequence[int]
) -> Iterator[tuple[int, int, int, list[Any]]]:
    """The id, object, `taught` and blobs of each of these views that still exists."""
    query = f"""
        SELECT views.id, object, taught, checksum, {_BLOBS[table]}
        FROM json_each(?) AS wanted CROSS JOIN views ON views.id = wanted.value
        LEFT JOIN {table} ON view = views.id
    """
    for start in range(0, len(view_ids), STEP):
        step = json.dumps([int(view_id) for view_id in view_ids[start : start + STEP]])
        for view_id, object_id, taught, crc, *blobs in connection.rows(query, step):
            if not (
                all(isinstance(blob, bytes) for blob in blobs)
                and checksum(*blobs) == crc
                and (table == "pictures" or Description(*blobs).is_well_formed())
            ):
                raise damaged(connection.path, f"a view of object {object_id} is garbled")
            yield view_id, object_id, taught, blobs


def _check_trees(connection: Connection, *scopes: str) -> None:
    for scope in scopes:
        if connection.value(f"PRAGMA integrity_check{scope}") != "ok":
            raise damaged(connection.path, "its pages do not fit together")
    if connection.rows(_NONSENSE):
        raise damaged(connection.path, "its tables contradict each other")
