"""The check that every output gets before a run starts."""

import os
from contextlib import suppress
from pathlib import Path

from foveate.nodes.outputs.kinds import Kind
from foveate.stream.errors import InputError


def check_writable(path: Path, kind: Kind | None = None) -> None:
    """Refuse a file that cannot be written, or that is not of this kind, without touching it.

    Give no kind only where an existing file is never replaced.
    """
    try:
        cause = _obstacle(path, kind)
    except OSError as error:
        cause = error.strerror
    if cause:
        raise InputError(f"Cannot write {path}: {cause}.")


def _obstacle(path: Path, kind: Kind | None) -> str | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        path.stat()  # `is_dir` and its like hide every error
    if path.is_dir():
        return "it is a folder"
    if not path.parent.is_dir():
        return f"there is no folder {path.parent}"
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        return "permission is denied"
    if path.is_block_device():
        return "it is a disk"
    if kind and path.is_file() and path.stat().st_size and not kind.matches(path):
        return f"it exists and is not {kind.name}, so it is left as it is"
    return None
