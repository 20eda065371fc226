"""Boxes: arrays whose last axis is x0, y0, x1, y1."""

import numpy as np

from foveate.kernels.arrays import Array


def box_of(points: Array) -> Array:
    return np.concatenate([points.min(axis=0), points.max(axis=0)])


def box_area(boxes: Array) -> Array:
    sides = np.maximum(boxes[..., 2:] - boxes[..., :2], 0)
    return np.asarray(sides[..., 0] * sides[..., 1])


def box_overlap(first: Array, second: Array) -> Array:
    low = np.maximum(first[..., :2], second[..., :2])
    return box_area(np.concatenate([low, np.minimum(first[..., 2:], second[..., 2:])], axis=-1))


def box_iou(first: Array, second: Array) -> Array:
    shared = box_overlap(first, second)
    return np.asarray(shared / np.maximum(box_area(first) + box_area(second) - shared, 1e-9))
