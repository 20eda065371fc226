"""A batch of photos, in which one bad file does not stop the rest."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from foveate.commands.terminal import progress, say
from foveate.nodes.outputs.kinds import DRAWING
from foveate.nodes.outputs.writable import check_writable
from foveate.stream.errors import InputError
lazy from foveate.kernels.arrays import Array
lazy from foveate.nodes.capture.sources.images import list_images, read_image

OutOption = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help="Draw to this .png or .jpg, or into this folder."),
]
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")


def photo_paths(given: Iterable[Path]) -> list[Path]:
    """The files as given, with each folder replaced by its pictures."""

    paths = []
    for path in given:
        found = list_images(path) if path.is_dir() else [path]
        if not found:
            raise InputError(f"There are no pictures in {path}.")
        paths += found
    return paths


def named_photos(folder: Path) -> list[tuple[str, Path]]:
    """Each DIR/NAME.ext and DIR/NAME/*, with its name."""

    found = [(path.stem, path) for path in list_images(folder)]
    for inner in sorted(folder.iterdir()):
        if inner.is_dir() and not inner.name.startswith("."):
            found += [(inner.name, path) for path in list_images(inner)]
    if not found:
        raise InputError(f"There are no pictures in {folder} or in its folders.")
    return found


def picture_paths(photos: list[Path], out: Path, ending: str) -> dict[Path, Path]:
    """Where each photo's picture goes. In a folder, photos of one name are numbered."""
    photos = list(dict.fromkeys(photos))
    if not out.is_dir():
        check_writable(out)
        if out.suffix.lower() in _PICTURE_SUFFIXES and len(photos) == 1:
            return {photos[0]: out}
        if out.suffix or out.exists():
            wanted = "a folder" if len(photos) > 1 else "a folder, or end in .png, .jpg or .webp"
            raise InputError(f"Cannot draw to {out}: it must be {wanted}.")
    uses = Counter(photo.stem.casefold() for photo in photos)
    numbered = max(uses.values()) > 1
    return {
        photo: out / f"{f'{number}-' if numbered else ''}{photo.stem}-{ending}.png"
        for number, photo in enumerate(photos, 1)
    }


def check_pictures(pictures: dict[Path, Path]) -> None:
    for picture in filter(Path.exists, pictures.values()):
        check_writable(picture, DRAWING)


class Batch:
    def __init__(self) -> None:
        self._bad: set[Path] = set()

    def read(self, paths: list[Path], doing: str) -> Iterator[tuple[Path, Array]]:
        """Each readable photo, under a progress bar. A bad one is named, once."""

        for path in progress([path for path in paths if path not in self._bad], doing):
            try:
                image = read_image(path)
            except InputError as error:
                say(str(error), style="red")
                self._bad.add(path)
            else:
                yield path, image

    def finish(self) -> None:
        """End with the status for bad input, if there was any."""
        if self._bad:
            raise SystemExit(InputError.status)
