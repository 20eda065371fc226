"""What a masked thing looks like, as two unit vectors: the network's, and one of its colours."""

import math
from collections.abc import Mapping
from functools import cache

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.network.parameters import read_trained

# A stored vector is comparable only with those of its own name. Retraining needs a new one.
VECTOR, COLOUR = "mobilenetv3-1", "colour-1"
SIZES = {VECTOR: 192, COLOUR: 726}
_WEIGHTS = {VECTOR: 0.55, COLOUR: 0.45}  # of each cosine, in a similarity
_BINS = (6, 11, 11)  # lightness, red against green, blue against both
_FINER = 3  # pixels are counted in finer bins, and shared out between the coarse ones from there
_FINE = tuple(_FINER * (bins - 1) + 1 for bins in _BINS)
_SHARES = [
    np.maximum(1 - abs(np.arange(steps)[:, None] / _FINER - np.arange(bins)), 0).astype(np.float32)
    for bins, steps in zip(_BINS, _FINE, strict=True)
]
_LOGS = np.log(np.arange(256, dtype=np.float32) + 25)  # a shadow shifts only the first axis
# From the logs of blue, green and red, and 1, to a position among the `_BINS`.
_AXES = np.array([[0.69, 0.69, 0.69, -6.66], [0, -4.54, 4.54, 3.85], [4.54, -2.27, -2.27, 4.95]])


def pool(features: list[Array], mask: Array) -> Array:
    """Each early layer's mean and deviation under the mask, and the last one's mean root."""
    pooled = []
    for layer in features:
        weights = cv2.resize(
            mask.astype(np.float32), layer.shape[:0:-1], interpolation=cv2.INTER_AREA
        )
        weights = (weights.ravel() + 1e-4) / (weights + 1e-4).sum()
        values = layer.reshape(len(layer), -1)
        if layer is features[-1]:
            pooled.append(np.sqrt(np.maximum(values, 0)) @ weights)
        else:
            mean = values @ weights
            pooled += [mean, np.sqrt(np.maximum(values**2 @ weights - mean**2, 0))]
    return np.concatenate(pooled)


def network_vector(features: list[Array], mask: Array) -> Array:
    """Projected so that what changes with pose, light and background counts least."""
    projection = _projection()
    return _unit((pool(features, mask) - projection["mean"]) @ projection["axes"])


def colour_vector(crop: Array, mask: Array) -> Array:
    """The root of a soft histogram of log colours."""
    inner = cv2.erode(mask, np.ones((3, 3)))
    places = cv2.transform(cv2.LUT(crop[::2, ::2], _LOGS), _AXES)
    pixels = places[(inner if inner[::2, ::2].any() else mask)[::2, ::2] > 0]
    cells = np.ravel_multi_index(tuple(np.rint(_FINER * pixels).astype(int).T), _FINE, mode="clip")
    counts = np.bincount(cells, minlength=math.prod(_FINE)).astype(np.float32)
    for shares in _SHARES:
        counts = counts.reshape(len(shares), -1).T @ shares
    return _unit(np.sqrt(counts.ravel()))


def similarity(first: Mapping[str, Array], second: Mapping[str, Array]) -> Array:
    """The weighted mean cosine of the vectors that both have.

    `second` may hold a row for each of many views, where a row of zeros is a missing vector.
    """
    total: Array = np.zeros((), np.float32)
    weight = total + 1e-9
    for name in _WEIGHTS:
        if name in first and name in second:
            cosine = second[name] @ first[name]
            total, weight = total + _WEIGHTS[name] * cosine, weight + _WEIGHTS[name] * (cosine != 0)
    return np.asarray(total / weight)


@cache
def _projection() -> dict[str, Array]:
    return read_trained("projection")


def _unit(vector: Array) -> Array:
    """Rounded as the database will, so that a view scores the same once it is read back."""
    return np.array(vector / (np.linalg.norm(vector) + 1e-9), np.float16).astype(np.float32)
