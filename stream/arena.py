"""Memory that the nodes of one run share, so that a message can name a picture and not carry it.

Each node has a slot for each frame in flight. Credit keeps a frame from leaving capture before the
last user of its slots has finished, so nothing here locks. A stage copies what it wants to keep.
"""

import ctypes
import mmap
import os
from collections.abc import Callable

import numpy as np

from foveate.stream.envelope import STAGES
from foveate.stream.messages import Array

SLOT_BYTES = 2**23  # room for a 1920×1080 frame; what does not fit goes through the socket
_ALIGNMENT = 64
_CLOSE_ON_EXEC = 1

type Share = Callable[[Array], int | None]


def create_arena(in_flight: int) -> int | None:
    """A descriptor for the nodes to inherit, on Linux. Only pages that are written cost memory."""
    # Some builds of Python lack `os.memfd_create`, and containers have little room in /dev/shm.
    descriptor = int(ctypes.CDLL(None).memfd_create(b"foveate-frames", _CLOSE_ON_EXEC))
    if descriptor < 0:
        return None
    try:
        os.ftruncate(descriptor, len(STAGES) * in_flight * SLOT_BYTES)
    except OSError:  # a limit on the size of files counts it too
        os.close(descriptor)
        return None
    return descriptor


class Arena:
    def __init__(self, descriptor: int, stage: str) -> None:
        self.bytes: Array = np.frombuffer(mmap.mmap(descriptor, 0), np.uint8)
        self._address = self.bytes.ctypes.data
        self._slots = len(self.bytes) // SLOT_BYTES // len(STAGES)
        self._first_slot = STAGES.index(stage) * self._slots

    def sharing(self, sent: int) -> Share:
        """For the message of the frame that was sent as this number: where bytes lie in the arena.

        Those that are elsewhere are copied into the frame's slot, or get None if it is full.
        """
        free = (self._first_slot + sent % self._slots) * SLOT_BYTES
        end = free + SLOT_BYTES

        def share(raw: Array) -> int | None:
            nonlocal free
            if 0 <= (offset := raw.ctypes.data - self._address) < len(self.bytes):
                return offset
            if free + len(raw) > end:
                return None
            offset, free = free, free + len(raw) + -len(raw) % _ALIGNMENT
            self.bytes[offset : offset + len(raw)] = raw
            return offset

        return share
