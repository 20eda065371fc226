"""Boxes: arrays whose last axis is x0, y0, x1, y1."""

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import as_points
from foveate.kernels.jit.compiler import kernel


def box_of(points: Array) -> Array:
    return _bounds(as_points(points))


def box_area(boxes: Array) -> Array:
    sides = np.maximum(boxes[..., 2:] - boxes[..., :2], 0)
    return np.asarray(sides[..., 0] * sides[..., 1])


def box_overlap(first: Array, second: Array) -> Array:
    """The area that each of the first boxes shares with each of the second."""
    return _compare(first, second, relative=False)


def box_iou(first: Array, second: Array) -> Array:
    """The same, over the area of their union."""
    return _compare(first, second, relative=True)


def _compare(first: Array, second: Array, *, relative: bool) -> Array:
    shared = _shared(first.astype(float).ravel(), second.astype(float).ravel(), relative)
    return shared.reshape(first.shape[:-1] + second.shape[:-1])


@kernel
def _bounds(points: Array) -> Array:
    box = np.zeros(4, np.float32)
    for i in range(len(points)):
        for axis in range(2):
            value = points[i, axis]
            box[axis] = min(box[axis], value) if i else value
            box[2 + axis] = max(box[2 + axis], value) if i else value
    return box


@kernel
def _shared(a: Array, b: Array, relative: bool) -> Array:
    shared = np.empty((len(a) // 4, len(b) // 4))
    for i in range(0, len(a), 4):
        for j in range(0, len(b), 4):
            both = first = second = 1.0
            for axis in range(2):
                low, high = axis, axis + 2
                both *= max(min(a[i + high], b[j + high]) - max(a[i + low], b[j + low]), 0.0)
                first *= max(a[i + high] - a[i + low], 0.0)
                second *= max(b[j + high] - b[j + low], 0.0)
            shared[i // 4, j // 4] = both / max(first + second - both, 1e-9) if relative else both
    return shared
