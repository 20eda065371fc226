"""The architecture as a list of steps, which one kernel runs without the interpreter's lock."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from foveate.kernels.arrays import Array, aligned_zeros
from foveate.kernels.jit.lanes import LANES
from foveate.kernels.network import layers
from foveate.kernels.network.architecture import Activation
from foveate.kernels.network.packing import Weights, is_depthwise, padded

_ACTIVATIONS = {
    None: layers.LINEAR,
    "Relu": layers.RELU,
    "HardSwish": layers.HARD_SWISH,
    "HardSigmoid": layers.HARD_SIGMOID,
}


@dataclass(eq=False, slots=True)
class Tensor:
    rows: int
    columns: int
    channels: int
    pitch: int
    at: int = 0

    @property
    def end(self) -> int:
        return self.at + padded(self.rows * self.columns * self.pitch)

    def within(self, memory: Array) -> Array:
        values = memory[self.at :][: self.rows * self.columns * self.pitch]
        return values.reshape(self.rows, self.columns, -1)[..., : self.channels]


type _Step = tuple[int, tuple[Tensor, Tensor, Tensor], tuple[int, ...]]


class Program:
    """A `Graph` that notes its steps, for inputs of one shape."""

    def __init__(
        self, weights: Weights, build: Callable[..., Sequence[Tensor]], inputs: Sequence[Array]
    ) -> None:
        self._weights = weights
        self._noted: list[_Step] = []
        self.scratch = 0
        self.inputs = [Tensor(x.shape[0], x.shape[1], x.shape[2], x.shape[2]) for x in inputs]
        self.outputs = build(self, *self.inputs)
        self.memory = self._place()
        self.steps = np.array(
            [
                (kind, *((t.at, t.rows, t.columns, t.channels, t.pitch) for t in tensors), *rest)
                for kind, tensors, rest in self._noted
            ],
            layers.STEP,
        )

    def conv(
        self,
        x: Tensor,
        name: str,
        activation: Activation = None,
        stride: int = 1,
        shape: tuple[int, int] | None = None,
    ) -> Tensor:
        channels, *layout = self._weights.layers[name]
        out = _tensor(-(-x.rows // stride), -(-x.columns // stride), channels)
        kind = layers.DEPTHWISE if is_depthwise(name) else layers.DENSE
        self._noted.append((kind, (x, x, out), (_ACTIVATIONS[activation], stride, *layout)))
        if kind == layers.DENSE:
            self.scratch = max(self.scratch, (x.rows + 2) * (x.columns + 2) * x.pitch + LANES)
        return out

    def add(self, a: Tensor, b: Tensor) -> Tensor:
        return self._combine(layers.ADD, a, b, a.rows, a.columns, a.channels)

    def multiply(self, a: Tensor, b: Tensor) -> Tensor:
        return self._combine(layers.MULTIPLY, a, b, a.rows, a.columns, a.channels)

    def concatenate(self, a: Tensor, b: Tensor) -> Tensor:
        return self._combine(layers.CONCATENATE, a, b, a.rows, a.columns, a.channels + b.channels)

    def mean(self, x: Tensor) -> Tensor:
        return self._combine(layers.MEAN, x, x, 1, 1, x.channels)

    def double(self, x: Tensor) -> Tensor:
        return self._combine(layers.DOUBLE, x, x, 2 * x.rows, 2 * x.columns, x.channels)

    def _combine(self, kind: int, a: Tensor, b: Tensor, *shape: int) -> Tensor:
        out = _tensor(*shape)
        self._noted.append((kind, (a, b, out), (0,) * 7))
        return out

    def _place(self) -> int:
        """Put each tensor in the first gap between those still needed. Returns the room in all."""
        last_use = {t: n for n, (_, tensors, _) in enumerate(self._noted) for t in tensors}
        last_use |= dict.fromkeys(self.outputs, len(self._noted))
        births = [(x, 0) for x in self.inputs]
        births += [(tensors[2], n) for n, (_, tensors, _) in enumerate(self._noted)]
        alive: list[Tensor] = []
        for tensor, step in births:
            alive = sorted((t for t in alive if last_use[t] >= step), key=lambda t: t.at)
            tensor.at = layers.ZEROS
            for other in alive:
                if tensor.end > other.at:
                    tensor.at = other.end
            alive.append(tensor)
        return max(tensor.end for tensor, _ in births)


def _tensor(rows: int, columns: int, channels: int) -> Tensor:
    return Tensor(rows, columns, channels, padded(channels))


class Model:
    """Threads may share one."""

    def __init__(self, weights: Weights, build: Callable[..., Sequence[Tensor]]) -> None:
        self._weights, self._build = weights, build
        self._programs: dict[tuple[int, ...], Program] = {}

    def __call__(self, **inputs: Array) -> list[Array]:
        """Inputs are (rows, columns, 1 or 3), in rows of whole vectors. Outputs are (channels,
        rows, columns)."""
        values = list(inputs.values())
        if not (program := self._programs.get(values[0].shape)):
            program = self._programs[values[0].shape] = Program(self._weights, self._build, values)
        memory = _buffer("memory", program.memory, np.float32)
        for tensor, value in zip(program.inputs, values, strict=True):
            tensor.within(memory)[:] = value
        scratch = _buffer("scratch", program.scratch, np.int16)
        layers.run(program.steps, memory, scratch, self._weights.shorts, self._weights.floats)
        return [tensor.within(memory).copy().transpose(2, 0, 1) for tensor in program.outputs]


_own = threading.local()


def _buffer(name: str, length: int, dtype: type[np.generic]) -> Array:
    """This thread's, kept because fresh memory costs page faults."""
    buffers: dict[str, Array] = vars(_own)
    if len(buffers.get(name, ())) < length:
        buffers[name] = aligned_zeros(length, dtype)
    return buffers[name]
