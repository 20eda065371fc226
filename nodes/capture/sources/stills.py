"""Feeds of separate pictures: a photo, a folder of frames, or arrays from a program."""

from collections.abc import Iterable, Sized
from pathlib import Path

import numpy as np

from foveate.nodes.capture.depth import as_millimetres
from foveate.nodes.capture.sources.dates import photo_date
from foveate.nodes.capture.sources.feed import DEFAULT_RATE, Feed, Shot, Shots
from foveate.nodes.capture.sources.images import as_bgr, read_image
from foveate.stream.errors import FoveateError, InputError, Report


def open_photos(paths: list[Path], name: str, rate: float | None, report: Report) -> Feed:
    shots = _photos(paths, name, rate or DEFAULT_RATE, report)
    return Feed(name, shots, "pictures", rate, total=len(paths))


def open_arrays(images: Iterable[object], name: str, rate: float | None) -> Feed:
    if isinstance(images, np.ndarray) and images.shape[2:] in ((), (1,), (3,), (4,)):
        images = [images]  # one picture, whose rows would otherwise pass for frames
    shots: Shots = (
        given_shot(*image) if isinstance(image, tuple) and len(image) == 2 else given_shot(image)
        for image in images
    )
    return Feed(name, shots, "BGR", rate, total=len(images) if isinstance(images, Sized) else None)


def given_shot(image: object, depth: object = None) -> Shot:
    """A shot of copies of a program's arrays, as the program may reuse them for its next frame."""
    return Shot(None, as_bgr(image).copy(), depth=None if depth is None else as_millimetres(depth))


def _photos(paths: list[Path], name: str, rate: float, report: Report) -> Shots:
    unread = 0
    for number, path in enumerate(paths):
        try:
            yield Shot(number / rate, read_image(path), date=photo_date(path), file=path)
        except InputError as error:
            if len(paths) == 1:
                raise
            report(str(error))
            unread += 1
    if unread:
        raise FoveateError(f"{unread} of the {len(paths)} pictures in {name} could not be read.")
