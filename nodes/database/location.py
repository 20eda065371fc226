"""Where a database lies, and whether the file there may be used."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Literal

import platformdirs

from foveate.nodes.database import schema
from foveate.nodes.database.errors import disk_full, explain, foreign
from foveate.stream.errors import InputError

type File = str | os.PathLike[str]
type Mode = Literal["read", "write", "create"]

JOURNAL_BYTES = 16 * schema.PAGE_BYTES  # about what adding an object needs


def path_or_default(path: File | None) -> Path:
    if path is not None:
        return Path(path)
    return platformdirs.user_data_path("foveate", appauthor=False) / "objects.db"


def identify(path: Path) -> Literal["database", "export"]:
    """Refuse a missing, foreign or newer file, without taking a lock or making a side file."""
    if is_vacant(path):
        raise InputError(f"There is no database at {path}.")
    if not path.is_file():
        raise foreign(path)
    if not os.access(path, os.R_OK):
        raise InputError(f"You have no permission to read the database {path}.")
    # Not `open`: closing a plain descriptor would drop every lock this process has on the file.
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as peek:
            peek.execute("PRAGMA writable_schema = ON")  # or a commit under way looks like damage
            (application,) = peek.execute("PRAGMA application_id").fetchone()
            (version,) = peek.execute("PRAGMA user_version").fetchone()
    except sqlite3.Error as error:
        raise explain(path, error) from error
    if application not in (schema.APPLICATION_ID, schema.EXPORT_ID) or version < 1:
        raise foreign(path)
    if version > schema.VERSION:
        raise InputError(
            f"The database {path} has format {version}, which needs a newer foveate "
            f"(this one reads up to format {schema.VERSION})."
        )
    return "export" if application == schema.EXPORT_ID else "database"


def admit(path: Path, mode: Mode) -> bool:
    """Raise if the path rules out this mode. True if a new database is to be made there."""
    try:
        new = mode == "create" and is_vacant(path)
        if not new and identify(path) == "export" and mode != "read":
            raise InputError(f"{path} is an export; `foveate objects import` makes use of it.")
        if mode != "read":
            _check_changeable(path)
    except OSError as error:
        raise InputError(f"The database {path} cannot be opened: {error.strerror}.") from error
    return new


def is_vacant(path: Path) -> bool:
    """Whether a new database may be made here. An empty file holds nothing to lose."""
    return not path.exists() or (path.is_file() and path.stat().st_size == 0)


def _check_changeable(path: Path) -> None:
    """A commit needs the folder as well as the file, for its journal."""
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not folder.is_dir():
        raise InputError(f"The database {path} cannot be made, as {folder} is not a folder.")
    for place in (folder, path):
        if place.exists() and not os.access(place, os.W_OK):
            raise InputError(f"The database {path} cannot be written, as {place} is read-only.")


def check_space(path: Path, size: int) -> None:
    """Raise `NoRoom` unless the disk can take this many bytes, and a journal."""
    with suppress(OSError):  # the write itself will tell
        disk = shutil.disk_usage(path)
        if disk.total and disk.free < size + JOURNAL_BYTES:  # some file systems report no size
            raise disk_full(path)


def touch_private(path: Path) -> None:
    """Make an empty file that only its owner can read. SQLite gives its journal the same mode."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        elif path.stat().st_mode & 0o077:
            path.chmod(0o600)
    except OSError as error:
        raise InputError(f"{path} cannot be made: {error.strerror}.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """An empty private file that takes the place of `path` once it is complete."""
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"{path} cannot be written, as it is not a plain file.")
    try:
        descriptor, name = tempfile.mkstemp(".part", ".foveate-", target.parent)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error
    os.close(descriptor)
    draft = Path(name)
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
