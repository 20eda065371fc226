"""Exact descriptor matching."""

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.jit.compiler import kernel
from foveate.kernels.jit.dots import BLOCK, DESCRIPTOR, block_dots, interleave

FAR = 1 << 28  # a squared distance beyond any between two descriptors
_CHUNK = 64  # stored descriptors widened at a time, to stay in the first-level cache


def nearest_two(live: Array, stored: Array) -> tuple[Array, Array, Array]:
    """For each live descriptor: the nearest stored one, its squared distance, and the second's.

    Both are (N, 128) uint8. A distance is `FAR` or more where there are too few stored ones.
    """
    blocks = interleave(live)
    found = np.full((3, len(blocks) * BLOCK), FAR, np.int32)
    _nearest_two(blocks, np.require(stored, np.uint8, ("C", "W")), found)
    nearest, best, second = found[:, : len(live)]
    norms = np.einsum("ij,ij->i", live, live, dtype=np.int32)
    return nearest, best + norms, second + norms


def ratio_test(live: Array, stored: Array, ratio: float) -> tuple[Array, Array, Array]:
    """The live descriptors that pass Lowe's test, their stored partners, and their ratios."""
    nearest, best, second = nearest_two(live, stored)
    passed = np.flatnonzero((best < ratio * ratio * second) & (second < FAR))
    return passed, nearest[passed], np.sqrt(best[passed] / second[passed])


@kernel
def _nearest_two(blocks: Array, stored: Array, found: Array) -> None:
    """Ranks by |s|² − 2 s·l, which leaves out the live descriptor's own constant |l|²."""
    wide, norms = np.empty((_CHUNK, DESCRIPTOR), np.int16), np.empty(_CHUNK, np.int32)
    dots = np.empty((_CHUNK, BLOCK), np.int32)
    for start in range(0, len(stored), _CHUNK):
        count = min(_CHUNK, len(stored) - start)
        for row in range(count):
            source, norm = np.uintp(start + row), np.int32(0)
            for k in range(DESCRIPTOR):
                value = np.int32(stored[source, k])
                wide[row, k], norm = value, np.int32(norm + value * value)
            norms[row] = norm
        for block in range(len(blocks)):
            for row in range(count):
                block_dots(blocks, block, wide, row, dots, row)
            nearest, best = found[0, block * BLOCK :], found[1, block * BLOCK :]
            second = found[2, block * BLOCK :]
            for row in range(count):
                norm, closer = norms[row], False
                for lane in range(BLOCK):
                    closer |= np.int32(norm - 2 * dots[row, lane]) < second[lane]
                if closer:
                    for lane in range(BLOCK):
                        distance = np.int32(norm - 2 * dots[row, lane])
                        nearest[lane] = start + row if distance < best[lane] else nearest[lane]
                        second[lane] = min(second[lane], max(best[lane], distance))
                        best[lane] = min(best[lane], distance)
