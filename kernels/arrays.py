"""The array types that kernels take and give."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]

_CACHE_LINE = 64  # bytes


def aligned_zeros(length: int, dtype: type[np.generic]) -> Array:
    """An array that begins on a cache line, so that no vector load straddles two."""
    spare = np.zeros(length + _CACHE_LINE, dtype)
    return spare[-spare.ctypes.data % _CACHE_LINE // spare.itemsize :][:length]
