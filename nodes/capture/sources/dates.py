"""When a recording was made, by its own account, in seconds since 1970."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

lazy from PIL import ExifTags, Image

_EARLIEST = datetime.fromisoformat("1990-01-01T00:00Z").timestamp()
# Apple's tag comes first, as exporting a video keeps that one and resets `creation_time`.
_TAGS = ("com.apple.quicktime.creationdate", "creation_time")


def real_date(seconds: float) -> float | None:
    """The date, or None if it is too early: unset and simulated clocks start at 1904 or 1970."""
    return seconds if seconds >= _EARLIEST else None


def video_date(metadata: Mapping[str, str]) -> float | None:
    """The date of a video's first frame. The file's own times say only when it was copied."""
    tags = {name.lower(): value for name, value in metadata.items()}
    for name in _TAGS:
        with suppress(KeyError, ValueError, OverflowError):
            return real_date(datetime.fromisoformat(tags[name]).timestamp())
    return None


def photo_date(path: Path) -> float | None:
    """The date in a photo's EXIF, in this computer's time zone unless the EXIF names one."""
    with suppress(OSError, KeyError, ValueError, TypeError, SyntaxError, OverflowError):
        with Image.open(path, formats=("JPEG", "HEIF")) as photo:
            tags = photo.getexif().get_ifd(ExifTags.IFD.Exif)
        taken = tags[ExifTags.Base.DateTimeOriginal].replace(":", "-", 2)
        zone = tags.get(ExifTags.Base.OffsetTimeOriginal, "").strip(" :")
        return real_date(datetime.fromisoformat(taken + zone).timestamp())
    return None
