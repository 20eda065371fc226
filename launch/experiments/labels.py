"""Which names are right for each test photo."""

import csv
from pathlib import Path

from foveate.stream.errors import InputError


def find_labels(test: Path) -> Path | None:
    """The labels.csv in a folder of photos, or else beside it."""
    places = test / "labels.csv", test.resolve().parent / "labels.csv"
    return next((path for path in places if path.is_file()), None)


def read_labels(path: Path, folder: Path, known: set[str]) -> dict[Path, set[str]]:
    """A CSV of `photo` and `names`: one name as it is in `known`, or several between spaces."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file, restval="", skipinitialspace=True))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (UnicodeDecodeError, csv.Error):
        raise InputError(f"{path} is not a CSV file in UTF-8.") from None
    if not rows or not {"photo", "names"} <= rows[0].keys():
        raise InputError(f"{path} needs the header `photo,names`, and a row for each test photo.")
    labels: dict[Path, set[str]] = {}
    for row in rows:
        photo, names = row["photo"].strip(), row["names"].strip()
        if photo:
            right = labels.setdefault(folder / photo, set())
            right.update([names] if names in known else names.split())
    return labels
