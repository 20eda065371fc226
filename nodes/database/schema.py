"""The layout of the file, which docs/database.md describes.

Files in users' hands have this layout. A change needs a new `VERSION`, code that still opens the
older ones, and a stored file of the new version in tests/nodes/database/formats.
"""

APPLICATION_ID = int.from_bytes(b"fove")
EXPORT_ID = int.from_bytes(b"fovx")  # the same layout, but never written to again
VERSION = 1
PAGE_BYTES = 8192

# Blobs have tables of their own, so that listing reads none and loading reads no pixels.
STATEMENTS = (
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
