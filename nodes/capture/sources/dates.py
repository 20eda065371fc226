"""When a recording was made, by its own account, in seconds since 1970."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime

_EARLIEST = datetime.fromisoformat("1990-01-01T00:00Z").timestamp()
# Apple's own tag outlasts an export, which renews the other.
_TAGS = ("com.apple.quicktime.creationdate", "creation_time")


def real_date(seconds: float) -> float | None:
    """None for a clock that was never set, or a simulation's: those count from 1904 or 1970."""
    return seconds if seconds >= _EARLIEST else None


def video_date(metadata: Mapping[str, str]) -> float | None:
    """The date of a video's first frame. The file's own times say only when it was copied."""
    tags = {name.lower(): value for name, value in metadata.items()}
    for name in _TAGS:
        with suppress(KeyError, ValueError, OverflowError):
            return real_date(datetime.fromisoformat(tags[name]).timestamp())
    return None
