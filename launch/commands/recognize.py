"""`foveate recognize`: search photos for the database's objects."""

import gc
from contextlib import ExitStack, closing
from typing import Annotated

import typer
lazy from rich.table import Table

from foveate.commands.batch import photo_paths
from foveate.commands.options import (
    ConfigOption,
    DbOption,
    FindOption,
    JsonlOption,
    MirrorOption,
    ModelOption,
    PhotosArgument,
    RotateOption,
    database_path,
)
from foveate.commands.terminal import console, printable, progress, say
from foveate.overwriting import refuse_overwrite
from foveate.stream.errors import InputError
from foveate.stream.results import Result
lazy from foveate.nodes.database.reader import check
lazy from foveate.nodes.features.weights import settle_weights
lazy from foveate.nodes.outputs.jsonl import JsonLines
lazy from foveate.settings import load_settings


def recognize(
    images: PhotosArgument,
    learn: Annotated[
        bool, typer.Option("--learn", help="Store unknown salient regions at once.")
    ] = False,
    db: DbOption = None,
    jsonl: JsonlOption = None,
    model: ModelOption = None,
    find: FindOption = None,
    mirror: MirrorOption = False,
    rotate: RotateOption = None,
    config: ConfigOption = None,
) -> None:
    """Search unrelated photos thoroughly, one result each."""

    overrides = {
        "attention": {"model": model},
        "camera": {"mirror": mirror or None, "rotate": rotate},
        "output": {"jsonl": jsonl},
    }
    settings = load_settings(config, overrides)
    jsonl, paths, db = settings.output.jsonl, photo_paths(images), database_path(db)
    check(db, may_create=learn and find is None)
    refuse_overwrite([jsonl], [db, config, settings.camera.calibration, *paths])
    settings = settle_weights(settings, say)
    rows, failed = [], False
    with ExitStack() as stack:
        sink = stack.enter_context(JsonLines(jsonl)) if jsonl else None
        from foveate.photos import search_photos

        outcomes = search_photos(paths, db, settings, learn=learn, find=find)
        for outcome in progress(stack.enter_context(closing(outcomes)), "Searching", len(paths)):
            if isinstance(outcome, InputError):
                say(str(outcome), style="red")
                failed = True
            elif sink:
                sink.write_result(outcome)
            else:
                rows += _rows(outcome)
    gc.freeze()  # collecting Numba's objects on the way out would take as long as many photos
    if rows:
        _print_table(rows)
    if failed:
        raise SystemExit(InputError.status)


def _rows(result: Result) -> list[list[str]]:
    learned = {event.id for event in result.events if event.type == "learned"}
    rows = [
        [
            printable(thing.name or ("(learned)" if thing.id in learned else "(unnamed)")),
            str(thing.id),
            f"{thing.confidence:.2f}",
            " ".join(f"{edge:.0f}" for edge in thing.box),
        ]
        for thing in result.objects
    ] or [["(nothing known)"]]
    return [[printable(result.source) if i == 0 else "", *row] for i, row in enumerate(rows)]


def _print_table(rows: list[list[str]]) -> None:

    table = Table(box=None, pad_edge=False)
    for heading in ("Photo", "Object", "Id", "Confidence", "Box"):
        numeric = heading in ("Id", "Confidence")
        table.add_column(heading, justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*row)
    console(stderr=False).print(table)
