"""Objects and views as the file holds them. This module needs no NumPy, so listing starts fast."""

import unicodedata
import zlib
from typing import NamedTuple

from msgspec import Struct

from foveate.stream.errors import InputError

LONGEST_NAME = 255  # characters; any file name fits
FEATURES = 42
KEYPOINT_COLUMNS = 5
DESCRIPTOR_BYTES = 128
AGREED = 2  # `taught`, for a view whose outline is where two photos agree


class StoredObject(Struct, frozen=True):
    id: int
    name: str | None
    views: int
    taught: bool  # the user gave at least one of its views
    learned_at: float  # seconds since 1970
    last_seen: float | None  # None if it was taught and has not been seen since
    seen_again: bool  # in a later visit than the one in which it was learned


class Description(NamedTuple):
    """A view's arrays, as little-endian bytes."""

    outline: bytes
    features: bytes
    keypoints: bytes
    descriptors: bytes

    def is_well_formed(self) -> bool:
        count, rest = divmod(len(self.descriptors), DESCRIPTOR_BYTES)
        return (
            rest == 0
            and len(self.keypoints) == count * KEYPOINT_COLUMNS * 4
            and len(self.features) == FEATURES * 4
            and len(self.outline) % 8 == 0
            and len(self.outline) >= 3 * 8
        )


class PackedView(NamedTuple):
    description: Description
    jpeg: bytes
    taught: int  # 0, 1, or `AGREED`

    @property
    def size(self) -> int:
        return len(self.jpeg) + sum(map(len, self.description))


def checksum(*blobs: bytes) -> int:
    """The CRC-32 of the blobs, one after the other."""
    crc = 0
    for blob in blobs:
        crc = zlib.crc32(blob, crc)
    return crc


def tidy_name(name: str) -> str:
    """One spelling for names that look the same: macOS splits the accents off in file names."""
    return unicodedata.normalize("NFC", name).strip()


def folded(name: str | None) -> str:
    """For searching. SQLite's own `lower` knows only ASCII."""
    return tidy_name(name or "").casefold()


def valid_name(name: str) -> str:
    if not isinstance(name, str):
        raise InputError(f"A name must be text, not {type(name).__name__}.")
    name = tidy_name(name)
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"A name must have 1 to {LONGEST_NAME} characters.")
    if any(letter == "\0" or unicodedata.category(letter) == "Cs" for letter in name):
        raise InputError(f"The name {name!r} is not valid text.")
    return name
