"""The architecture as an ONNX graph, run by OpenCV."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
from onnx import TensorProto, helper, numpy_helper

from foveate.kernels.arrays import Array
from foveate.kernels.network.architecture import Activation


class OnnxGraph:
    """A tensor is known by its name."""

    def __init__(self, layers: dict[str, Array]) -> None:
        self._layers = layers
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def conv(
        self,
        x: str,
        name: str,
        activation: Activation = None,
        stride: int = 1,
        shape: tuple[int, int] | None = None,
    ) -> str:
        weight, bias = (self._layers[f"{name}.{part}"] for part in ("weight", "bias"))
        size = weight.shape[2]
        x = self._node(
            "Conv",
            [x, self._constant(weight), self._constant(bias)],
            kernel_shape=[size] * 2,
            strides=[stride] * 2,
            pads=[size // 2] * 4,
            group=len(weight) if name.endswith("_dw") else 1,
        )
        slope = {"alpha": 1 / 6} if activation == "HardSigmoid" else {}
        return self._node(activation, [x], **slope) if activation else x

    def add(self, a: str, b: str) -> str:
        return self._node("Add", [a, b])

    def multiply(self, a: str, b: str) -> str:
        return self._node("Mul", [a, b])

    def concatenate(self, a: str, b: str) -> str:
        return self._node("Concat", [a, b], axis=1)

    def mean(self, x: str) -> str:
        return self._node("GlobalAveragePool", [x])

    def double(self, x: str) -> str:
        return self._node(
            "Resize",
            [x, "", self._constant(np.array([1, 1, 2, 2]))],
            coordinate_transformation_mode="asymmetric",
            mode="nearest",
            nearest_mode="floor",
        )

    def serialize(self, inputs: dict[str, Array], outputs: Sequence[str]) -> bytes:
        graph = helper.make_graph(
            self._nodes,
            "foveate",
            [
                helper.make_tensor_value_info(k, TensorProto.FLOAT, v.shape)
                for k, v in inputs.items()
            ],
            [
                helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * 4)
                for name in outputs
            ],
            self._constants,
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)], ir_version=8)
        return bytes(model.SerializeToString())

    def _node(self, kind: str, inputs: list[str], **attributes: Any) -> str:
        name = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def _constant(self, value: Array) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(value.astype(np.float32), name))
        return name


class Model:
    """Threads may share one. Each compiles its own graph for each shape, so use few shapes."""

    def __init__(self, layers: dict[str, Array], build: Callable[..., Sequence[str]]) -> None:
        self._layers, self._build = layers, build
        self._own = threading.local()

    def __call__(self, **inputs: Array) -> list[Array]:
        """Inputs and outputs are (channels, rows, columns)."""
        inputs = {name: np.ascontiguousarray(value[None]) for name, value in inputs.items()}
        compiled, shapes = vars(self._own), str([value.shape for value in inputs.values()])
        if shapes not in compiled:
            graph = OnnxGraph(self._layers)
            outputs = self._build(graph, *inputs)
            serialized = np.frombuffer(graph.serialize(inputs, outputs), np.uint8)
            compiled[shapes] = cv2.dnn.readNetFromONNX(serialized), outputs
        net, outputs = compiled[shapes]
        for name, value in inputs.items():
            net.setInput(value, name)
        return [output[0] for output in net.forward(outputs)]
