"""Points and poses. A pose is a 3×3 homography that takes (x, y) to (x, y)."""

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.jit.compiler import kernel

MAX_SQUEEZE = 4.0  # of one direction against the other: a plane turned by 75°
MAX_DEPTH_RATIO = 4.0  # of an outline's farthest corner to its nearest
MIN_AREA = 64.0  # square pixels


def as_points(points: Array) -> Array:
    """(N, 2) in the one array type that the kernels are compiled for."""
    points = np.ascontiguousarray(points, np.float32)
    if points.shape[1:] != (2,):
        points = points.reshape(-1, 2)
    return points if points.flags.writeable else points.copy()


def _as_pose(pose: Array) -> Array:
    return np.array(pose, np.float64, order="C")


def similarity(zoom: float, dx: float = 0.0, dy: float = 0.0) -> Array:
    """The pose that takes (x, y) to (zoom · x + dx, zoom · y + dy)."""
    return np.array([[zoom, 0.0, dx], [0.0, zoom, dy], [0.0, 0.0, 1.0]])


def rectangle(x0: float, y0: float, x1: float, y1: float) -> Array:
    return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], np.float32)


def project(pose: Array, points: Array) -> Array:
    """Where `pose` takes the (N, 2) points, as float32."""
    return _project(_as_pose(pose), as_points(points))


def local_map(pose: Array, x: float, y: float) -> tuple[float, float, float, float]:
    """The Jacobian of `pose` at (x, y), row by row."""
    (a, b, c), (d, e, f), (g, h, i) = pose.tolist()
    depth = (g * x + h * y + i) or 1e-12
    u, v = (a * x + b * y + c) / depth, (d * x + e * y + f) / depth
    return (a - g * u) / depth, (b - h * u) / depth, (d - g * v) / depth, (e - h * v) / depth


def zoom_at(pose: Array, x: float, y: float) -> float:
    """How many times `pose` enlarges lengths around (x, y)."""
    a, b, c, d = local_map(pose, float(x), float(y))
    return float(abs(a * d - b * c) ** 0.5)


def plausible(pose: Array, outline: Array) -> bool:
    """Whether a camera could see the outline so: not mirrored, folded, edge-on or minute."""
    return _plausible(_as_pose(pose), as_points(outline)) and bool(np.isfinite(pose).all())


@kernel
def _project(pose: Array, points: Array) -> Array:
    moved = np.empty((len(points), 2), np.float32)
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        depth = pose[2, 0] * x + pose[2, 1] * y + pose[2, 2]
        moved[i, 0] = (pose[0, 0] * x + pose[0, 1] * y + pose[0, 2]) / depth
        moved[i, 1] = (pose[1, 0] * x + pose[1, 1] * y + pose[1, 2]) / depth
    return moved


@kernel
def _plausible(pose: Array, outline: Array) -> bool:
    x = y = doubled_area = 0.0
    for i in range(len(outline)):
        x, y = x + outline[i, 0] / len(outline), y + outline[i, 1] / len(outline)
        doubled_area += outline[i - 1, 0] * outline[i, 1] - outline[i, 0] * outline[i - 1, 1]
    depth = pose[2, 0] * x + pose[2, 1] * y + pose[2, 2]
    near = far = 1.0
    for i in range(len(outline)):
        ratio = (pose[2, 0] * outline[i, 0] + pose[2, 1] * outline[i, 1] + pose[2, 2]) / depth
        near, far = min(near, ratio), max(far, ratio)
    u = (pose[0, 0] * x + pose[0, 1] * y + pose[0, 2]) / depth
    v = (pose[1, 0] * x + pose[1, 1] * y + pose[1, 2]) / depth
    a, b = (pose[0, 0] - pose[2, 0] * u) / depth, (pose[0, 1] - pose[2, 1] * u) / depth
    c, d = (pose[1, 0] - pose[2, 0] * v) / depth, (pose[1, 1] - pose[2, 1] * v) / depth
    determinant = a * d - b * c
    squeezed = a * a + b * b + c * c + d * d > (MAX_SQUEEZE + 1 / MAX_SQUEEZE) * determinant
    large = determinant * abs(doubled_area) >= 2 * MIN_AREA
    return bool(far <= MAX_DEPTH_RATIO * near and large and not squeezed)
