"""What both attention models give: a map, fixations and pre-attentive vectors."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.attention.features import FeatureMaps
from foveate.kernels.attention.sampling import Grid
from foveate.kernels.attention.shape import estimate_shape


@dataclass(frozen=True, eq=False)
class Fixation:
    """One attended place. Lengths are pixels, and (0, 0) is the centre of the top left one."""

    x: float
    y: float
    radius: float
    saliency: float  # 1 at the picture's most salient place
    features: Array = field(repr=False)  # (42,) float32, the pre-attentive vector
    winning_map: Array = field(repr=False)  # small, and stretched over the picture
    size: tuple[int, int] = field(repr=False)  # the picture's width and height

    @cached_property
    def outline(self) -> Array:
        """The attended region, as a (K, 2) polygon."""
        return estimate_shape(self.winning_map, self.x, self.y, self.size)


class Salience(ABC):
    """One model's view of one picture. Its maps are small, and stretched over the picture."""

    def __init__(self, features: FeatureMaps, bias: Array | None) -> None:
        self._bias = bias
        self._features = features
        self.size = features.size

    @property
    @abstractmethod
    def map(self) -> Array:
        """Saliency, with a peak of 1, or all zeros for a blank picture."""

    @property
    @abstractmethod
    def channels(self) -> dict[str, Array]:
        """What each channel adds to the saliency, by name."""

    @abstractmethod
    def scan(
        self, *, boost: Array | None = None, allow: Array | None = None, revisit: bool = False
    ) -> Iterator[Fixation]:
        """Fixations in order, while any are left, on (saliency + boost) · allow."""

    def fixations(
        self, count: int, *, boost: Array | None = None, allow: Array | None = None
    ) -> list[Fixation]:
        """The first `count` of a scan, or as many as the picture has."""
        return list(islice(self.scan(boost=boost, allow=allow), count))

    def features_at(self, x: float, y: float) -> Array:
        """The pre-attentive vector at a pixel. It is the same under either model."""
        return self._features.at(x, y)

    def features_within(self, outline: Array) -> Array:
        """The pre-attentive vector at the most salient place in a polygon."""
        grid = Grid.over(self.size, *self.map.shape)
        column, row = cv2.minMaxLoc(self.map, grid.fill(outline, self.size))[3]
        return self.features_at(grid.x.pixel(column, self.size[0]), grid.y.pixel(row, self.size[1]))


def biased(saliency: Array, bias: Array) -> Array:
    """Places that resemble the target come first, and saliency ranks those."""
    weighted: Array = np.sqrt(saliency) * bias
    return weighted


def peak_scale(peak: float, blank: float = 0.0) -> np.float32:
    """The factor that brings a map's peak to 1, or to 0 if it peaks no higher than `blank`."""
    return np.float32(1 / peak if peak > max(blank, 1e-30) else 0)
