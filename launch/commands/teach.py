"""`foveate teach`: add views of named objects from photos and videos."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import batched, chain, groupby
from pathlib import Path
from typing import Annotated

import typer

from foveate.commands.batch import named_photos, photo_paths
from foveate.commands.options import ConfigOption, DbOption, database_path
from foveate.commands.terminal import counted, progress, say
from foveate.overwriting import refuse_overwrite
from foveate.stream.errors import InputError
lazy from foveate.nodes.database.errors import Missing, SamePicture
lazy from foveate.nodes.database.reader import check
lazy from foveate.nodes.database.records import valid_name
lazy from foveate.nodes.database.sheet import check_suffix, draw_sheet, save_sheet
lazy from foveate.nodes.database.store import Store
lazy from foveate.nodes.database.view import View
lazy from foveate.nodes.features.weights import settle_weights
lazy from foveate.nodes.outputs.kinds import DRAWING
lazy from foveate.nodes.outputs.writable import check_writable
lazy from foveate.nodes.photos.cosegmentation import Lesson, outline_together
lazy from foveate.nodes.photos.lessons import lessons_of
lazy from foveate.nodes.photos.parallel import in_order
lazy from foveate.nodes.photos.resemblance import taken_for
lazy from foveate.nodes.search.catalog import Catalog
lazy from foveate.nodes.settings import StageSettings
lazy from foveate.settings import load_settings

BATCH = 100  # views in one commit; a run that is learning waits meanwhile


def teach(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The object's name.")] = None,
    images: Annotated[
        list[Path] | None,
        typer.Argument(metavar="IMAGE...", help="Photos, folders or videos of it."),
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Teach every DIR/NAME/* and DIR/NAME.ext."),
    ] = None,
    box: Annotated[
        tuple[float, float, float, float] | None,
        typer.Option("--box", metavar="X0 Y0 X1 Y1", help="Where the object is, in pixels."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", metavar="FILE", help="Draw what was cut out, as .png or .jpg."),
    ] = None,
    db: DbOption = None,
    config: ConfigOption = None,
) -> None:
    """Add views of a named object. It is cut out of each photo, or followed through a video."""

    if folder is not None and name is None:
        files = named_photos(folder)
    elif folder is None and name is not None and images:
        files = [(valid_name(name), path) for path in photo_paths(images)]
    else:
        raise InputError("Give either a NAME and its photos, or --from DIR.")
    settings, db = load_settings(config), database_path(db)
    check(db, may_create=True)
    if out:
        _check_drawing(out, [db, config, *(path for _, path in files)])
    settings = settle_weights(settings, say)
    refusals: list[InputError] = []

    def refuse(error: InputError) -> None:
        say(str(error), style="red")
        refusals.append(error)

    views = _outlined(_lessons(files, box, settings, refuse))
    remarks: dict[int, str] = {}
    # Not with --from, as a search for each photo would slow a large folder.
    if name is not None and db.exists() and db.stat().st_size:
        views = _compared(views, db, settings, remarks)
    taught = _store(views, db, settings, refuse)
    if taught:
        whom = repr(next(iter(taught))) if len(taught) == 1 else f"{len(taught)} objects"
        say(f"Taught {counted(taught.total(), 'view')} of {whom}.")
        for remark in remarks.values():
            say(remark)
        if out:
            _draw(list(taught), db, out)
    if refusals:
        raise SystemExit(InputError.status)


def _check_drawing(out: Path, inputs: list[Path | None]) -> None:

    refuse_overwrite([out], inputs)
    check_suffix(out)
    check_writable(out, DRAWING)


def _draw(names: list[str], db: Path, out: Path) -> None:

    with Store(db) as store:
        save_sheet(draw_sheet(store, [i for name in names if (i := store.named(name))]), out)
    say(f"Drew what was cut out in {out}.")


def _lessons(
    files: list[tuple[str, Path]],
    box: tuple[float, ...] | None,
    settings: StageSettings,
    refuse: Callable[[InputError], None],
) -> Iterator[tuple[str, Lesson]]:

    def work(file: tuple[str, Path]) -> list[tuple[str, Lesson]]:
        try:
            name = valid_name(file[0])
        except InputError as error:
            raise InputError(f"{file[1]}: {error}") from None
        return [(name, lesson) for lesson in lessons_of(file[1], box, settings, say)]

    for outcome in progress(in_order(work, files), "Teaching", len(files)):
        if isinstance(outcome, InputError):
            refuse(outcome)
        else:
            yield from outcome


def _compared(
    views: Iterator[tuple[str, View]], db: Path, settings: StageSettings, remarks: dict[int, str]
) -> Iterator[tuple[str, View]]:
    """Pass the views on, and add a sentence to `remarks` for each other object that they match."""

    with Store(db, settings.database) as store:
        catalog = Catalog(store, settings.search)
        for name, view in views:
            for other in taken_for(view, catalog, settings.search, [store.named(name) or 0]):
                with suppress(Missing):  # forgotten meanwhile
                    remarks[other] = (
                        f"It also matches {store.get(other).title}. If they are one thing, "
                        "`foveate objects merge` joins them."
                    )
            yield name, view


def _outlined(views: Iterator[tuple[str, Lesson]]) -> Iterator[tuple[str, View]]:
    """Let the photos of each name outline each other."""
    for name, named in groupby(views, lambda lesson: lesson[0]):
        for view in outline_together(view for _, view in named):
            yield name, view


def _store(
    views: Iterator[tuple[str, View]],
    db: Path,
    settings: StageSettings,
    refuse: Callable[[InputError], None],
) -> Counter[str]:
    """Store the views, and count them by name. Without any view, no database is made."""

    taught: Counter[str] = Counter()
    batches = batched(views, BATCH, strict=False)
    if first := next(batches, None):
        with Store(db, settings.database, mode="create") as store:
            for batch in chain([first], batches):
                with store.transaction():
                    for name, view in batch:
                        try:
                            store.add_named(name, view)
                            taught[name] += 1
                        except SamePicture as error:
                            refuse(error)
    return taught
