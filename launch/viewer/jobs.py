"""What the helper process does."""

from pathlib import Path
from typing import NamedTuple

from foveate.database import Database
from foveate.kernels.arrays import Array
from foveate.nodes.database.view import View
from foveate.settings import Settings
lazy from foveate.nodes.features.segmentation import Segmenter
lazy from foveate.nodes.photos import teach
lazy from foveate.nodes.search.suggestions import Duplicate

type Box = tuple[float, float, float, float]


class CutOut(NamedTuple):
    outline: Array  # in the frame's pixels
    view: View


def warm_up() -> None:
    teach.warm_up()


def cut_out(picture: Array, box: Box, settings: Settings) -> CutOut:
    segmenter, bounds = Segmenter(settings), teach.checked_box(box, picture)
    outline, embeddings = teach.outline_in_box(segmenter, picture, bounds)
    return CutOut(outline, teach.outlined_view(picture, outline, segmenter, settings, embeddings))


def duplicates(path: Path, settings: Settings) -> list[Duplicate]:
    with Database(path, mode="read", settings=settings) as database:
        return database.duplicates()


def reject(path: Path, settings: Settings, object_id: int, picture: Array, outline: Array) -> int:
    """Store "this is not X" for the thing in an outline, and return the refusal's id."""
    with Database(path, mode="write", settings=settings) as database:
        return database.reject(object_id, picture, outline=outline).id
