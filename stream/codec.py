"""A message as parts: a msgpack header that holds the small arrays, then the large ones' bytes.

Between the nodes of one run, a large array lies in their arena instead, and has no part.
"""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import msgpack
import msgspec
import numpy as np
from msgspec import Meta, Struct

from foveate.stream.arena import Share
from foveate.stream.errors import FoveateError
from foveate.stream.messages import Array

MAX_HEADER_BYTES = 16 * 2**20
MAX_MESSAGE_BYTES = 2**30
LARGE = 2**16  # bytes; a smaller array is quicker to copy than to send as a part
_FILE_NAMES = "surrogateescape"  # they need not be UTF-8
_DTYPES = frozenset(np.dtype(code).newbyteorder("<").str for code in "?bBhHiIqQefd")


class MessageError(FoveateError):
    """A message that is malformed, or too large."""


class _Reference(Struct, forbid_unknown_fields=True):
    """What stands for an array in the header."""

    dtype: Literal[tuple(sorted(_DTYPES))]  # type: ignore[valid-type]
    shape: Annotated[list[Annotated[int, Meta(ge=0, le=MAX_MESSAGE_BYTES)]], Meta(max_length=8)]
    raw: bytes = b""
    part: Annotated[int, Meta(ge=1)] | None = None
    offset: Annotated[int, Meta(ge=0)] | None = None  # in the arena


def encode(message: object, share: Share | None = None) -> list[Any]:
    """The parts of a Struct. They share memory with its arrays."""
    arrays: list[Array] = []

    def plain(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.str not in _DTYPES:
            raise TypeError(f"A message cannot hold {value!r}.")
        reference = {"dtype": value.dtype.str, "shape": value.shape}
        if value.nbytes < LARGE:
            return reference | {"raw": value.tobytes()}
        raw = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
        if share and (offset := share(raw)) is not None:
            return reference | {"offset": offset}
        arrays.append(raw)
        return reference | {"part": len(arrays)}

    fields = msgspec.to_builtins(message, enc_hook=plain, builtin_types=[bytes])
    parts = [msgpack.packb(fields, unicode_errors=_FILE_NAMES), *arrays]
    _check_size(parts)
    return parts


def decode[Message](parts: Sequence[Any], kind: type[Message], arena: Any = b"") -> Message:
    """The message in these buffers. Its arrays are contiguous, aligned and writable."""
    _check_size(parts)
    unused = dict(enumerate(parts[1:], start=1))

    def array(_: type, value: object) -> Array:
        reference = msgspec.convert(value, _Reference)
        dtype = np.dtype(reference.dtype)
        length = math.prod(reference.shape) * dtype.itemsize
        if reference.offset is not None:
            raw = arena[reference.offset : reference.offset + length]
        elif reference.part is None:
            raw = reference.raw
        elif (raw := unused.pop(reference.part, None)) is None:
            raise ValueError(f"part {reference.part} is missing")
        if len(raw) != length:
            raise ValueError("an array does not have the size of its shape")
        values = np.ndarray(reference.shape, dtype, raw)
        # Numba would compile each kernel again for a read-only or unaligned array.
        return values if values.flags.behaved else values.copy()

    try:
        header = msgpack.unpackb(parts[0], unicode_errors=_FILE_NAMES)
        message = msgspec.convert(header, kind, dec_hook=array)
    except (ValueError, msgspec.ValidationError) as error:
        raise MessageError(f"A message is malformed: {str(error) or 'not msgpack'}.") from None
    if unused:
        raise MessageError("A message is malformed: it has parts that its header does not name.")
    return message


def _check_size(parts: Sequence[Any]) -> None:
    if not parts:
        raise MessageError("A message is malformed: it has no header.")
    if len(parts[0]) > MAX_HEADER_BYTES or sum(map(len, parts)) > MAX_MESSAGE_BYTES:
        raise MessageError(
            f"A message is beyond the limit of {MAX_MESSAGE_BYTES >> 20} MiB, "
            f"of which {MAX_HEADER_BYTES >> 20} MiB may be header."
        )
