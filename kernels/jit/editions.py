"""The folder that holds the machine code of this edition of the kernels.

It lies outside the installed package, where pip would leave it behind. Installs with the same
sources share one folder, and installs with other sources leave each other's alone.
"""

import hashlib
import os
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import numba
import platformdirs

# An edition is removed once it is neither among the last few used nor was used lately.
_KEPT = 8
_LATELY = 24 * 3600  # seconds
_PREFIX = "foveate-edition-"


@cache
def edition_folder() -> Path | None:
    """In NUMBA_CACHE_DIR, else the user's cache, else the temporary folder, else nowhere."""
    name = _PREFIX + _fingerprint()
    for home in _chosen_home, _user_home, _temporary_home:
        with suppress(OSError):
            folder = home() / name
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            with suppress(OSError):  # another process may be clearing up too
                os.utime(folder)
                _remove_old_editions(folder.parent)
            return folder
    return None


def _fingerprint() -> str:
    """Of all the kernels' files, since a kernel compiles in what it uses from any of them."""
    root = Path(__file__).parents[1]
    digest = hashlib.sha256(f"{numba.__version__} {sys.implementation.cache_tag}".encode())
    for path in sorted(root.rglob("[!.]*.*")):
        if path.is_file() and path.parent.name not in ("__pycache__", "trained"):
            digest.update(os.fsencode(path.relative_to(root)))
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]


def _remove_old_editions(home: Path) -> None:
    used = {folder: folder.stat().st_mtime for folder in home.glob(f"{_PREFIX}*")}
    for folder in sorted(used, key=used.__getitem__)[:-_KEPT]:
        if used[folder] < time.time() - _LATELY:
            shutil.rmtree(folder, ignore_errors=True)


def _chosen_home() -> Path:
    if not numba.config.CACHE_DIR:
        raise FileNotFoundError("NUMBA_CACHE_DIR")
    return Path(numba.config.CACHE_DIR).absolute()


def _user_home() -> Path:
    home = platformdirs.user_cache_path("foveate", appauthor=False) / "kernels"
    if not home.is_absolute():  # a user without a home: "~" has stayed as it was
        raise FileNotFoundError(home)
    return home


def _temporary_home() -> Path:
    """The cache holds code, so nobody else may be able to write there."""
    folder = Path(tempfile.gettempdir(), f"foveate-kernels-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise PermissionError(folder)
    return folder
