"""The network's layers as kernels, and the loop that runs a list of them.

All tensors lie in one float32 `memory`, as (rows, columns, pitch), where the pitch is the channels
padded with zeros to whole vectors. Dense convolutions, which are most of the work, multiply 16-bit
integers. That is twice as many products in each instruction, and half the weights to fetch, for an
error of about a thousandth.
"""

from typing import Any

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.jit.compiler import inline, kernel
from foveate.kernels.jit.floats import WIDTH, as_floats, highest, magnitude, maximum, minimum
from foveate.kernels.jit.lanes import LANES, add_dots, no_sums, repeat
from foveate.kernels.jit.vectors import load, store

DENSE, DEPTHWISE, ADD, MULTIPLY, CONCATENATE, MEAN, DOUBLE = range(7)
LINEAR, RELU, HARD_SWISH, HARD_SIGMOID = range(4)
ZEROS = 1024  # floats at the start of `memory` that stand for every pixel beyond a border

_TENSOR = np.dtype([(name, np.intp) for name in ("at", "rows", "columns", "channels", "pitch")])
STEP = np.dtype(
    [
        ("kind", np.intp),
        ("first", _TENSOR),
        ("second", _TENSOR),
        ("out", _TENSOR),
        ("activation", np.intp),
        ("stride", np.intp),
        ("size", np.intp),  # of a convolution's kernel
        ("pairs", np.intp),  # of values in one row of a dense kernel
        ("levels", np.intp),  # what a dense convolution scales its largest input to
        ("shorts", np.intp),  # where a dense convolution's weights begin
        ("floats", np.intp),  # where the biases begin; then gains if dense, or else weights
    ]
)
_BATCH = 64  # pixels whose inputs stay in the cache while all the weights pass


@kernel
def run(steps: Array, memory: Array, scratch: Array, shorts: Array, floats: Array) -> None:
    """`scratch` holds the largest input of a dense convolution as shorts, with its border."""
    for step in steps:
        if step.kind == DENSE:
            _dense(step, memory, scratch, shorts, floats)
        elif step.kind == DEPTHWISE:
            _depthwise(step, memory, floats)
        else:
            _combine(step.kind, step.first, step.second, step.out, memory)


@inline
def _activate(x: Any, activation: int) -> Any:
    if activation == LINEAR:
        return x
    if activation == RELU:
        return maximum(x, 0)
    gate = minimum(maximum(x * (1 / 6) + 0.5, 0), 1)
    return x * gate if activation == HARD_SWISH else gate


@inline
def _quantize(x: Any, border: int, levels: int, memory: Array, scratch: Array) -> float:
    """Copy a tensor into `scratch` with a border of zeros. Returns the value of one level."""
    at, length, margin = x.at, x.columns * x.pitch, border * x.pitch
    peak = as_floats(1e-6)
    for i in range(0, x.rows * length, WIDTH):
        peak = maximum(peak, magnitude(load(memory, at + i)))
    level = highest(peak) / levels
    line, gain = length + 2 * margin, as_floats(1 / level)
    for i in range(0, border * (x.rows + 2 * border) * line, LANES):
        store(scratch, i, repeat(0))
    for y in range(x.rows):
        source, target = at + y * length, (y + border) * line + margin
        for i in range(0, length, WIDTH):
            store(scratch, target + i, load(memory, source + i) * gain)
    return float(level)


@inline
def _dense(step: Any, memory: Array, scratch: Array, shorts: Array, floats: Array) -> None:
    """Four pixels by 16 channels at a time. Weights are (channel block, row, pair, 16, 2)."""
    x, out, size, pairs, activation = step.first, step.out, step.size, step.pairs, step.activation
    level = _quantize(x, size // 2, step.levels, memory, scratch)
    line, pixels = (x.columns + size - 1) * x.pitch, out.rows * out.columns
    at, pitch = out.at, out.pitch
    corners = np.empty(_BATCH, np.intp)
    row = column = 0
    for batch in range(0, pixels, _BATCH):
        count = min(pixels - batch, _BATCH)
        for n in range(count):
            corners[n] = step.stride * (row * line + column * x.pitch)
            row, column = (row, column + 1) if column + 1 < out.columns else (row + 1, 0)
        for channel in range(0, pitch, WIDTH):
            bias = load(floats, step.floats + channel)
            gain = load(floats, step.floats + pitch + channel) * level
            first_weight = step.shorts + 2 * channel * size * pairs
            for n in range(0, count, 4):
                # Past the end, the last pixel is done again.
                j, k, m = min(n + 1, count - 1), min(n + 2, count - 1), min(n + 3, count - 1)
                p, q, r, s = corners[n], corners[j], corners[k], corners[m]
                a = b = c = d = no_sums()
                weight = first_weight
                for _ in range(size):
                    for i in range(pairs):
                        weights = load(shorts, weight + LANES * i)
                        a = add_dots(scratch, p + 2 * i, weights, a)
                        b = add_dots(scratch, q + 2 * i, weights, b)
                        c = add_dots(scratch, r + 2 * i, weights, c)
                        d = add_dots(scratch, s + 2 * i, weights, d)
                    p, q, r, s = p + line, q + line, r + line, s + line
                    weight += LANES * pairs
                target = at + batch * pitch + channel
                store(memory, target + n * pitch, _activate(a * gain + bias, activation))
                store(memory, target + j * pitch, _activate(b * gain + bias, activation))
                store(memory, target + k * pitch, _activate(c * gain + bias, activation))
                store(memory, target + m * pitch, _activate(d * gain + bias, activation))


@inline
def _depthwise(step: Any, memory: Array, floats: Array) -> None:
    """Four pixels of a row by 16 channels at a time. Weights are (row, column, channel)."""
    x, out, size, stride, activation = step.first, step.out, step.size, step.stride, step.activation
    pitch, last, biases = out.pitch, out.columns - 1, step.floats
    taps = np.empty((size * size, 5), np.intp)  # the weight's place, and the four inputs'
    for row in range(out.rows):
        top = row * stride - size // 2
        count = shift = 0
        was_inner = False
        for n in range(0, out.columns, 4):
            left = n * stride - size // 2
            inner = left >= 0 and left + 3 * stride + size <= x.columns
            if inner and was_inner:  # the same taps serve, further along
                shift += 4 * stride * pitch
            else:
                count = shift = 0
                for dy in range(max(-top, 0), min(size, x.rows - top)):
                    start = x.at + (top + dy) * x.columns * pitch
                    for dx in range(size):
                        taps[count, 4] = biases + (1 + dy * size + dx) * pitch
                        for i in range(4):
                            column = min(n + i, last) * stride - size // 2 + dx
                            within = 0 <= column < x.columns
                            taps[count, i] = start + column * pitch if within else 0
                        count += 1
            was_inner = inner
            target = out.at + row * out.columns * pitch
            p, q = target + n * pitch, target + min(n + 1, last) * pitch
            r, s = target + min(n + 2, last) * pitch, target + min(n + 3, last) * pitch
            for channel in range(0, pitch, WIDTH):
                a = b = c = d = load(floats, biases + channel)
                for i in range(count):
                    weights = load(floats, taps[i, 4] + channel)
                    a += load(memory, taps[i, 0] + shift + channel) * weights
                    b += load(memory, taps[i, 1] + shift + channel) * weights
                    c += load(memory, taps[i, 2] + shift + channel) * weights
                    d += load(memory, taps[i, 3] + shift + channel) * weights
                store(memory, p + channel, _activate(a, activation))
                store(memory, q + channel, _activate(b, activation))
                store(memory, r + channel, _activate(c, activation))
                store(memory, s + channel, _activate(d, activation))


@inline
def _combine(kind: int, first: Any, second: Any, out: Any, memory: Array) -> None:
    """The layers that have no weights. `second` of MULTIPLY is one pixel."""
    pitch, inputs = out.pitch, first.rows * first.columns
    for row in range(out.rows):
        for column in range(out.columns):
            pixel = row * out.columns + column
            source = row // 2 * first.columns + column // 2 if kind == DOUBLE else pixel
            at, target = first.at + source * first.pitch, out.at + pixel * pitch
            other = second.at + (0 if kind == MULTIPLY else pixel * second.pitch)
            for i in range(0, pitch, WIDTH):
                values = load(memory, at + i) if i < first.pitch else as_floats(0)
                if kind == ADD:
                    values += load(memory, other + i)
                elif kind == MULTIPLY:
                    values *= load(memory, other + i)
                elif kind == MEAN:
                    for n in range(1, inputs):
                        values += load(memory, at + n * pitch + i)
                    values /= inputs
                store(memory, target + i, values)
            for i in range(second.channels if kind == CONCATENATE else 0):
                memory[target + first.channels + i] = memory[other + i]
