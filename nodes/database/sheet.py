"""The contact sheet: stored views in a grid, each with its outline and its object's name."""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.nodes.database.errors import Missing
from foveate.nodes.database.location import replacing
from foveate.nodes.database.reader import Reader
from foveate.nodes.database.view import View
from foveate.nodes.outputs.drawing import INK, colour_of, draw_label
from foveate.nodes.outputs.kinds import DRAWING
from foveate.nodes.outputs.pictures import encode_drawing
from foveate.nodes.outputs.writable import check_writable
from foveate.stream.errors import InputError

SUFFIXES = (".png", ".jpg", ".jpeg")
WIDEST = 8000  # pixels; the cells shrink to stay within it
CELL_BOUNDS = (64, 220)  # pixels
GAP = 4  # pixels around each cell


def draw_sheet(store: Reader, object_ids: Sequence[int] = ()) -> Array:
    """Every view of these objects or, if none is given, one view of every object."""
    with store.snapshot():
        names = store.names()
        if object_ids:
            cells = [(owner, view) for owner in object_ids for view in store.views_of(owner)]
        else:
            cells = [(owner, store.cover(owner)) for owner in names]
    if not cells:
        raise InputError(f"The database {store.path} has no objects to draw.")
    columns = min(len(cells), math.ceil(math.sqrt(1.5 * len(cells))))
    side = int(np.clip(WIDEST // columns, *CELL_BOUNDS))
    sheet = np.full((math.ceil(len(cells) / columns) * side, columns * side, 3), INK, np.uint8)
    for number, (object_id, view_id) in enumerate(cells):
        top, left = (side * place for place in divmod(number, columns))
        cell = sheet[top + GAP : top + side - GAP, left + GAP : left + side - GAP]
        size = max(side // 16, 9)
        with suppress(Missing):  # forgotten by a run meanwhile
            _draw_view(cell[: -size * 5 // 3], store.view(view_id))
        caption = f"#{object_id} {names[object_id] or ''}".strip()
        draw_label(cell, caption, 0, len(cell), colour_of(object_id), size=size)
    return sheet


def check_suffix(path: Path, what: str = "contact sheet") -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"The {what} {path} must be named .png or .jpg.")


def save_sheet(sheet: Array, path: Path) -> None:
    """Like the database, the file is for its owner only."""
    if path.exists():
        check_writable(path, DRAWING)
    with replacing(path) as draft:
        draft.write_bytes(encode_drawing(sheet, path.suffix))


def _draw_view(cell: Array, view: View) -> None:
    """The view, as large as fits, and dimmed outside its outline."""
    zoom = min(cell.shape[0] / view.image.shape[0], cell.shape[1] / view.image.shape[1])
    height, width = (max(int(side * zoom), 1) for side in view.image.shape[:2])
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    picture = cv2.resize(view.image, (width, height), interpolation=method)
    inside = np.zeros((height, width), np.uint8)
    cv2.fillPoly(inside, [np.rint(view.outline * zoom).astype(np.int32)], 1)
    cell[-height:, :width] = cv2.copyTo(picture, inside, picture // 3)
