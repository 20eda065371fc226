"""Grow a point into the convex outline of the object under it. This needs no network.

Several closed contours are proposed, each the best through one of the likeliest extreme points.
The winner is long, has no wide gap, and parts unlike colours. Plain ground inside a contour counts
against it, which keeps it from bridging two objects.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import as_points
from foveate.kernels.geometry.resizing import shrink
from foveate.kernels.segmentation.contours import HEADINGS, lap, step_gains, trace

_CELLS = 160 * 120  # contours run on a grid of this many cells, each 2×2 pixels of the sketch
_TOLL = 0.36  # edge support that a step costs; higher favours parts, and lower favours groups
_PLAIN_COST = 0.1  # for each cell inside, at most half of this
_CORE_GAIN = 0.3
_BORDER = 2  # cells
_HALF_CONTRAST = 5.0  # the slope, in grey levels a pixel, of an edge that gives half support
_PROPOSALS = 2  # through each of the top, right, bottom and left extremes
_NEAR = 20  # cells from the point within which all steps weigh alike
_LONG = 250  # cells of perimeter that count; with more, a row of things would beat each one
_SHORTEST = 28  # cells around
_BRIGHTNESS = (190 * np.log(np.arange(256) + 60)).astype(np.float32)  # equal ratios, equal steps
_OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [0, -1, 1], [1, -0.5, -0.5]], np.float32)
_COLOUR_BINS = 5 * 7 * 7


@dataclass(frozen=True, slots=True)
class Outline:
    polygon: Array  # (K, 2), convex, in the picture's pixels
    closure: float  # the mean edge support along it, up to 1
    merit: float  # ranks the outlines of one object


def sketch(picture: Array) -> Array:
    """A copy of the picture, at the size that outlines are found at."""
    height, width = picture.shape[:2]
    zoom = (_CELLS / (width * height)) ** 0.5
    columns, rows = (min(max(round(side * zoom), 8), 480) for side in (width, height))
    return shrink(picture, (2 * columns, 2 * rows)).copy()


def find_outline(image: Array, size: tuple[int, int], core: Array) -> Outline | None:
    """The object that covers `core`, a point or polygon, in a picture of `size`.

    `image` is the picture's sketch.
    """
    colours = cv2.transform(cv2.LUT(cv2.GaussianBlur(image, (0, 0), 0.7), _BRIGHTNESS), _OPPONENTS)
    fields, busy = _edges(colours)
    grid = busy.shape[::-1]
    cell = np.array(size) / grid
    x, y = np.clip((core.mean(axis=0) + 0.5) // cell, 0, np.subtract(grid, 1)).astype(int).tolist()
    inside = _PLAIN_COST * (np.minimum(cv2.blur(busy, (5, 5)), 0.5) - 0.5)
    if len(core) > 2:
        cv2.fillConvexPoly(inside, (core / cell).astype(np.int32), (_CORE_GAIN,))
    # Summed from the point, so that an unfinished path is credited with what it has swept.
    along_x, along_y = inside.cumsum(axis=1), inside.cumsum(axis=0)
    fields[3], fields[4] = along_x - along_x[:, x, None], along_y - along_y[y]
    # By angle rather than length alone, or the longest contour would always earn the most.
    squared = (np.arange(grid[0]) - x) ** 2 + (np.arange(grid[1])[:, None] - y) ** 2
    fields[5] = (2 * _NEAR**2 / (squared + _NEAR**2)).astype(np.float32) ** 0.25
    labels = _colour_labels(cv2.resize(colours, grid))
    proposals = [_judge(path, labels, cell) for path in _contours(fields, x, y)]
    return max(proposals, key=lambda outline: outline.merit, default=None)


def _edges(colours: Array) -> tuple[Array, Array]:
    """The fields of `step_gains` from the structure tensor, and how busy each cell is."""
    gx, gy = (
        cv2.Scharr(colours, -1, 1, 0, scale=1 / 32),
        cv2.Scharr(colours, -1, 0, 1, scale=1 / 32),
    )
    total = np.ones((1, 3), np.float32)
    xx, xy, yy = (cv2.transform(product, total) for product in (gx * gx, gx * gy, gy * gy))
    slope: Array = np.sqrt(xx + yy) + 1e-3
    grid = (slope.shape[1] // 2, slope.shape[0] // 2)
    cos, sin, slope = (
        cv2.resize(part, grid) for part in ((xx - yy) / slope, 2 * xy / slope, slope)
    )
    fields = np.zeros((6, *slope.shape), np.float32)
    fields[0], fields[1] = cos / (slope + _HALF_CONTRAST), sin / (slope + _HALF_CONTRAST)
    # The picture's border hides the rest of what it cuts, so running along it costs little.
    fields[:2, [0, -1]] = fields[:2, :, [0, -1]] = 0
    fields[0, :, [0, -1]], fields[0, [0, -1]] = 0.9 * _TOLL, -0.9 * _TOLL
    fields[2] = cv2.magnitude(fields[0], fields[1])
    return fields, slope / (slope + _HALF_CONTRAST)


def _contours(fields: Array, x: int, y: int) -> Iterator[Array]:
    shape = fields.shape[1:]
    gains = np.empty((HEADINGS, fields[0].size), np.float32)
    step_gains(fields, fields.transpose(0, 2, 1).copy(), _TOLL, gains)
    took = np.empty((HEADINGS + 1, fields[0].size), np.uint8)
    for side in range(4):
        first = side * HEADINGS // 4
        # Paths that may start anywhere bound what a closed one through each cell can earn.
        bound = np.zeros(shape, np.float32)
        lap(bound, gains, took, first, HEADINGS + 1, x, y)
        for _ in range(_PROPOSALS):
            _, promise, _, (end_x, end_y) = cv2.minMaxLoc(bound)
            if promise <= 0:
                break
            lines, line = (bound.T, end_x) if side % 2 else (bound, end_y)
            lines[max(line - 2, 0) : line + 3] = 0
            best = np.full(shape, -1e9, np.float32)
            best[end_y, end_x] = 0
            lap(best, gains, took, first, HEADINGS + 1, x, y)
            path = np.empty((2 * sum(shape), 4), np.float32)
            steps = trace(took, fields, first, end_x, end_y, path)
            if steps >= _SHORTEST:
                yield path[:steps]


def _colour_labels(colours: Array) -> Array:
    brightness = colours[..., 0] - colours[..., 0].min()
    shade = (brightness * (5 / (brightness.max() + 1))).astype(np.uint8)
    hues = np.clip(colours[..., 1:] / 25 + 3.5, 0, 6).astype(np.uint8)
    return np.array(49 * shade + 7 * hues[..., 0] + hues[..., 1], np.uint8)


def _judge(path: Array, labels: Array, cell: Array) -> Outline:
    corners = cv2.convexHull(path[:, :2].astype(np.int32))
    mask = cv2.fillConvexPoly(np.zeros_like(labels), corners, (1,))
    square = np.ones((3, 3), np.uint8)
    core = cv2.erode(mask, square)
    around = cv2.dilate(mask, square, iterations=5) - cv2.dilate(mask, square)
    a, b = (
        cv2.calcHist([labels], [0], m, [_COLOUR_BINS], [0, _COLOUR_BINS]) for m in (core, around)
    )
    contrast = cv2.compareHist(a / (a.sum() + 1), b / (b.sum() + 1), cv2.HISTCMP_CHISQR_ALT) / 4
    lengths, support = path[:, 2], path[:, 3]
    closure = float(lengths @ support / lengths.sum())
    tenth = len(path) // 10
    weakest = np.convolve(np.r_[support, support[:tenth]], np.ones(tenth) / tenth, "valid").min()
    merit = (closure + 0.3 * weakest - 0.36) * min(lengths.sum(), _LONG) ** 0.5 * contrast
    clipped = corners.min() < _BORDER or (corners >= np.subtract(labels.shape[::-1], _BORDER)).any()
    merit /= 2 if clipped else 1
    polygon = (cv2.approxPolyDP(corners, 0.7, True)[:, 0] + 0.5) * cell - 0.5
    return Outline(as_points(polygon), closure, float(merit))
