"""The layers' weights, laid out as the kernels read them."""

from typing import NamedTuple

import numpy as np

from foveate.kernels.arrays import Array, aligned_zeros
from foveate.kernels.jit.floats import WIDTH

_MOST = 2**15 - 1
_LEVELS = 2**18  # over the root of a sum's length; inputs and weights are then about equally fine


class Packed(NamedTuple):
    """One convolution. The fields but `channels` are those of `layers.STEP`."""

    channels: int
    size: int
    pairs: int
    levels: int
    shorts: int
    floats: int


def padded(channels: int) -> int:
    return -(-channels // WIDTH) * WIDTH


def is_depthwise(name: str) -> bool:
    return name.endswith("_dw")


class Weights:
    def __init__(self, layers: dict[str, Array]) -> None:
        self.layers: dict[str, Packed] = {}
        shorts: list[Array] = []
        floats: list[Array] = []
        for name in (key.removesuffix(".bias") for key in layers if key.endswith(".bias")):
            weight = layers[f"{name}.weight"].transpose(0, 2, 3, 1)
            channels, size = weight.shape[:2]
            starts = sum(map(len, shorts)), sum(map(len, floats))
            pairs = levels = 0
            if is_depthwise(name):
                rows = weight.reshape(channels, -1).T
            else:
                whole, rows, levels = _quantize(weight)
                pairs = whole.shape[2]
                shorts.append(whole.ravel())
            rows = np.vstack([layers[f"{name}.bias"], rows])
            floats.append(np.pad(rows, ((0, 0), (0, padded(channels) - channels))).ravel())
            self.layers[name] = Packed(channels, size, pairs, levels, *starts)
        self.shorts, self.floats = _joined(shorts, np.int16), _joined(floats, np.float32)


def _quantize(weight: Array) -> tuple[Array, Array, int]:
    """(out, size, size, in) weights as shorts, each channel's gain, and the inputs' levels.

    No input within those levels can make a sum overflow 32 bits.
    """
    channels, size, _, inputs = weight.shape
    magnitudes = abs(weight).reshape(channels, -1)
    terms = magnitudes.shape[1]
    levels = min(int(_LEVELS / terms**0.5), _MOST)
    gains = np.maximum(
        magnitudes.max(axis=1) / _MOST, magnitudes.sum(axis=1) / (2**31 / (levels + 1) - terms)
    ).clip(1e-30)
    # A kernel's row runs over the padding between its pixels. Only pictures have none.
    pitch = padded(inputs) if size > 1 and inputs > 3 else inputs
    pairs = -(-size * pitch // 2)
    whole = np.zeros((padded(channels), size, 2 * pairs), np.int16)
    for column in range(size):
        whole[:channels, :, column * pitch :][..., :inputs] = np.rint(
            weight[:, :, column] / gains[:, None, None]
        )
    blocks = whole.view(np.int32).reshape(-1, WIDTH, size, pairs).transpose(0, 2, 3, 1)
    return np.ascontiguousarray(blocks).view(np.int16), gains, levels


def _joined(parts: list[Array], dtype: type[np.generic]) -> Array:
    return np.concatenate(
        [np.zeros(0, dtype), *parts], out=aligned_zeros(sum(map(len, parts)), dtype)
    )
