"""Reading the layers' weights, each as one convolution with a bias."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from foveate.kernels.arrays import Array

TRAINED = Path(__file__).with_name("trained")  # the scripts in training/ write these
MEAN = np.array([103.53, 116.28, 123.675], np.float32)  # BGR, as the backbone was trained
_DEVIATION = np.array([57.375, 57.12, 58.395], np.float32)
_EPSILON = 1e-5


def fold(weight: Array, norm: dict[str, Array]) -> tuple[Array, Array]:
    """The weight and bias of a convolution that includes the batch normalization after it."""
    gain = norm["weight"] / np.sqrt(norm["running_var"] + _EPSILON)
    return weight * gain[:, None, None, None], norm["bias"] - gain * norm["running_mean"]


def read_backbone(path: Path) -> dict[str, Array]:
    """From timm's file. The first layer is changed to take BGR levels less `MEAN`."""
    stored = load_file(path)
    layers = {key: value for key, value in stored.items() if ".se." in key}
    order = ["conv_stem", "conv_pw", "conv_dw", "conv_pwl", "conv"]
    for key in stored:
        name, _, _ = key.rpartition(".")
        block, dot, kind = name.rpartition(".")
        if kind in order:
            number = {"conv_dw": 2, "conv_pwl": 3}.get(kind, 1)
            if block == "blocks.0.0":  # which has no expansion
                number = 3 - number
            prefix = f"{block}{dot}bn{number}."
            norm = {k.removeprefix(prefix): v for k, v in stored.items() if k.startswith(prefix)}
            layers[f"{name}.weight"], layers[f"{name}.bias"] = fold(stored[key], norm)
    layers["conv_stem.weight"] = layers["conv_stem.weight"][:, ::-1] / _DEVIATION[:, None, None]
    return layers


def read_trained(name: str) -> dict[str, Array]:
    stored = load_file(TRAINED / f"{name}.safetensors")
    return {key: value.astype(np.float32) for key, value in stored.items()}
