"""The check that every output gets before a run starts."""

import os
from pathlib import Path

from foveate.stream.errors import InputError


def check_writable(path: Path) -> None:
    """Refuse a file that cannot be written, without touching it."""
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: permission is denied.")
