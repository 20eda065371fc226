from contextlib import suppress

import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from foveate.stream import codec
from foveate.stream.codec import MessageError, decode, encode
from foveate.stream.envelope import Envelope, Position, SourceState, Stamp
from foveate.stream.messages import Feedback, Frame, Request

PLAIN = st.sampled_from(["?", "u1", "i1", "u2", "i2", "i4", "i8", "u8", "f2", "f4", "f8"])
ARRAYS = arrays.arrays(PLAIN, arrays.array_shapes(min_dims=0, min_side=0, max_dims=4))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**64 - 1) | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=5,
)


def sample():
    outline = np.ones((4, 2), np.float32)
    feedback = Feedback(3, [outline], [Request("check", outline)])
    frame = Frame(7, 0.25, np.zeros((128, 256, 3), np.uint8), feedback=feedback)
    envelope = Envelope(9, [Stamp(1, 2.0)], SourceState(), frame, Position(7, 0.25, 0, 7))
    return [bytes(part) for part in encode(envelope)]


@given(ARRAYS, st.integers(0, 7), st.booleans(), st.booleans())
def test_any_plain_array_comes_back_equal_writable_and_aligned(array, offset, writable, large):
    array = np.repeat(array[None], codec.LARGE // max(array.size, 1) + 1, 0) if large else array
    array = array.T[..., ::-1] if array.ndim else array
    header, *parts = encode(Frame(0, 0.0, array))
    assert len(parts) == (large and array.size > 0)
    buffers = [(bytearray if writable else bytes)(bytes(offset) + bytes(raw)) for raw in parts]
    image = decode([header, *(memoryview(buffer)[offset:] for buffer in buffers)], Frame).image
    np.testing.assert_array_equal(image, array, strict=True)
    assert image.flags.carray


def test_the_header_is_plain_msgpack_and_numpy_scalars_become_numbers():
    [header] = encode(Frame(np.int64(2), np.float32(0.5), np.arange(6, dtype="u1").reshape(2, 3)))
    fields = msgpack.unpackb(header)
    assert (fields["number"], fields["time"]) == (2, 0.5)
    assert fields["image"] == {"dtype": "|u1", "shape": [2, 3], "raw": bytes(range(6))}


def test_a_file_name_need_not_be_utf8():
    state = SourceState(trouble="caf\udce9.mp4")
    assert decode(encode(state), SourceState) == state


def test_an_array_of_objects_is_neither_sent_nor_received():
    with pytest.raises(TypeError):
        encode(Frame(0, 0.0, np.array([None])))
    header = {"number": 0, "time": 0.0, "image": {"part": 1, "dtype": "|O", "shape": [1]}}
    with pytest.raises(MessageError):
        decode([msgpack.packb(header), bytes(8)], Frame)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda parts: [],
        lambda parts: parts[:-1],
        lambda parts: [*parts, b""],
        lambda parts: [parts[0], parts[1] + b"x", *parts[2:]],
        lambda parts: [parts[0][:-1], *parts[1:]],
        lambda parts: [b"\x91" * 100_000],
        lambda parts: [b"\xdd\xff\xff\xff\xff"],
    ],
    ids=["empty", "part missing", "part extra", "part too long", "cut", "deep", "vast list"],
)
def test_a_malformed_message_is_refused(spoil):
    assert decode(sample(), Envelope[Frame]).body.number == 7
    with pytest.raises(MessageError):
        decode(spoil(sample()), Envelope[Frame])


def test_a_message_beyond_the_limit_is_refused(monkeypatch):
    parts = sample()
    monkeypatch.setattr(codec, "MAX_MESSAGE_BYTES", sum(map(len, parts)) - 1)
    with pytest.raises(MessageError, match="beyond the limit"):
        decode(parts, Envelope[Frame])
    with pytest.raises(MessageError, match="beyond the limit"):
        encode(Frame(0, 0.0, np.zeros(20_000)))


@given(st.lists(st.tuples(st.integers(0, 10_000), st.integers(0, 255)), min_size=1, max_size=4))
def test_changed_bytes_give_a_message_or_the_one_error(changes):
    header, *rest = sample()
    header = bytearray(header)
    for place, value in changes:
        header[place % len(header)] = value
    with suppress(MessageError):
        assert isinstance(decode([header, *rest], Envelope[Frame]), Envelope)


@given(
    st.sampled_from(["part", "dtype", "shape", "raw", "offset"]),
    VALUES | st.lists(st.integers(-1, 2**40)),
)
def test_any_description_of_an_array_gives_its_own_bytes_or_the_one_error(field, value):
    header, *rest = sample()
    fields = msgpack.unpackb(header)
    fields["body"]["image"][field] = value
    with suppress(MessageError):
        assert (
            decode([msgpack.packb(fields), *rest], Envelope[Frame]).body.image.nbytes
            == 128 * 256 * 3
        )
