"""Video files and pipes."""

import os
from pathlib import Path

from foveate.nodes.capture.sources.decoder import (
    QUICK_START,
    Decoder,
    is_finite,
    is_indexed_mp4,
    open_container,
)
from foveate.nodes.capture.sources.feed import Feed
from foveate.nodes.capture.sources.truncation import is_cut_off
from foveate.nodes.settings.source import SourceSettings
from foveate.stream.errors import InputError, Report


def open_file(path: Path, name: str, settings: SourceSettings, report: Report) -> Feed:
    cut_off = is_cut_off(path)
    try:
        container = open_container(f"file:{path}", name)
    except InputError:
        if cut_off:
            raise InputError(f"{name} is cut off or damaged, and cannot be played.") from None
        raise
    return Decoder(container, name, settings, report, endless=False, cut_off=cut_off).feed()


def open_pipe(
    path: Path | None, name: str, settings: SourceSettings, report: Report, *, live: bool
) -> Feed:
    """A named pipe, or else standard input."""
    if path is None and os.isatty(0):
        raise InputError("Standard input is a terminal: pipe a video stream into it.")
    container = open_container(f"file:{path}" if path else "fd:", name, QUICK_START)
    endless = live and not is_finite(container)
    indexed = is_indexed_mp4(container)
    try:
        return Decoder(container, name, settings, report, endless=endless).feed()
    except InputError:
        if indexed:
            raise InputError(
                "An MP4 with its index at its end cannot be piped: give its path."
            ) from None
        raise
