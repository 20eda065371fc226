"""One entry point for both attention models."""

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.attention.bias import bias_map, describe_target
from foveate.kernels.attention.features import FeatureMaps
from foveate.kernels.attention.itti import IttiSalience
from foveate.kernels.attention.safe import SafeSalience
from foveate.kernels.attention.salience import Salience

# glibc hands freed memory back to the system until it has once seen a large block freed, and
# faulting the pyramids in again for each picture would take as long as computing them.
np.empty(16 << 20, np.uint8)


def look(
    image: Array, model: str, *, mask_scale: float = 1.0, target: Array | None = None
) -> Salience:
    """Attend to a uint8 BGR image of any size. `target` comes from `describe_target`."""
    features = FeatureMaps(image)
    bias = None if target is None else bias_map(features, target)
    if model == "itti":
        return IttiSalience(features, bias)
    if model == "safe":
        return SafeSalience(image, features, bias, mask_scale)
    raise ValueError(f"There is no attention model called {model!r}.")


def warm_up(model: str = "itti") -> None:
    """Load or compile one model's kernels, and the shape estimator's."""
    image = np.zeros((64, 64, 3), np.uint8)
    image[24:40, 24:40] = 255
    [fixation] = look(image, model).fixations(1)
    look(image, model, target=describe_target([(image, fixation.outline)]))
