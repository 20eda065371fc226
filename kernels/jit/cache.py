"""Numba's disk cache, made safe for computers that lose power or cannot write.

Numba's own files have no checksum, so a damaged one raises or crashes on loading, and their
shared index goes wrong when two processes compile one kernel at the same time.
"""

import hashlib
import os
import pickle
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.serialize import dumps

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class _CheckedFiles:
    """One file for each signature. A file that is stale or damaged counts as absent."""

    def __init__(self, stem: Path, source_stamp: object) -> None:
        self._stem = stem
        self._edition = repr((numba.__version__, source_stamp)).encode()

    def load(self, key: object) -> object:
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        return pickle.loads(payload) if checksum == self._checksum(payload) else None

    def save(self, key: object, data: object) -> None:
        payload = dumps(data)
        self._path(key).write_bytes(self._checksum(payload) + payload)

    def _checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._edition + payload).digest()

    def _path(self, key: object) -> Path:
        return Path(f"{self._stem}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc")


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(
            Path(self.cache_path, self._impl.filename_base), self._impl.locator.get_source_stamp()
        )

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(OSError):  # a full disk costs only the next start's time
            super().save_overload(signature, compiled)


def cache_for(function: Callable[..., Any]) -> object:
    """A cache where Numba would put one, else in the temporary folder, else none."""
    with suppress(RuntimeError):  # Numba found no folder that it may write to
        return _Cache(function)
    with suppress(RuntimeError, OSError):
        numba.config.CACHE_DIR = str(_private_temporary_folder())
        return _Cache(function)
    return NullCache()


def _private_temporary_folder() -> Path:
    """The cache holds code, so nobody else may be able to write there."""
    folder = Path(tempfile.gettempdir(), f"foveate-kernels-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise PermissionError(folder)
    return folder
