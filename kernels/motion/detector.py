"""What moved between two frames: dense flow, the camera's share of it, change and cuts."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.fitting import fit_pose
from foveate.kernels.geometry.homography import as_points, similarity
from foveate.kernels.geometry.resizing import shrink
from foveate.kernels.jit.compiler import inline, kernel
from foveate.kernels.motion.change import corner_strength, detail_change, persistence
from foveate.kernels.motion.flow import CELL, estimate_flow, less_mean, prepare

_THUMBNAIL_PIXELS = 160 * 120
_NOISE = 1.5  # grey levels of detail that count as none
_RICH = 10.0  # the corner strength of print
_STEADY = 0.0005  # of the picture's width, each frame
_SPREAD = 0.3 / 12  # what moves with the camera spreads like a box of 0.3 of the picture, or more
_CUT = 0.4  # correlation of two frames' detail, after following the flow, below which it is a cut


@dataclass(frozen=True, slots=True)
class Movement:
    flow: Array  # (rows, columns, 2): where each cell of the last frame went, in picture pixels
    camera: Array  # the pose from the last frame to this one that most of the picture follows
    cut: bool
    texture: Array  # the rest are maps from 0 to 1
    flicker: Array  # change that neither the camera nor the light explains
    motion: Array  # flow against the camera's


@dataclass(frozen=True, slots=True)
class _Thumbnail:
    pyramid: list[Array]
    detail: Array
    texture: Array


def in_cells(pose: Array, shape: tuple[int, ...], size: tuple[int, int]) -> Array:
    """A pose between two pictures, as one between maps that are stretched over them."""
    x, y = size[0] / shape[1], size[1] / shape[0]
    to_picture = np.array([[x, 0, x / 2 - 0.5], [0, y, y / 2 - 0.5], [0, 0, 1]])
    return np.asarray(cv2.invert(to_picture)[1] @ pose @ to_picture)


def advect(flow: Array, size: tuple[int, int], points: Array) -> Array:
    """Where the flow takes (N, 2) points of the last frame."""
    moved = as_points(points).copy()
    _advect(flow, flow.shape[1] / size[0], flow.shape[0] / size[1], moved)
    return moved


def displacement(flows: Iterable[Array], size: tuple[int, int], points: Array) -> Array:
    """How far (N, 2) points go along the flows of consecutive frames."""
    moved = points
    for flow in flows:
        moved = advect(flow, size, moved)
    return np.asarray(moved - points)


@kernel
def _advect(flow: Array, zoom_x: float, zoom_y: float, points: Array) -> None:
    for n in range(len(points)):
        x = min(max((points[n, 0] + 0.5) * zoom_x - 0.5, 0), flow.shape[1] - 1.001)
        y = min(max((points[n, 1] + 0.5) * zoom_y - 0.5, 0), flow.shape[0] - 1.001)
        i, j = int(x), int(y)
        for axis in range(2):
            upper = flow[j, i, axis] * (i + 1 - x) + flow[j, i + 1, axis] * (x - i)
            lower = flow[j + 1, i, axis] * (i + 1 - x) + flow[j + 1, i + 1, axis] * (x - i)
            points[n, axis] += upper * (j + 1 - y) + lower * (y - j)


class MotionDetector:
    """Compares each picture of one size with the one before."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        zoom = (_THUMBNAIL_PIXELS / (size[0] * size[1])) ** 0.5
        columns, rows = (min(max(round(side * zoom / CELL), 8), 120) for side in size)
        self.shape = (rows, columns)
        self._zoom = np.full((*self.shape, 2), np.divide(size, (columns, rows)) / CELL, np.float32)
        self._last: _Thumbnail | None = None

    def shrink(self, picture: Array) -> Array:
        """The grey thumbnail that `compare` takes."""
        rows, columns = self.shape
        return shrink(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), (CELL * columns, CELL * rows))

    def step(self, picture: Array) -> Movement:
        return self.compare(self.shrink(picture))

    def compare(self, grey: Array) -> Movement:
        last, now = self._last, self._analyse(grey)
        self._last = now
        flow = None if last is None else self._flow(last, now)
        if last is None or flow is None or not flow.any():
            still = np.zeros((*self.shape, 2), np.float32)
            return Movement(
                still, np.eye(3), flow is None, now.texture, 0 * now.texture, 0 * now.texture
            )
        camera = self._camera(flow, last.texture)
        pose = in_cells(camera, now.detail.shape, self.size)
        change, contrast = detail_change(last.detail, now.detail, pose)
        noise = max(0.7 * _NOISE, 1.7 * _median(change[::2, ::2]))
        flicker, motion = _flicker_and_motion(change, contrast, noise, flow, camera, *self.size)
        return Movement(flow, camera, False, now.texture, flicker, motion)

    def _analyse(self, grey: Array) -> _Thumbnail:
        smooth = cv2.GaussianBlur(grey.astype(np.float32), (3, 3), 0)
        # Corners rather than edges, as only they make keypoints.
        texture = corner_strength(smooth, 0.7 * _NOISE, _RICH)
        return _Thumbnail(prepare(smooth), less_mean(smooth, 2, 1.0), texture)

    def _flow(self, last: _Thumbnail, now: _Thumbnail) -> Array | None:
        """In the picture's pixels, or None at a cut."""
        if cv2.norm(now.detail, last.detail, cv2.NORM_INF) < 2 * _NOISE:
            return np.zeros((*self.shape, 2), np.float32)
        flow, size = estimate_flow(last.pyramid, now.pyramid), now.detail.shape[::-1]
        # Blocks find something alike in any picture, but their neighbours then disagree.
        dense = cv2.resize(cv2.medianBlur(flow, 3), size)
        if persistence(last.detail, now.detail, dense, _NOISE) < _CUT:
            return None
        return np.asarray(flow * self._zoom)

    def _camera(self, flow: Array, texture: Array) -> Array:
        """Fitted on a sparse grid, so that a richly textured object does not outvote the room."""
        start, end, is_steady = _grid_pairs(flow, texture, *self.size)
        if is_steady:  # noise would otherwise make a camera on a tripod wander
            return similarity(1.0)
        pose, agree = fit_pose(start, end, self.size[0] / 1000, perspective=False)
        # Before a plain wall, the one thing that moves is an object and not the camera.
        if pose is None or _spread(start, agree) < _SPREAD * self.size[0] * self.size[1]:
            return similarity(1.0)
        return pose


@inline
def _centre(cell: int, cells: int, pixels: int) -> float:
    return (cell + 0.5) * pixels / cells - 0.5


@kernel
def _grid_pairs(flow: Array, texture: Array, width: int, height: int) -> tuple[Array, Array, bool]:
    """Where every third cell with texture was and is, and whether most hardly moved."""
    rows, columns = texture.shape
    start, end = np.empty((texture.size, 2), np.float32), np.empty((texture.size, 2), np.float32)
    count = across = down = 0
    for row in range(1, rows, 3):
        for column in range(1, columns, 3):
            if texture[row, column] > 0:
                x, y = _centre(column, columns, width), _centre(row, rows, height)
                dx, dy = flow[row, column, 0], flow[row, column, 1]
                start[count, 0], start[count, 1], end[count, 0], end[count, 1] = (
                    x,
                    y,
                    x + dx,
                    y + dy,
                )
                across += abs(dx) >= width * _STEADY
                down += abs(dy) >= width * _STEADY
                count += 1
    return start[:count], end[:count], 2 * max(across, down) <= count


@kernel
def _spread(points: Array, chosen: Array) -> float:
    """The product of the chosen points' standard deviations in x and in y."""
    product = 1.0
    for axis in range(2):
        count = total = squares = 0.0
        for n in range(len(points)):
            value = np.float64(points[n, axis]) * chosen[n]
            count, total, squares = count + chosen[n], total + value, squares + value * value
        product *= max(squares / count - (total / count) ** 2, 0.0)
    return float(np.sqrt(product))


@kernel
def _flicker_and_motion(
    change: Array,
    contrast: Array,
    noise: float,
    flow: Array,
    camera: Array,
    width: int,
    height: int,
) -> tuple[Array, Array]:
    """The maps of flicker and of motion against an affine camera."""
    rows, columns = change.shape
    flicker, motion = np.empty(change.shape, np.float32), np.empty(change.shape, np.float32)
    for row in range(rows):
        for column in range(columns):
            x, y = _centre(column, columns, width), _centre(row, rows, height)
            dx = x + flow[row, column, 0] - camera[0, 0] * x - camera[0, 1] * y - camera[0, 2]
            dy = y + flow[row, column, 1] - camera[1, 0] * x - camera[1, 1] * y - camera[1, 2]
            speed = np.sqrt(dx * dx + dy * dy) * 640 / width
            changed = change[row, column] / (noise + 0.22 * contrast[row, column])
            flicker[row, column] = min(max(changed - 1, 0.0), 1.0)
            # Flow is too rough to be believed where the pixels show no change.
            belief = min(max(2 * changed - 1, 0.0), 1.0)
            motion[row, column] = min(max(speed / 2 - 0.3, 0.0), 1.0) * belief
    return flicker, motion


def _median(values: Array) -> float:
    """NumPy's takes ten times as long on so few."""
    ordered = np.sort(values, axis=None)
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
