"""`foveate teach`: add views of named objects from photos."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from foveate.commands.batch import named_photos, photo_paths
from foveate.commands.options import ConfigOption, DbOption, database_path
from foveate.commands.terminal import counted, progress, say
from foveate.stream.errors import InputError

if TYPE_CHECKING:
    from foveate.nodes.database.view import View
    from foveate.nodes.photos.cosegmentation import Lesson
    from foveate.nodes.settings import StageSettings

BATCH = 100  # views in one commit; a run that is learning waits meanwhile


def teach(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The object's name.")] = None,
    images: Annotated[
        list[Path] | None, typer.Argument(metavar="IMAGE...", help="Photos of it, or folders.")
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Teach every DIR/NAME/* and DIR/NAME.ext."),
    ] = None,
    box: Annotated[
        tuple[float, float, float, float] | None,
        typer.Option("--box", metavar="X0 Y0 X1 Y1", help="Where the object is, in pixels."),
    ] = None,
    db: DbOption = None,
    config: ConfigOption = None,
) -> None:
    """Add views of a named object. Transparency, --box or a plain background outlines it."""
    from foveate.nodes.database.reader import check
    from foveate.nodes.database.records import valid_name
    from foveate.nodes.features.weights import settle_weights
    from foveate.settings import load_settings

    if folder is not None and name is None:
        lessons = named_photos(folder)
    elif folder is None and name is not None and images:
        lessons = [(valid_name(name), path) for path in photo_paths(images)]
    else:
        raise InputError("Give either a NAME and its photos, or --from DIR.")
    settings, db = load_settings(config), database_path(db)
    check(db, may_create=True)
    settings = settle_weights(settings, say)
    taught = _store(_outlined(_views(lessons, box, settings)), db, settings)
    if taught:
        whom = repr(next(iter(taught))) if len(taught) == 1 else f"{len(taught)} objects"
        say(f"Taught {counted(taught.total(), 'view')} of {whom}.")
    if taught.total() < len(lessons):
        raise SystemExit(InputError.status)


def _views(
    lessons: list[tuple[str, Path]], box: tuple[float, ...] | None, settings: StageSettings
) -> Iterator[tuple[str, Lesson]]:
    """The view from each good photo. A bad one is named."""
    from foveate.nodes.capture.sources.images import read_image
    from foveate.nodes.database.records import valid_name
    from foveate.nodes.photos.parallel import in_order
    from foveate.nodes.photos.teach import study

    def work(lesson: tuple[str, Path]) -> tuple[str, Lesson]:
        name, path = lesson
        image = read_image(path, keep_alpha=True)
        try:
            return valid_name(name), study(image, box, settings)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    for outcome in progress(in_order(work, lessons), "Teaching", len(lessons)):
        if isinstance(outcome, InputError):
            say(str(outcome), style="red")
        else:
            yield outcome


def _outlined(views: Iterator[tuple[str, Lesson]]) -> Iterator[tuple[str, View]]:
    from foveate.nodes.photos.cosegmentation import outline_together

    for name, named in groupby(views, lambda lesson: lesson[0]):
        for view in outline_together(view for _, view in named):
            yield name, view


def _store(views: Iterator[tuple[str, View]], db: Path, settings: StageSettings) -> Counter[str]:
    """How many views each name gained. No database is made unless there is one to store."""
    from foveate.nodes.database.errors import SamePicture
    from foveate.nodes.database.store import Store

    taught: Counter[str] = Counter()
    batches = iter(lambda: list(islice(views, BATCH)), [])
    if first := next(batches, None):
        with Store(db, settings.database, mode="create") as store:
            for batch in chain([first], batches):
                with store.transaction():
                    for name, view in batch:
                        try:
                            store.add_named(name, view)
                            taught[name] += 1
                        except SamePicture as error:
                            say(str(error), style="red")
    return taught
