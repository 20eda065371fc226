"""The findings of a search so far, from which it resumes if it is interrupted."""

import hashlib
import os
import shutil
import threading
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import msgspec
import platformdirs

from foveate.archive.findings import Findings
from foveate.archive.job import Job
from foveate.archive.recordings import Piece
from foveate.nodes.database.location import replacing
from foveate.nodes.database.reader import Reader
from foveate.stream.errors import InputError, Report

_KEPT = 14 * 86_400  # seconds after which the journal of a search that nobody resumed is erased


class Journal:
    """A file for each piece. Other paths, objects or settings make another journal."""

    def __init__(self, job: Job, paths: list[Path], report: Report) -> None:
        with Reader(job.db) as copy:
            objects = copy.names(), copy.view_owners(), copy.view_checksums(), copy.refusals.all()
        given = [str(path.absolute()) for path in paths]
        key = _digest(version("foveate"), given, objects, job.settings, job.find, job.pictures)
        self._folder = platformdirs.user_cache_path("foveate", appauthor=False) / "searches" / key
        self._report: Report | None = report
        self._lock, self._erased = threading.Lock(), False
        with suppress(OSError):
            for other in self._folder.parent.iterdir():
                if other != self._folder and time.time() - other.stat().st_mtime > _KEPT:
                    shutil.rmtree(other, ignore_errors=True)

    def has(self, piece: Piece) -> bool:
        return os.access(self._file(piece), os.R_OK)

    def read(self, piece: Piece) -> Findings | None:
        try:
            return msgspec.msgpack.decode(self._file(piece).read_bytes(), type=Findings)
        except OSError, msgspec.DecodeError:
            return None

    def write(self, piece: Piece, findings: Findings) -> None:
        """From any thread."""
        try:
            with self._lock:
                if not self._erased:
                    self._folder.mkdir(0o700, parents=True, exist_ok=True)
                    with replacing(self._file(piece)) as draft:
                        draft.write_bytes(msgspec.msgpack.encode(findings))
        except OSError, InputError:
            if report := self._report:
                self._report = None
                report(f"{self._folder.parent} cannot be written, so this search cannot resume.")

    def erase(self) -> None:
        with self._lock:
            self._erased = True
            shutil.rmtree(self._folder, ignore_errors=True)

    def _file(self, piece: Piece) -> Path:
        return self._folder / _digest(piece)


def _digest(*facts: object) -> str:
    return hashlib.blake2b(ascii(facts).encode(), digest_size=16).hexdigest()
