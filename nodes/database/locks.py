"""One run may learn for each camera's name. A second would record everything twice."""

import hashlib
import sqlite3
from contextlib import closing
from glob import escape
from pathlib import Path

from foveate.nodes.database.connection import connect
from foveate.nodes.database.errors import explain
from foveate.nodes.database.location import touch_private
from foveate.stream.errors import InputError

HANDOVER = 1.0  # seconds to wait for a learner that is just ending


class LearnerLock:
    """An empty file beside the database, locked until `release` or the death of the process."""

    def __init__(self, database: Path, camera: str | None) -> None:
        # Hashed, as a camera's name may have characters that a file's name may not.
        own = f"-{hashlib.sha256(ascii(camera).encode()).hexdigest()[:12]}" if camera else ""
        self._path = Path(f"{database.resolve()}-learner{own}")
        touch_private(self._path)
        try:
            self._holder = connect(self._path, HANDOVER, "rwc")
        except sqlite3.Error as error:
            raise explain(database, error) from error
        try:
            self._holder.execute("PRAGMA journal_mode = OFF")
            self._holder.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            self._holder.close()
            raise InputError(
                f"Another foveate is already learning into {database}"
                f"{f' as the camera {camera!r}' if camera else ''}; "
                "stop it, give each run its own --camera NAME, or run with --no-learn."
            ) from error

    def release(self) -> None:
        self._holder.close()
        self._path.unlink(missing_ok=True)


def lock_files(database: Path) -> list[Path]:
    database = database.resolve()
    return list(database.parent.glob(f"{escape(database.name)}-learner*"))


def has_learner(database: Path) -> bool:
    for path in lock_files(database):
        try:
            with closing(connect(path, 0, "ro")) as probe:
                probe.execute("PRAGMA user_version")
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                return True
    return False
