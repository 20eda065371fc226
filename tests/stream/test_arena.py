import os
import sys

import numpy as np
import pytest

from foveate.stream.arena import SLOT_BYTES, Arena, create_arena
from foveate.stream.codec import MessageError, decode, encode
from foveate.stream.messages import Frame

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the arena")
IN_FLIGHT = 3


@pytest.fixture
def arenas():
    descriptor = create_arena(IN_FLIGHT)
    yield [Arena(descriptor, stage) for stage in ("capture", "saliency", "features")]
    os.close(descriptor)


def frame(level, shape=(480, 640, 3)):
    return Frame(level, 0.0, np.full(shape, level, np.uint8), depth=np.full(shape[:2], level, "u2"))


def test_a_picture_is_written_once_and_then_only_named(arenas):
    capture, saliency, features = arenas
    [header] = encode(frame(7), capture.sharing(0))
    received = decode([header], Frame, saliency.bytes)
    assert encode(received, saliency.sharing(0)) == [header]
    assert len(header) < 1000
    last = decode([header], Frame, features.bytes)
    np.testing.assert_array_equal(last.image, frame(7).image, strict=True)
    np.testing.assert_array_equal(last.depth, frame(7).depth, strict=True)


def test_no_frame_in_flight_overwrites_another_at_any_node(arenas):
    sent = [
        encode(frame(10 * node + number), arena.sharing(number))
        for node, arena in enumerate(arenas)
        for number in range(5, 5 + IN_FLIGHT)
    ]
    for parts in sent:
        received = decode(parts, Frame, arenas[0].bytes)
        assert (received.image == received.number).all()
        assert (received.depth == received.number).all()


def test_what_does_not_fit_the_slot_goes_as_a_part(arenas):
    parts = encode(frame(3, (SLOT_BYTES // 3000, 1000, 3)), arenas[0].sharing(0))
    assert len(parts) == 2
    received = decode(parts, Frame, arenas[1].bytes)
    assert (received.image == 3).all()
    assert (received.depth == 3).all()


def test_a_node_without_the_arena_refuses_a_message_that_needs_it(arenas):
    with pytest.raises(MessageError):
        decode(encode(frame(1), arenas[0].sharing(0)), Frame)
