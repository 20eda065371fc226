"""The layout of the file, which docs/database.md describes.

Files in users' hands have these statements word for word. A change to a released format needs a new
entry in `_ADDED`, and stored files of the new format in tests/nodes/database/formats.
"""

APPLICATION_ID = int.from_bytes(b"fove")
EXPORT_ID = int.from_bytes(b"fovx")  # the same layout, but never written to again
PAGE_BYTES = 8192

# Blobs have tables of their own, so that listing reads none and loading reads no pixels.
_FORMAT_1 = (
    """CREATE TABLE objects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT UNIQUE,
    learned_at REAL NOT NULL,
    last_seen REAL,
    seen_again INTEGER NOT NULL DEFAULT 0
)""",
    """CREATE TABLE aliases (
    id INTEGER PRIMARY KEY,
    object INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE
)""",
    """CREATE TABLE views (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    object INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
    taught INTEGER NOT NULL,
    bytes INTEGER NOT NULL
)""",
    """CREATE TABLE descriptions (
    view INTEGER PRIMARY KEY REFERENCES views ON DELETE CASCADE,
    checksum INTEGER NOT NULL,
    outline BLOB NOT NULL,
    features BLOB NOT NULL,
    keypoints BLOB NOT NULL,
    descriptors BLOB NOT NULL
)""",
    """CREATE TABLE pictures (
    view INTEGER PRIMARY KEY REFERENCES views ON DELETE CASCADE,
    checksum INTEGER NOT NULL,
    jpeg BLOB NOT NULL
)""",
    "CREATE INDEX aliases_by_object ON aliases (object)",
    "CREATE INDEX views_by_object ON views (object, taught, bytes)",
)
_FORMAT_2 = (
    """CREATE TABLE embeddings (
    view INTEGER NOT NULL REFERENCES views ON DELETE CASCADE,
    name TEXT NOT NULL,
    checksum INTEGER NOT NULL,
    vector BLOB NOT NULL,
    PRIMARY KEY (view, name)
)""",
    """CREATE TABLE merges (
    id INTEGER PRIMARY KEY REFERENCES aliases ON DELETE CASCADE,
    heir INTEGER NOT NULL,
    name TEXT,
    learned_at REAL NOT NULL,
    last_seen REAL,
    seen_again INTEGER NOT NULL
)""",
    """CREATE TABLE origins (
    view INTEGER PRIMARY KEY REFERENCES views ON DELETE CASCADE,
    object INTEGER NOT NULL
)""",
)
_ADDED = (_FORMAT_1, _FORMAT_2)
VERSION = len(_ADDED)


def statements(*, after: int = 0, up_to: int = VERSION) -> list[str]:
    """What turns one format into a later one."""
    return [statement for added in _ADDED[after:up_to] for statement in added]
