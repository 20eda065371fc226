"""When a recording was made, by its own account, in seconds since 1970."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

lazy from PIL import ExifTags, Image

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


def photo_date(path: Path) -> float | None:
    """By its EXIF, in this computer's time zone unless that names one."""
    with suppress(OSError, KeyError, ValueError, TypeError, SyntaxError, OverflowError):
        with Image.open(path, formats=("JPEG", "HEIF")) as photo:
            tags = photo.getexif().get_ifd(ExifTags.IFD.Exif)
        taken = tags[ExifTags.Base.DateTimeOriginal].replace(":", "-", 2)
        zone = tags.get(ExifTags.Base.OffsetTimeOriginal, "").strip(" :")
        return real_date(datetime.fromisoformat(taken + zone).timestamp())
    return None
