"""Results as JSON, one a line."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from foveate.nodes.outputs.kinds import RESULTS
from foveate.nodes.outputs.sink import Sink
from foveate.nodes.outputs.writable import check_writable
from foveate.stream.errors import FoveateError
from foveate.stream.messages import Recognized


class JsonLines(Sink):
    """Writes to a file, which is replaced at the first result, or to standard output (`-`)."""

    def __init__(self, path: Path | str) -> None:
        self._path = None if str(path) in ("-", "/dev/stdout") else Path(path)
        self._file: BinaryIO | None = None
        if self._path:
            check_writable(self._path, RESULTS)

    def write(self, recognized: Recognized) -> None:
        self.write_result(recognized.result)

    def write_result(self, result: msgspec.Struct) -> None:
        if source := getattr(result, "source", None):  # a file's name need not be UTF-8
            source = os.fsencode(source).decode(errors="backslashreplace")
            result = msgspec.structs.replace(result, source=source)
        self._put(msgspec.json.encode(result) + b"\n")

    def begin(self) -> None:
        """Replace the file now, for a command that may have no result."""
        self._put(b"")

    def _put(self, line: bytes) -> None:
        try:
            if self._file is None:
                self._file = self._path.open("wb") if self._path else sys.stdout.buffer
            self._file.write(line)
            self._file.flush()
        except BrokenPipeError:
            raise  # the reader has had enough, as `head` does
        except OSError as error:
            where = self._path or "standard output"
            raise FoveateError(f"Cannot write to {where}: {error.strerror}.") from None

    def close(self) -> None:
        if self._file and self._path:
            with suppress(OSError):  # every line was flushed, so a failure is already known
                self._file.close()
