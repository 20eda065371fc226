"""Which names are right for each test photo."""

import csv
from pathlib import Path

from foveate.stream.errors import InputError

_FURTHER = "further cells"


def find_labels(test: Path) -> Path | None:
    """The labels.csv in a folder of photos, or else beside it."""
    places = test / "labels.csv", test.resolve().parent / "labels.csv"
    return next((path for path in places if path.is_file()), None)


def read_labels(path: Path, folder: Path, known: set[str]) -> dict[Path, set[str]]:
    """A CSV of `photo` and `names`: one name as it is in `known`, or several.

    Spaces or commas separate several, and any cells beyond the header's hold more.
    """
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file, restkey=_FURTHER, restval="", skipinitialspace=True))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError, csv.Error:
        raise InputError(f"{path} is not a CSV file in UTF-8.") from None
    if not rows or not {"photo", "names"} <= rows[0].keys():
        raise InputError(f"{path} needs the header `photo,names`, and a row for each test photo.")
    labels: dict[Path, set[str]] = {}
    for row in rows:
        if photo := row["photo"].strip():
            right = labels.setdefault(folder / photo, set())
            for cell in row["names"], *row.get(_FURTHER, ()):
                right.update(_names(cell.strip(), known))
    return labels


def _names(text: str, known: set[str]) -> list[str]:
    if text in known:
        return [text]
    if "," in text:
        return [name for part in text.split(",") for name in _names(part.strip(), known)]
    return text.split()
