"""The array types that kernels take and give."""

from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
