"""The kinds of file that foveate writes, each with a way to know an earlier one.

A shell turns `--out *.jpg` into an output and inputs of one format, so a picture or a video counts
as an earlier output only if it carries foveate's mark.
"""

import json
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

DRAWING_MARK = "Drawn by foveate"
VIDEO_MARK = "Annotated by foveate"
_SAMPLE = 2**16  # bytes that are read at either end of a file


class Kind(NamedTuple):
    name: str
    matches: Callable[[Path], bool]


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_SAMPLE)


def _is_named_text(path: Path, *suffixes: str) -> bool:
    return path.resolve().suffix.lower() in suffixes and b"\0" not in _head(path)


def _holds_results(path: Path) -> bool:
    ours = _head(path).startswith((b'{"frame":', b'{"source":', b'{"id":'))
    return ours or _is_named_text(path, ".jsonl", ".ndjson")


def _holds_json(path: Path) -> bool:
    try:
        return isinstance(json.loads(_head(path)), dict | list) and not _holds_results(path)
    except ValueError:
        return False


def _has_mark(mark: str, path: Path) -> bool:
    """Search both ends of a file: WebP and PDF keep their metadata last, and others first."""
    with path.open("rb") as file:
        file.seek(-min(_SAMPLE, path.stat().st_size), os.SEEK_END)
        return mark.encode() in file.read() + _head(path)


RESULTS = Kind("a file of results", _holds_results)
FIGURES = Kind("a JSON file", _holds_json)
DRAWING = Kind("a picture that foveate drew", partial(_has_mark, DRAWING_MARK))
VIDEO = Kind("a video that foveate annotated", partial(_has_mark, VIDEO_MARK))
