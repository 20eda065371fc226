"""A view made ready for comparing with pictures, and kept so while the view is in use."""

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import project, similarity, zoom_at
from foveate.kernels.geometry.polygons import inside
from foveate.kernels.matching.appearance import CELL, SLACK, Patch, rectify
from foveate.kernels.matching.colour import is_grey
from foveate.nodes.database.view import View, centrality, focus

PATCH_PIXELS = 14_000  # at which a view is compared: more reads smaller words, more slowly
COARSER = 1.3  # the factor between the sizes at which a view is compared with ever smaller copies
_LEAST_CELLS = 3  # along each side; fewer give a single row of windows
MOST_VIEWS = 256  # that keep their templates, at up to half a megabyte each


class Template(NamedTuple):
    patch: Patch
    tones: Array
    to_view: Array  # the pose from the patch
    grid: Array  # the pose from a window's (column, row) to the view
    cells: Array  # the middles of the cells, in the view
    own: Array  # by window: whether it lies in the outline
    weights: Array  # by window: how surely it is on the object
    grey: bool


_kept: WeakKeyDictionary[View, dict[int, Template | None]] = WeakKeyDictionary()


def template(view: View, pose: Array) -> Template | None:
    """In no more detail than the picture has under `pose`. None if that leaves too little."""
    x, y, width, height = cv2.boundingRect(view.outline)
    zoom = zoom_at(pose, x + width / 2, y + height / 2)
    if not 1e-6 < zoom < 1e6:
        return None
    finest = max((width * height / PATCH_PIXELS) ** 0.5, 1.0)
    level = max(round(-math.log(zoom * finest, COARSER)), 0)
    if view not in _kept and len(_kept) >= MOST_VIEWS:
        _kept.clear()
    levels = _kept.setdefault(view, {})
    if level not in levels:
        levels[level] = _make(view, (x, y, width, height), finest * COARSER**level)
    return levels[level]


def whole_windows(cells: Array, windows: tuple[int, ...]) -> Array:
    """The windows whose four cells are all marked."""
    cells = cells.reshape(windows[0] + 1, windows[1] + 1)
    cells = cells[1:] & cells[:-1]
    return np.asarray(cells[:, 1:] & cells[:, :-1])


def _make(view: View, box: tuple[int, int, int, int], step: float) -> Template | None:
    x, y, width, height = box
    columns, rows = round(width / step / CELL), round(height / step / CELL)
    if min(columns, rows) < _LEAST_CELLS:
        return None
    to_view = similarity(step, x - SLACK * step, y - SLACK * step)
    size = columns * CELL + 2 * SLACK, rows * CELL + 2 * SLACK
    patch = Patch.of(rectify(view.image, to_view, size))
    grid = to_view @ similarity(CELL, SLACK + CELL - 0.5, SLACK + CELL - 0.5)
    cells = project(grid, np.indices((columns, rows)).T - 0.5)
    middles = project(grid, np.indices((columns - 1, rows - 1)).T).reshape(*patch.windows, 2)
    own = whole_windows(inside(view.outline, cells), patch.windows)
    weights = centrality(focus(view.outline, view.taught), middles)
    return Template(
        patch, patch.tones(), to_view, grid, cells, own, weights, is_grey(view.image, view.image)
    )
