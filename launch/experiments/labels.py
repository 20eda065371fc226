"""The CSV files that say what is in each photo, or in some frames of a video."""

import csv
import math
from pathlib import Path
from typing import Any, NamedTuple

from foveate.nodes.capture.sources.images import natural_order
from foveate.nodes.database.records import tidy_name
from foveate.nodes.photos.turning import is_video
from foveate.stream.errors import InputError
from foveate.stream.results import Box

_FURTHER = "further cells"  # the key under which a row holds its cells beyond the header's
_CORNERS = ("x0", "y0", "x1", "y1")

type Row = dict[str, Any]


class Label(NamedTuple):
    """One appearance of an object."""

    name: str
    box: Box | None = None  # None where it is anywhere in the picture
    required: bool = True  # whether it is a miss if nothing reports it


class LabelFile(NamedTuple):
    """The labels in one CSV file, by frame for a video and by path for photos."""

    path: Path
    video: Path | None
    labels: dict[int | Path, list[Label]]
    has_boxes: bool


def read_label_files(given: Path, known: set[str]) -> list[LabelFile]:
    """Read one CSV file, or a folder of them in natural order (2 before 10)."""
    paths = sorted(given.glob("[!.]*.csv"), key=natural_order) if given.is_dir() else [given]
    if not paths:
        raise InputError(f"There is no CSV file of labels in {given}.")
    return [_read_label_file(path, known) for path in paths]


def find_labels(test: Path) -> Path | None:
    """The labels.csv in a folder of photos, or else beside it."""
    places = test / "labels.csv", test.resolve().parent / "labels.csv"
    return next((path for path in places if path.is_file()), None)


def read_labels(path: Path, folder: Path, known: set[str]) -> dict[Path, set[str]]:
    """The names in each photo, from a CSV with the columns `photo` and `names`.

    A cell that is a name in `known` is taken whole. Any other is split at commas or spaces. Cells
    beyond the header's hold further names.
    """
    rows = _rows(path)
    if not rows or not {"photo", "names"} <= rows[0].keys():
        raise InputError(f"{path} needs the header `photo,names`, and a row for each test photo.")
    labels: dict[Path, set[str]] = {}
    for row in rows:
        if photo := row["photo"].strip():
            right = labels.setdefault(folder / photo, set())
            for cell in row["names"], *row.get(_FURTHER, ()):
                right.update(_names(tidy_name(cell), known))
    return labels


def _rows(path: Path) -> list[Row]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file, restkey=_FURTHER, restval="", skipinitialspace=True))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError, csv.Error:
        raise InputError(f"{path} is not a CSV file in UTF-8.") from None


def _read_label_file(path: Path, known: set[str]) -> LabelFile:
    rows = _rows(path)
    columns = rows[0].keys() if rows else set[str]()
    photos = path.parent / "photos" if (path.parent / "photos").is_dir() else path.parent
    has_boxes = set(_CORNERS) <= columns and ("frame" in columns or "photo" in columns)
    video = _video_of(path) if has_boxes and "frame" in columns else None
    labels: dict[int | Path, list[Label]] = {}
    if has_boxes:
        for number, row in enumerate(rows, 2):
            place = row["frame" if video else "photo"].strip()
            try:
                label = _label(row, path.stem)
                if place or label:
                    found = labels.setdefault(_frame(place) if video else photos / place, [])
                    found += [label] if label else []
            except ValueError as error:
                raise InputError(f"{path}, row {number}: {error}.") from None
    elif {"photo", "names"} <= columns:
        for photo, names in read_labels(path, photos, known).items():
            labels[photo] = [Label(name) for name in sorted(names)]
    if not labels:
        raise InputError(
            f"{path} needs rows under the header `frame,name,x0,y0,x1,y1`, "
            "`photo,name,x0,y0,x1,y1` or `photo,names`."
        )
    for key in labels:
        if isinstance(key, Path) and not key.is_file():
            raise InputError(f"{path} labels the photo {key}, which is not there.")
    return LabelFile(path, video, labels, has_boxes)


def _video_of(path: Path) -> Path:
    found = [
        other
        for other in path.parent.iterdir()
        if (other.name if other.is_dir() else is_video(other) and other.stem) == path.stem
    ]
    if len(found) != 1:
        raise InputError(
            f"{path} needs one video or folder of frames of the same name beside it, "
            f"and has {len(found)}."
        )
    return found[0]


def _frame(text: str) -> int:
    if not text.isdecimal():
        raise ValueError(f"the frame must be a whole number from 0, not {text!r}")
    return int(text)


def _label(row: Row, default_name: str) -> Label | None:
    """A row's label. None if it has no name and no box, which marks an empty picture."""
    cells = [row[corner].strip() for corner in _CORNERS]
    if not any(cells) and not row.get("name", "").strip():
        return None
    if not (name := tidy_name(row.get("name", default_name))):
        raise ValueError("the box has no name")
    try:
        x0, y0, x1, y1 = map(float, cells)
    except ValueError:
        raise ValueError("x0, y0, x1 and y1 must be numbers") from None
    if not (0 < x1 - x0 < math.inf and 0 < y1 - y0 < math.inf):
        raise ValueError("a box goes from its top left, x0 and y0, to its bottom right, x1 and y1")
    required = row.get("required", "").strip()
    if required not in ("", "0", "1"):
        raise ValueError(f"`required` must be 0 or 1, not {required!r}")
    return Label(name, (x0, y0, x1, y1), required != "0")


def _names(text: str, known: set[str]) -> list[str]:
    if text in known:
        return [text]
    if "," in text:
        return [name for part in text.split(",") for name in _names(part.strip(), known)]
    return text.split()
