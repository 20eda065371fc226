"""Numba's disk cache, made safe for computers that lose power or cannot write.

Numba's own files have no checksum, so a damaged one raises or crashes on loading, and their
shared index goes wrong when two processes compile one kernel at the same time.
"""

import hashlib
import inspect
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from numba.core.caching import CompileResultCacheImpl, FunctionCache, NullCache
from numba.core.serialize import dumps

from foveate.kernels.jit.editions import edition_folder

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class _CheckedFiles:
    """One file for each signature. A file that is stale or damaged counts as absent."""

    def __init__(self, stem: Path, source_stamp: bytes) -> None:
        self._stem = stem
        self._source_stamp = source_stamp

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
        return hashlib.sha256(self._source_stamp + payload).digest()

    def _path(self, key: object) -> Path:
        return Path(f"{self._stem}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc")


class _Locator:
    """Tells Numba where a kernel's files go."""

    def __init__(self, function: Callable[..., Any], py_file: str) -> None:
        self._function, self._py_file = function, py_file

    @classmethod
    def from_function(cls, function: Callable[..., Any], py_file: str) -> Self:
        return cls(function, py_file)

    def get_cache_path(self) -> str:
        return str(edition_folder())

    def ensure_cache_path(self) -> None:
        Path(self.get_cache_path()).mkdir(exist_ok=True)

    def get_source_stamp(self) -> bytes:
        """An upgrade under a running process may change a file after its edition was named."""
        return hashlib.sha256(Path(self._py_file).read_bytes()).digest()

    def get_disambiguator(self) -> str:
        return f"{self._function.__module__}-{self._function.__code__.co_firstlineno}"


class _Results(CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Cache(FunctionCache):  # type: ignore[misc]
    _impl_class = _Results

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(
            Path(self.cache_path, self._impl.filename_base), self._impl.locator.get_source_stamp()
        )

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(OSError):  # a full disk costs only the next start's time
            super().save_overload(signature, compiled)


def cache_for(function: Callable[..., Any]) -> object:
    has_source = Path(inspect.getfile(function)).is_file()
    return _Cache(function) if has_source and edition_folder() else NullCache()
