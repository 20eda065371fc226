"""Recognizing objects in unrelated photos."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain
from os import PathLike, fspath
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from foveate.kernels.arrays import Array
from foveate.nodes.bearing import FitCheck
from foveate.nodes.capture.sources.images import as_bgr, list_images, read_image
from foveate.nodes.capture.upright import upright
from foveate.nodes.database.location import File, path_or_default
from foveate.nodes.database.reader import check
from foveate.nodes.database.store import Store
from foveate.nodes.features.weights import settle_weights
from foveate.nodes.photos.parallel import in_order
from foveate.nodes.photos.recognize import PhotoSearch, Survey
from foveate.nodes.position.photos import PhotoDepths
from foveate.nodes.search.backfill import fill_embeddings
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.settings import StageSettings
from foveate.settings import SettingsLike, load_settings
from foveate.stream.errors import InputError
from foveate.stream.results import Result

type Photo = Array | File


def recognize(
    photos: Photo | Iterable[Photo],
    db: File | None = None,
    *,
    learn: bool = False,
    model: str | None = None,
    find: str | int | None = None,
    why: str | int | None = None,
    mirror: bool | None = None,
    rotate: int | None = None,
    depth: File | None = None,
    settings: SettingsLike = None,
) -> Iterator[Result]:
    """One result for each photo, in order. A photo is an array, a file, or a folder of files.

    With `learn`, unknown salient regions are stored at once. `find` draws attention towards an
    object. Where the object `why` is not reported, the result's `missed` gives the reason.
    If photos cannot be read, the rest are searched, and then one `InputError` names them.
    """
    overrides = {
        "attention": {"model": model},
        "camera": {"mirror": mirror, "rotate": rotate},
        "source": {"depth": depth},
    }
    loaded = load_settings(settings, overrides)
    path = path_or_default(db)
    check(path, may_create=learn and find is None and why is None)
    loaded = settle_weights(loaded)
    given = [photos] if isinstance(photos, str | PathLike | np.ndarray) else photos
    outcomes = search_photos(_unfolded(given), path, loaded, learn=learn, find=find, why=why)
    return _raise_last(outcomes)


def search_photos(
    photos: Iterable[Photo],
    db: Path,
    settings: StageSettings,
    *,
    learn: bool,
    find: str | int | None,
    why: str | int | None,
) -> Generator[Result | InputError]:
    """For each photo its result, or why it cannot be read."""
    numbered: Iterator[tuple[int, Photo]] = enumerate(photos)
    depths = PhotoDepths(settings)
    if learn:  # which would make a database, even if no photo could be read
        for first in numbered:
            try:
                _read(first[1])
                break
            except InputError as error:
                yield error
        else:
            return
        numbered = chain([first], numbered)
    with Store(db, settings.database, mode="create" if learn else "read") as store:
        if learn:
            store.claim_learning()
        target, sought = (None if key is None else store.resolve(key) for key in (find, why))
        catalog = Catalog(store, settings.search)
        fill_embeddings(catalog, store, settings, learn=learn)
        searcher = PhotoSearch(catalog, settings, target)
        check_fit = FitCheck(settings.camera)

        def work(entry: tuple[int, Photo]) -> tuple[int, Photo, Survey | Result]:
            number, photo = entry
            image, file = _read(photo), Path(photo) if isinstance(photo, str | PathLike) else None
            depth = depths.of(image, file, number)
            survey = searcher.survey(upright(image, settings.camera), depth)
            # What is learned from one photo must be known for the next, so that cannot run ahead.
            return *entry, survey if learn else searcher.search(survey, why=sought)

        with closing(in_order(work, numbered)) as outcomes:
            for outcome in outcomes:
                if isinstance(outcome, InputError):
                    yield outcome
                    continue
                number, photo, result = outcome
                if isinstance(result, Survey):
                    result = searcher.search(result, learn=True, why=sought)
                check_fit(result.size)
                store.mark_seen(_met_again(result), again=True)
                source = fspath(photo) if isinstance(photo, str | PathLike) else None
                yield replace(result, frame=number, source=source)


def _read(photo: Photo) -> Array:
    return read_image(fspath(photo)) if isinstance(photo, str | PathLike) else as_bgr(photo)


def _met_again(result: Result) -> set[int]:
    return {thing.id for thing in result.objects} - {event.id for event in result.events}


def _unfolded(photos: Iterable[Photo]) -> Iterator[Photo]:
    for photo in photos:
        if isinstance(photo, str | PathLike) and Path(photo).is_dir():
            yield from list_images(Path(photo))
        else:  # the caller may fill the same array again while this one waits its turn
            yield photo.copy() if isinstance(photo, np.ndarray) else photo


def _raise_last(outcomes: Iterator[Result | InputError]) -> Iterator[Result]:
    errors = []
    for outcome in outcomes:
        if isinstance(outcome, InputError):
            errors.append(str(outcome))
        else:
            yield outcome
    if errors:
        raise InputError(" ".join(errors))
