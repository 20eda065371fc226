"""Objects and views as the file holds them. This module needs no NumPy, so listing starts fast."""

import unicodedata
import zlib
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from foveate.stream.errors import InputError

if TYPE_CHECKING:
    from foveate.kernels.arrays import Array
    from foveate.kernels.sift.keypoints import Keypoints

LONGEST_NAME = 255  # characters; any file name fits
FEATURES = 42
KEYPOINT_COLUMNS = 5
DESCRIPTOR_BYTES = 128
AGREED = 2  # the value of `taught` for a view that was outlined by what two photos share


class StoredObject(Struct, frozen=True):
    id: int
    name: str | None
    views: int
    taught: bool  # the user gave at least one of its views
    learned_at: float  # seconds since 1970
    last_seen: float | None  # None if it was taught and has not been seen since
    seen_again: bool  # in a later visit than the one in which it was learned

    @property
    def title(self) -> str:
        return f'object {self.id} ("{self.name}")' if self.name else f"object {self.id}"


class Merge(NamedTuple):
    """An object as it was when it was merged away."""

    id: int
    heir: int  # the object that it went into, which may have been merged in turn
    name: str | None
    learned_at: float
    last_seen: float | None
    seen_again: bool


class ViewRecord(NamedTuple):
    """A view without its pixels."""

    id: int
    object: int
    outline: Array
    keypoints: Keypoints
    features: Array
    taught: bool
    agreed: bool
    embeddings: dict[str, Array]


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


@dataclass(frozen=True, slots=True)
class PackedView:
    """A view as bytes.

    Equality ignores `embeddings` and `origin`, which a stored view may gain later.
    """

    description: Description
    jpeg: bytes
    taught: int  # 0, 1, or `AGREED`
    embeddings: dict[str, bytes] = field(default_factory=dict, compare=False)
    origin: int | None = field(default=None, compare=False)  # its object before its first merge

    @property
    def size(self) -> int:
        """The bytes of the part that never changes."""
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


def valid_name(name: str) -> str:
    if not isinstance(name, str):
        raise InputError(f"A name must be text, not {type(name).__name__}.")
    name = tidy_name(name)
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"A name must have 1 to {LONGEST_NAME} characters.")
    if any(letter == "\0" or unicodedata.category(letter) == "Cs" for letter in name):
        raise InputError(f"The name {name!r} is not valid text.")
    return name
