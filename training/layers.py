"""The architecture's graph in PyTorch: pretrained layers are frozen, and new ones are learned."""

from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from foveate.kernels.network.architecture import backbone
from foveate.kernels.network.parameters import MEAN, fold, read_backbone
from foveate.nodes.features.weights import fetch_weights
from foveate.nodes.settings.weights import WeightsSettings

ACTIVATIONS = {
    None: lambda x: x,
    "Relu": torch.relu_,
    "HardSwish": lambda x: functional.hardswish(x, inplace=True),
    "HardSigmoid": functional.hardsigmoid,
}


@cache
def backbone_file() -> Path:
    return fetch_weights(WeightsSettings())


class TorchGraph:
    add, multiply = staticmethod(torch.add), staticmethod(torch.mul)

    def __init__(self) -> None:
        self.frozen = {
            key: torch.tensor(value) for key, value in read_backbone(backbone_file()).items()
        }
        self.learned = nn.ModuleDict()

    def features(self, pictures: np.ndarray) -> list[torch.Tensor]:
        """Of (N, rows, columns, 3) BGR pictures."""
        return backbone(self, torch.from_numpy(pictures - MEAN).permute(0, 3, 1, 2))

    def conv(self, x, name, activation=None, stride=1, shape=None):
        if shape is None:
            weight, bias = self.frozen[f"{name}.weight"], self.frozen[f"{name}.bias"]
            groups = x.shape[1] // weight.shape[1]
            x = functional.conv2d(x, weight, bias, stride, weight.shape[2] // 2, 1, groups)
            return ACTIVATIONS[activation](x)
        key, (channels, size) = name.replace(".", " "), shape
        if key not in self.learned:
            layers = [nn.Conv2d(x.shape[1], channels, size, stride, size // 2, bias=not activation)]
            layers += [nn.BatchNorm2d(channels)] if activation else []
            self.learned[key] = nn.Sequential(*layers).to(memory_format=torch.channels_last)
        return ACTIVATIONS[activation](self.learned[key](x))

    def concatenate(self, a, b):
        return torch.cat([a, b], 1).contiguous(memory_format=torch.channels_last)

    def mean(self, x):
        return x.mean((2, 3), keepdim=True)

    def double(self, x):
        return functional.interpolate(x, scale_factor=2.0)

    def export(self) -> dict[str, np.ndarray]:
        """The learned layers, as `read_trained` takes them."""
        exported = {}
        for key, layers in self.learned.items():
            conv, *norm = ({k: v.numpy() for k, v in one.state_dict().items()} for one in layers)
            pair = fold(conv["weight"], norm[0]) if norm else (conv["weight"], conv["bias"])
            for part, value in zip(("weight", "bias"), pair, strict=True):
                exported[f"{key.replace(' ', '.')}.{part}"] = np.ascontiguousarray(value, "f2")
        return exported
