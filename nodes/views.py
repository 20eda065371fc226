"""One appearance of an object."""

from dataclasses import dataclass

from foveate.kernels.arrays import Array
from foveate.kernels.keypoints import Keypoints


@dataclass(frozen=True, slots=True)
class View:
    image: Array  # the BGR crop
    outline: Array  # (K, 2) float32, pixels of the crop
    keypoints: Keypoints  # pixels of the crop
    features: Array  # (42,) float32, the pre-attentive vector
    taught: bool = False  # given by the user, and so never replaced
