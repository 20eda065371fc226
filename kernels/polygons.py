"""How two outlines lie to each other."""

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry import area, as_points, overlap

_TOUCH = 0.07  # the widest gap in a seam, as a share of the root of the larger area
_FLUSH = 0.6  # the least share of each outline's extent that a seam takes up


def shared_share(first: Array, second: Array) -> float:
    """The share of the smaller polygon that lies in the other."""
    return overlap(first, second) / max(min(area(first), area(second)), 1)


def iou(first: Array, second: Array) -> float:
    shared = overlap(first, second)
    return shared / max(area(first) + area(second) - shared, 1)


def hull(polygons: list[Array]) -> Array:
    return as_points(cv2.convexHull(as_points(np.vstack(polygons))))


def seam(first: Array, second: Array) -> Array | None:
    """The two ends of a whole side that the polygons have in common, as a box's faces do."""
    reach = _TOUCH * max(area(first), area(second)) ** 0.5
    gaps = np.maximum(
        first.min(axis=0) - second.max(axis=0), second.min(axis=0) - first.max(axis=0)
    )
    if gaps.max() > reach or shared_share(first, second) > 0.4:
        return None
    steps = np.linspace(0, 1, 5, endpoint=False)[:, None, None]
    rim = (second + steps * (np.roll(second, 1, axis=0) - second)).reshape(-1, 2)
    close = rim[[cv2.pointPolygonTest(first, point, True) > -reach for point in rim.tolist()]]
    if len(close) < 2:
        return None
    lengths = np.linalg.norm(close[:, None] - close, axis=2)
    ends = close[list(np.unravel_index(lengths.argmax(), lengths.shape))]
    along = ends[1] - ends[0]
    extent = max(np.ptp(first @ along), np.ptp(second @ along))
    return as_points(ends) if along @ along > _FLUSH * extent else None
