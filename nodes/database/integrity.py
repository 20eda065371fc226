"""Finding damage. SQLite checks its trees but not the blobs in them, so those carry checksums."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from foveate.nodes.database import schema
from foveate.nodes.database.connection import Connection
from foveate.nodes.database.errors import damaged
from foveate.nodes.database.records import Description, checksum

SMALL_BYTES = 32_000_000  # a file up to this size is checked in full whenever it is opened
MANY_VISITS = 10_000  # more are checked only as they are read, or every start would be slow
STEP = 32  # views read under one lock; more is faster, and holds up a learner's commit for longer

_BLOBS = {"descriptions": "outline, features, keypoints, descriptors", "pictures": "jpeg"}
_CONTRADICTIONS = """
    SELECT 1 FROM objects WHERE id < 1 OR typeof(name) NOT IN ('text', 'null')
        OR NOT learned_at BETWEEN 0 AND 2e11 OR NOT last_seen BETWEEN 0 AND 2e11
        OR NOT EXISTS (SELECT 1 FROM views WHERE object = objects.id)
    UNION ALL SELECT 1 FROM views WHERE object NOT IN (SELECT id FROM objects)
    UNION ALL SELECT 1 FROM aliases
        WHERE object NOT IN (SELECT id FROM objects) OR id IN (SELECT id FROM objects)
    UNION ALL SELECT 1 FROM merges WHERE id NOT IN (SELECT id FROM aliases)
        OR typeof(name) NOT IN ('text', 'null')
    UNION ALL SELECT 1 FROM sizes WHERE NOT metres BETWEEN 1e-300 AND 1e300
    UNION ALL SELECT 1 FROM refusals WHERE kind NOT IN ('never-again', 'not')
        OR typeof(name) NOT IN ('text', 'null') OR NOT made_at BETWEEN 0 AND 2e11
"""


def check_on_opening(connection: Connection) -> bool:
    """Check a small file in full, and a large one without its blobs. True if in full."""
    with connection.snapshot():
        layout = connection.rows("SELECT sql FROM sqlite_master WHERE name NOT LIKE 'sqlite_%'")
        version = connection.value("PRAGMA user_version")
    if {sql for (sql,) in layout} != set(schema.statements(up_to=version)):
        raise damaged(connection.path, "its tables are not foveate's")
    if connection.path.stat().st_size <= SMALL_BYTES and not _has_long_history(connection):
        check_everything(connection)
        return True
    _check_trees(connection, "(objects)", "(aliases)", "(views)", "(merges)", "(origins)")
    return False


def check_everything(connection: Connection) -> None:
    if _has_long_history(connection):
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'visits'"
        _check_trees(connection, *(f"({name})" for (name,) in connection.rows(tables)))
    else:
        _check_trees(connection, "")
    view_ids = [view_id for (view_id,) in connection.rows("SELECT id FROM views ORDER BY id")]
    for table in _BLOBS:
        for _ in checked_blobs(connection, table, view_ids):
            pass
    for step in in_steps(view_ids):
        checked_embeddings(connection, step)


def in_steps(view_ids: Sequence[int]) -> Iterator[list[int]]:
    for start in range(0, len(view_ids), STEP):
        yield [int(view_id) for view_id in view_ids[start : start + STEP]]


def checked_blobs(
    connection: Connection, table: str, view_ids: Sequence[int]
) -> Iterator[tuple[int, int, int, list[Any]]]:
    """The id, object, `taught` and blobs of each of these views that still exists."""
    query = f"""
        SELECT views.id, object, taught, checksum, {_BLOBS[table]}
        FROM json_each(?) AS wanted CROSS JOIN views ON views.id = wanted.value
        LEFT JOIN {table} ON view = views.id
    """
    for step in in_steps(view_ids):
        for view_id, object_id, taught, crc, *blobs in connection.rows(query, json.dumps(step)):
            if not (
                all(isinstance(blob, bytes) for blob in blobs)
                and checksum(*blobs) == crc
                and (table == "pictures" or Description(*blobs).is_well_formed())
            ):
                raise damaged(connection.path, f"a view of object {object_id} is garbled")
            yield view_id, object_id, taught, blobs


def checked_embeddings(connection: Connection, step: list[int]) -> dict[int, dict[str, bytes]]:
    """Each view's vectors by name; a view that has none gives an empty mapping."""
    query = """
        SELECT view, object, name, checksum, vector
        FROM json_each(?) AS wanted CROSS JOIN views ON views.id = wanted.value
        CROSS JOIN embeddings ON view = views.id
    """
    found: dict[int, dict[str, bytes]] = defaultdict(dict)
    for view_id, object_id, name, crc, vector in connection.rows(query, json.dumps(step)):
        if not (
            isinstance(name, str)
            and isinstance(vector, bytes)
            and len(vector) % 2 == 0
            and checksum(name.encode(), vector) == crc
        ):
            raise damaged(connection.path, f"a view of object {object_id} is garbled")
        found[view_id][name] = vector
    return found


def _has_long_history(connection: Connection) -> bool:
    span = "SELECT (SELECT max(id) FROM visits) - (SELECT min(id) FROM visits)"
    return bool((connection.value(span) or 0) > MANY_VISITS)


def _check_trees(connection: Connection, *scopes: str) -> None:
    for scope in scopes:
        if connection.value(f"PRAGMA integrity_check{scope}") != "ok":
            raise damaged(connection.path, "its pages do not fit together")
    if connection.rows(_CONTRADICTIONS):
        raise damaged(connection.path, "its tables contradict each other")
