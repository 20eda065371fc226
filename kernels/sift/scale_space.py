"""The Gaussian scale space (Lowe 2004, section 3), in 15-bit fixed point.

Sixteen-bit samples halve the memory traffic of floats and double the lanes of a vector. Their
rounding noise is about a five-hundredth of the weakest keypoint that is kept.
"""

import threading
from dataclasses import dataclass
from functools import cache

import numpy as np

from foveate.kernels.arrays import Array, aligned_zeros
from foveate.kernels.jit.compiler import kernel
from foveate.kernels.jit.lanes import LANES, add, repeat, weigh
from foveate.kernels.jit.vectors import load, store
from foveate.kernels.motion.pyramids import mirror

STEPS = 3  # layers for each doubling of σ
LAYERS = STEPS + 3  # what it takes to compare each of those with a finer and a coarser difference
BASE_SIGMA = 1.6
GREY_LEVEL = 128  # fixed-point units
_CAMERA_SIGMA = 0.5
_SMALLEST_SIDE = 12
_BLOCK = 2 * LANES
_KEPT_SAMPLES = 24_000_000  # a thread keeps this much memory for its next call

_scratch = threading.local()


@dataclass(frozen=True, slots=True)
class Octave:
    layers: Array  # (LAYERS, height, stride) uint16; columns past `width` hold nothing of use
    width: int
    pixel: float  # the size of one sample in the image's pixels
    origin: float  # where sample 0 lies in the image


def build_octaves(grey: Array, *, upsample: bool) -> list[Octave]:
    """The octaves of an image, valid until this thread calls again."""
    zoom = 2 if upsample else 1
    octaves = _allocate(grey.shape[0] * zoom, grey.shape[1] * zoom, zoom)
    for number, octave in enumerate(octaves):
        layers = octave.layers
        if number:
            _halve(octaves[number - 1].layers[STEPS], layers[0], octave.width)
        else:
            (_double if upsample else _widen)(grey, layers[1])
            blur(layers[1], layers[0], octave.width, taps(_CAMERA_SIGMA * zoom, BASE_SIGMA))
        for layer in range(1, LAYERS):
            weights = taps(layer_sigma(layer - 1), layer_sigma(layer))
            blur(layers[layer - 1], layers[layer], octave.width, weights)
    return octaves


def layer_sigma(layer: int) -> float:
    return float(BASE_SIGMA * 2 ** (layer / STEPS))


@cache
def taps(have: float, want: float) -> Array:
    """Half of the Gaussian that takes a blur from σ `have` to `want`; the whole sums to 65536."""
    sigma = np.sqrt(want**2 - have**2)
    bell = np.exp(-0.5 * (np.arange(round(3.2 * sigma) + 1) / sigma) ** 2)
    weights = np.rint(65536 * bell / (2 * bell.sum() - 1))
    weights[0] = 65536 - 2 * weights[1:].sum()
    return np.array(weights, np.uint16)


def _allocate(height: int, width: int, zoom: int) -> list[Octave]:
    sizes = []
    while min(height, width) >= _SMALLEST_SIDE:
        sizes.append((height, -(-width // _BLOCK) * _BLOCK, width))
        height, width = height // 2, width // 2
    needed = sum(LAYERS * rows * stride for rows, stride, _ in sizes) + _BLOCK
    # Fresh memory costs more in page faults than the blur does.
    memory = getattr(_scratch, "memory", None)
    if memory is None or len(memory) < needed:
        memory = aligned_zeros(needed, np.uint16)
        _scratch.memory = memory if needed <= _KEPT_SAMPLES else None
    start, octaves = 0, []
    for number, (rows, stride, width) in enumerate(sizes):
        end = start + LAYERS * rows * stride
        layers = memory[start:end].reshape(LAYERS, rows, stride)
        octaves.append(Octave(layers, width, 2**number / zoom, 0.5 / zoom - 0.5))
        start = end
    return octaves


@kernel
def _widen(grey: Array, out: Array) -> None:
    for y in range(grey.shape[0]):
        for x in range(grey.shape[1]):
            out[y, x] = grey[y, x] * GREY_LEVEL


@kernel
def _double(grey: Array, out: Array) -> None:
    """Bilinear enlargement: each new sample is 3/4 of its nearest pixel and 1/4 of the next."""
    height, width = grey.shape
    row = np.empty(width + 2, np.uint16)
    for y in range(2 * height):
        near, far = grey[y // 2], grey[min(max(y // 2 + 2 * (y % 2) - 1, 0), height - 1)]
        for x in range(width):
            row[x + 1] = (3 * near[x] + far[x]) * (GREY_LEVEL // 16)
        row[0], row[width + 1] = row[1], row[width]
        line = out[y]
        for x in range(width):
            line[2 * x] = 3 * row[x + 1] + row[x]
            line[2 * x + 1] = 3 * row[x + 1] + row[x + 2]


@kernel
def _halve(layer: Array, out: Array, width: int) -> None:
    for y in range(out.shape[0]):
        source, line = layer[2 * y], out[y]
        for x in range(width):
            line[x] = source[2 * x]


@kernel
def blur(source: Array, out: Array, width: int, weights: Array) -> None:
    """A separable blur with mirrored borders, one row at a time so that both passes hit cache."""
    height, stride = source.shape
    radius = len(weights) - 1
    row = np.zeros(stride + 2 * LANES, np.uint16)
    above, below = np.empty(radius + 1, np.intp), np.empty(radius + 1, np.intp)
    rounding = repeat((radius + 1) // 2)  # each product loses half a unit on average
    for y in range(height):
        for k in range(radius + 1):
            above[k], below[k] = mirror(y - k, height) * stride, mirror(y + k, height) * stride
        for x in range(0, width, _BLOCK):
            at, weight = y * stride + x, repeat(weights[0])
            left = add(rounding, weigh(load(source, at), weight))
            right = add(rounding, weigh(load(source, at + LANES), weight))
            for k in range(radius):
                a, b, weight = above[k + 1] + x, below[k + 1] + x, repeat(weights[k + 1])
                left = add(left, weigh(add(load(source, a), load(source, b)), weight))
                a, b = a + LANES, b + LANES
                right = add(right, weigh(add(load(source, a), load(source, b)), weight))
            store(row, LANES + x, left)
            store(row, 2 * LANES + x, right)
        for k in range(1, radius + 1):
            row[LANES - k] = row[LANES + mirror(-k, width)]
            row[LANES + width - 1 + k] = row[LANES + mirror(width - 1 + k, width)]
        for x in range(0, width, _BLOCK):
            at, weight = LANES + x, repeat(weights[0])
            left = add(rounding, weigh(load(row, at), weight))
            right = add(rounding, weigh(load(row, at + LANES), weight))
            for k in range(radius):
                a, b, weight = at - k - 1, at + k + 1, repeat(weights[k + 1])
                left = add(left, weigh(add(load(row, a), load(row, b)), weight))
                right = add(right, weigh(add(load(row, a + LANES), load(row, b + LANES)), weight))
            store(out, y * stride + x, left)
            store(out, y * stride + x + LANES, right)
