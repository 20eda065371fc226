"""What can go wrong with a database, in the user's words."""

import sqlite3
from pathlib import Path

from foveate.stream.errors import FoveateError, InputError


class NoRoom(FoveateError):
    """Nothing can be stored just now, and nothing was changed."""


class Busy(NoRoom):
    """Another program has held the file for too long."""


class Replaced(NoRoom):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"The database {path} was deleted or replaced while in use; "
            "start again to use what is there now."
        )


class Missing(InputError):
    """No such object or view. Another process may have just removed it."""


class Outdated(Missing):
    """Another process has just changed the file, so a decision must be made again."""


class NameTaken(InputError):
    def __init__(self, name: str, holder: int) -> None:
        super().__init__(
            f"Object {holder} is already called {name!r}; merge the two if they are one thing."
        )
        self.holder = holder


class SamePicture(InputError):
    def __init__(self, name: str, holder: int, first: str) -> None:
        super().__init__(
            f"That picture is taught already, as {first!r} (object {holder}), so it cannot be "
            f"{name!r} too; `foveate objects rename` changes that name, and "
            "`foveate objects merge` makes two objects one."
        )


def damaged(path: Path, detail: object) -> InputError:
    return InputError(f"The database {path} is damaged ({detail}); restore it from an export.")


def disk_full(path: Path) -> NoRoom:
    return NoRoom(f"The disk that holds {path} is full.")


def foreign(path: Path) -> InputError:
    return InputError(f"{path} is not a foveate database.")


def explain(path: Path, error: sqlite3.Error) -> FoveateError:
    """The user's error for one of SQLite's."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)  # text that is not UTF-8
    if code == sqlite3.SQLITE_READONLY_ROLLBACK:
        return InputError(
            f"The last write to {path} was interrupted; open it once where it can be written."
        )
    match code & 0xFF:
        case sqlite3.SQLITE_FULL:
            return disk_full(path)
        case sqlite3.SQLITE_BUSY:
            return Busy(f"Another program is holding the database {path}.")
        case sqlite3.SQLITE_IOERR | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN:
            # Quotas, a lack of inodes and a card that turned read-only all end up here.
            return NoRoom(f"The disk refuses access to {path} ({error}).")
        case sqlite3.SQLITE_NOTADB:
            return foreign(path)
    return damaged(path, error)
