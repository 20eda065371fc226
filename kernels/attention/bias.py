"""Biasing attention towards the known low-level features of a target."""

from collections.abc import Iterable

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.attention.channels import opponents
from foveate.kernels.attention.features import LEVEL_BLUR, FeatureMaps
from foveate.kernels.attention.sampling import Grid, sample_image

_BINS = (4, 16, 16)  # intensity, red-green, blue-yellow
_VIEW_CELLS = 32  # across a view: about what an object covers of a picture's finest level


def describe_target(views: Iterable[tuple[Array, Array]]) -> Array:
    """How often each intensity and colour occurs in an object, from (BGR image, outline) pairs."""
    counts = np.zeros(np.prod(_BINS), np.float32)
    for image, outline in views:
        size = image.shape[1], image.shape[0]
        grid = Grid.over(size, _VIEW_CELLS, _VIEW_CELLS)
        colours = opponents(sample_image(image, grid, LEVEL_BLUR * min(size) / _VIEW_CELLS))
        corners = np.rint((outline + 0.5) * _VIEW_CELLS / size - 0.5).astype(np.int32)
        inside = cv2.fillPoly(np.zeros(colours.shape[1:], np.uint8), [corners], (1,))
        counts += np.bincount(_bins(colours)[inside > 0], minlength=len(counts))
    return counts / max(counts.sum(), 1)


def bias_map(features: FeatureMaps, target: Array) -> Array:
    """How much each place resembles the target."""
    bins = _bins(features.colours)
    scene = np.bincount(bins.ravel(), minlength=len(target)) / bins.size
    share = (target / (target + 20 * scene + 1e-9)).astype(np.float32)
    return cv2.GaussianBlur(share[bins], (0, 0), 5) ** 2


def _bins(colours: Array) -> Array:
    unit = colours[0], colours[1] / 2 + 0.5, colours[2] / 2 + 0.5
    index = [(plane * count).astype(np.intp) for plane, count in zip(unit, _BINS, strict=True)]
    return np.ravel_multi_index(index, _BINS, mode="clip")
