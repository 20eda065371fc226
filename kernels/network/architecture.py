"""The layers, written once for any graph builder: ours to run them, and PyTorch to train them.

The backbone is MobileNetV3-Large (Howard and others, 2019), frozen. Each head is a small feature
pyramid on top of it. Sides of pictures are multiples of `STEP`.
"""

from typing import Literal, Protocol

STEP = 32  # pixels to a cell of the coarsest layer
PROPOSAL_STRIDE, MASK_STRIDE = 8, 4
CROP, INNER = 128, 96  # pixels: the mask head's input, and the longer side of the box in it

type Activation = Literal["Relu", "HardSwish", "HardSigmoid"] | None

# The backbone's stages: their blocks, the first one's stride, activation, squeeze-and-excitation.
_STAGES: tuple[tuple[int, int, Activation, bool], ...] = (
    (2, 2, "Relu", False),
    (3, 2, "Relu", True),
    (4, 2, "HardSwish", False),
    (2, 1, "HardSwish", True),
    (3, 2, "HardSwish", True),
)


class Graph[Tensor](Protocol):
    def conv(
        self,
        x: Tensor,
        name: str,
        activation: Activation = None,
        stride: int = 1,
        shape: tuple[int, int] | None = None,
    ) -> Tensor:
        """`shape` is the channels and kernel size of a layer that is to be trained."""

    def add(self, a: Tensor, b: Tensor) -> Tensor: ...
    def multiply(self, a: Tensor, b: Tensor) -> Tensor: ...
    def concatenate(self, a: Tensor, b: Tensor) -> Tensor: ...
    def mean(self, x: Tensor) -> Tensor: ...
    def double(self, x: Tensor) -> Tensor: ...


def backbone[Tensor](graph: Graph[Tensor], picture: Tensor) -> list[Tensor]:
    """The features at strides of 4, 8, 16 and 32 pixels."""
    x = graph.conv(picture, "conv_stem", "HardSwish", 2)
    x = graph.add(x, graph.conv(graph.conv(x, "blocks.0.0.conv_dw", "Relu"), "blocks.0.0.conv_pw"))
    stages = []
    for stage, (blocks, stride, activation, excited) in enumerate(_STAGES, 1):
        for block in range(blocks):
            name = f"blocks.{stage}.{block}"
            y = graph.conv(x, f"{name}.conv_pw", activation)
            y = graph.conv(y, f"{name}.conv_dw", activation, 1 if block else stride)
            if excited:
                gate = graph.conv(graph.mean(y), f"{name}.se.conv_reduce", "Relu")
                y = graph.multiply(y, graph.conv(gate, f"{name}.se.conv_expand", "HardSigmoid"))
            y = graph.conv(y, f"{name}.conv_pwl")
            x = graph.add(x, y) if block else y
        stages.append(x)
    return [stages[0], stages[1], stages[3], stages[4]]


def semantics[Tensor](graph: Graph[Tensor], features: list[Tensor]) -> Tensor:
    """The backbone's last feature map, from which a view's vector is pooled."""
    return graph.conv(features[-1], "blocks.6.0.conv", "HardSwish")


def proposal_head[Tensor](graph: Graph[Tensor], features: list[Tensor]) -> Tensor:
    """For each cell: the logit that a thing's middle is there, the logs of the distances to its
    box's left, top, right and bottom, in cells, and the logit that the cell shows a person."""
    fine, middle, coarse, coarsest = features
    x = _layers(graph, coarsest, "proposal.32", (96, 1), (96, 3))
    x = _layers(graph, _merge(graph, x, coarse, "proposal.16", 96), "proposal.16", (64, 3), (64, 3))
    middle = graph.concatenate(middle, graph.conv(fine, "proposal.4", "Relu", 2, (24, 3)))
    x = _layers(graph, _merge(graph, x, middle, "proposal.8", 64), "proposal.8", (48, 3), (48, 3))
    return graph.conv(x, "proposal.out", shape=(6, 1))


def mask_head[Tensor](
    graph: Graph[Tensor], features: list[Tensor], box: Tensor
) -> tuple[Tensor, Tensor]:
    """The logits of the mask in a box, which is given as a map at `MASK_STRIDE`. Then two more:
    of the mask's overlap with a whole thing, and of the box showing part of a person."""
    boxes = [box]
    for level in range(3):
        boxes.append(graph.conv(boxes[-1], f"mask.box.{level}", "Relu", 2, (8, 3)))
    fine, middle, coarse, coarsest = map(graph.concatenate, features, boxes, strict=True)
    top = _layers(graph, coarsest, "mask.32", (96, 1), (96, 3))
    x = _layers(graph, _merge(graph, top, coarse, "mask.16", 96), "mask.16", (64, 3), (64, 3))
    x = _layers(graph, _merge(graph, x, middle, "mask.8", 64), "mask.8", (48, 3), (32, 3))
    pooled = graph.concatenate(
        graph.mean(top), graph.mean(graph.conv(x, "mask.pool", "Relu", 2, (48, 3)))
    )
    x = _layers(graph, _merge(graph, x, fine, "mask.4", 32), "mask.4", (24, 3), (16, 3))
    scores = graph.conv(_layers(graph, pooled, "mask.scores", (64, 1)), "mask.scores", shape=(2, 1))
    return graph.conv(x, "mask.out", shape=(1, 1)), scores


def _layers[Tensor](graph: Graph[Tensor], x: Tensor, name: str, *shapes: tuple[int, int]) -> Tensor:
    for number, shape in enumerate(shapes):
        x = graph.conv(x, f"{name}.{number}", "Relu", shape=shape)
    return x


def _merge[Tensor](
    graph: Graph[Tensor], above: Tensor, beside: Tensor, name: str, width: int
) -> Tensor:
    return graph.add(graph.double(above), graph.conv(beside, f"{name}.side", "Relu", 1, (width, 1)))
