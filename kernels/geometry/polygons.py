"""Outlines: what they hold, and how they lie to each other."""

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.boxes import box_iou, box_of
from foveate.kernels.geometry.homography import as_points
from foveate.kernels.jit.compiler import kernel

_TOUCH = 0.07  # the widest gap in a seam, as a share of the root of the larger area
_FLUSH = 0.6  # the least share of each outline's extent that a seam takes up
_CIRCLE = np.exp(2j * np.pi * np.arange(16) / 16).view(np.float64).reshape(-1, 2)


def overlap(first: Array, second: Array) -> float:
    """The area that two simple polygons share. They need not be convex."""
    return _overlap(as_points(first), as_points(second))


def area(polygon: Array) -> float:
    return float(cv2.contourArea(as_points(polygon))) if len(polygon) else 0.0


def centre_of(polygon: Array) -> Array:
    """The mean of its corners."""
    return _mean(as_points(polygon))


def scaled(polygon: Array, factor: float) -> Array:
    """Grown or shrunk about its centre."""
    return np.asarray(factor * polygon + (1 - factor) * centre_of(polygon))


def inside(polygon: Array, points: Array) -> Array:
    """Which of the (N, 2) points lie in the polygon."""
    return _inside(as_points(polygon), as_points(points))


def shared_share(first: Array, second: Array) -> float:
    """The share of the smaller polygon that lies in the other."""
    return overlap(first, second) / max(min(area(first), area(second)), 1)


def iou(first: Array, second: Array) -> float:
    shared = overlap(first, second)
    return shared / max(area(first) + area(second) - shared, 1)


def clip(polygon: Array, size: tuple[int, int]) -> Array:
    """The part in a picture, by Sutherland and Hodgman's method. It may be empty."""
    for axis, sign, edge in (0, 1, 0), (1, 1, 0), (0, -1, size[0]), (1, -1, size[1]):
        depth = sign * (polygon[:, axis] - edge)
        if (depth < 0).any():
            after, next_depth = np.roll(polygon, -1, axis=0), np.roll(depth, -1)
            crossing = (depth < 0) != (next_depth < 0)
            share = depth / np.where(crossing, depth - next_depth, 1)
            points = np.stack([polygon, polygon + share[:, None] * (after - polygon)], axis=1)
            polygon = points[np.c_[depth >= 0, crossing]].reshape(-1, 2)
    return as_points(polygon)


def hull(polygons: list[Array]) -> Array:
    return as_points(cv2.convexHull(as_points(np.vstack(polygons))))


def disc(centre: Array, radius: float) -> Array:
    return as_points(centre + radius * _CIRCLE)


def between_discs(shape: Array, centre: Array, least: float, most: float) -> Array:
    """The convex hull of a shape, grown to one radius and cut to another."""
    reach = np.linalg.norm(shape - centre, axis=1, keepdims=True) + 1e-6
    return hull([centre + (shape - centre) * np.minimum(most / reach, 1), disc(centre, least)])


def seam(first: Array, second: Array) -> Array | None:
    """The two ends of a whole side that the polygons have in common, as a box's faces do."""
    reach = _TOUCH * max(area(first), area(second)) ** 0.5
    (a, b, c, d), (p, q, r, s) = box_of(first).tolist(), box_of(second).tolist()
    if max(a - r, b - s, p - c, q - d) > reach or shared_share(first, second) > 0.4:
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


def warm_up_outlines() -> None:
    """Load or compile the kernels that measure outlines and their boxes."""
    outline = scaled(disc(np.zeros(2), 1.0), 2.0)
    inside(outline, outline)
    box_iou(box_of(outline), box_of(outline))


@kernel
def marked(mask: Array, points: Array) -> Array:
    """A boolean mask's value at each (N, 2) float32 point; False beyond its edge."""
    values = np.zeros(len(points), np.bool_)
    for i in range(len(points)):
        x, y = points[i, 0] + 0.5, points[i, 1] + 0.5
        if 0 <= x < mask.shape[1] and 0 <= y < mask.shape[0]:
            values[i] = mask[int(y), int(x)]
    return values


@kernel
def _mean(points: Array) -> Array:
    mean = np.zeros(2, np.float32)
    for i in range(len(points)):
        for axis in range(2):
            mean[axis] += points[i, axis] / len(points)
    return mean


@kernel
def _overlap(first: Array, second: Array) -> float:
    """Sums the signed overlaps of the trapezoids under each pair of edges."""
    total = 0.0
    for i in range(len(first)):
        ax, ay = np.float64(first[i - 1, 0]), np.float64(first[i - 1, 1])
        bx, by = np.float64(first[i, 0]), np.float64(first[i, 1])
        for j in range(len(second)):
            cx, cy = np.float64(second[j - 1, 0]), np.float64(second[j - 1, 1])
            dx, dy = np.float64(second[j, 0]), np.float64(second[j, 1])
            left, right = max(min(ax, bx), min(cx, dx)), min(max(ax, bx), max(cx, dx))
            if left >= right:
                continue
            slope, other = (by - ay) / (bx - ax), (dy - cy) / (dx - cx)
            p, q = ay + slope * (left - ax), ay + slope * (right - ax)
            r, s = cy + other * (left - cx), cy + other * (right - cx)
            gap = abs(p - r) + abs(q - s)
            if (p - r) * (q - s) < 0:  # the edges cross
                gap = ((p - r) ** 2 + (q - s) ** 2) / gap
            strip = (p + q + r + s - gap) * (right - left) / 4
            total += strip if (bx > ax) == (dx > cx) else -strip
    return abs(total)


@kernel
def _inside(polygon: Array, points: Array) -> Array:
    within = np.zeros(len(points), np.bool_)
    for j in range(len(polygon)):
        ax, ay, bx, by = polygon[j - 1, 0], polygon[j - 1, 1], polygon[j, 0], polygon[j, 1]
        if ay != by:
            slope = (bx - ax) / (by - ay)
            for i in range(len(points)):
                x, y = points[i, 0], points[i, 1]
                within[i] ^= ((ay > y) != (by > y)) & (x < ax + slope * (y - ay))
    return within
