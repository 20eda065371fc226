"""The layout of the file, which docs/database-format.md describes.

Files in users' hands have these statements word for word. A change to a released format needs a new
entry in `_ADDED`, and stored files of the new format in tests/nodes/database/formats.
"""

APPLICATION_ID = int.from_bytes(b"fove")
EXPORT_ID = int.from_bytes(b"fovx")  # the same layout, but never written to again
PAGE_BYTES = 8192
MOMENT = "coalesce(at, recorded)"  # by which visits are ordered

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
    """CREATE TABLE sizes (
    object INTEGER PRIMARY KEY,
    metres REAL NOT NULL,
    measured INTEGER NOT NULL
)""",
    """CREATE TABLE partings (
    first INTEGER NOT NULL,
    second INTEGER NOT NULL,
    PRIMARY KEY (first, second)
) WITHOUT ROWID""",
    """CREATE TABLE refusals (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    object INTEGER NOT NULL,
    name TEXT,
    made_at REAL NOT NULL
)""",
    """CREATE TABLE exemplars (
    refusal INTEGER NOT NULL REFERENCES refusals ON DELETE CASCADE,
    number INTEGER NOT NULL,
    name TEXT NOT NULL,
    checksum INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (refusal, number, name)
)""",
    """CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    camera TEXT,
    name TEXT,
    recording TEXT,
    played REAL
)""",
    """CREATE TABLE visits (
    id INTEGER PRIMARY KEY,
    object INTEGER NOT NULL,
    source INTEGER NOT NULL REFERENCES sources,
    recorded REAL NOT NULL,
    start REAL NOT NULL,
    end REAL NOT NULL,
    at REAL,
    x0 REAL NOT NULL,
    y0 REAL NOT NULL,
    x1 REAL NOT NULL,
    y1 REAL NOT NULL,
    confidence REAL NOT NULL,
    x REAL,
    y REAL,
    z REAL
)""",
    """CREATE TABLE last_seen (
    visit INTEGER PRIMARY KEY REFERENCES visits ON DELETE CASCADE,
    object INTEGER NOT NULL UNIQUE REFERENCES objects ON DELETE CASCADE,
    checksum INTEGER NOT NULL,
    jpeg BLOB NOT NULL
)""",
    f"CREATE INDEX visits_by_moment ON visits ({MOMENT})",
    f"CREATE INDEX visits_by_object ON visits (object, {MOMENT})",
    "CREATE INDEX visits_by_source ON visits (source, end)",
    "CREATE INDEX visits_by_age ON visits (recorded)",
)
_ADDED = (_FORMAT_1, _FORMAT_2)
VERSION = len(_ADDED)


def statements(*, after: int = 0, up_to: int = VERSION) -> list[str]:
    """The SQL that turns format `after` into format `up_to`."""
    return [statement for added in _ADDED[after:up_to] for statement in added]
