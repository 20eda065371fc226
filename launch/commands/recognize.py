"""`foveate recognize`: search photos for the database's objects."""

import gc
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer
lazy from rich.table import Table

from foveate.commands.batch import OutOption, check_pictures, photo_paths, picture_paths
from foveate.commands.options import (
    CalibrationOption,
    ConfigOption,
    DbOption,
    DepthOption,
    FieldOfViewOption,
    FindOption,
    JsonlOption,
    MirrorOption,
    ModelOption,
    PhotosArgument,
    RotateOption,
    database_path,
    optics,
)
from foveate.commands.terminal import console, printable, progress, say
from foveate.overwriting import refuse_overwrite
from foveate.stream.errors import InputError
from foveate.stream.results import Box, Result
lazy from foveate.attention_report import write_picture
lazy from foveate.nodes.capture.sources.images import read_image
lazy from foveate.nodes.capture.upright import upright
lazy from foveate.nodes.database.reader import check
lazy from foveate.nodes.features.weights import settle_weights
lazy from foveate.nodes.outputs.drawing import annotate
lazy from foveate.nodes.outputs.jsonl import JsonLines
lazy from foveate.photos import search_photos
lazy from foveate.settings import load_settings


def recognize(
    images: PhotosArgument,
    learn: Annotated[
        bool, typer.Option("--learn", help="Store unknown salient regions at once.")
    ] = False,
    db: DbOption = None,
    jsonl: JsonlOption = None,
    out: OutOption = None,
    why: Annotated[
        str | None, typer.Option(metavar="OBJECT", help="Say why this object is not reported.")
    ] = None,
    model: ModelOption = None,
    find: FindOption = None,
    mirror: MirrorOption = False,
    rotate: RotateOption = None,
    field_of_view: FieldOfViewOption = None,
    calibration: CalibrationOption = None,
    depth: DepthOption = None,
    config: ConfigOption = None,
) -> None:
    """Search unrelated photos thoroughly, one result each."""

    overrides = {
        "attention": {"model": model},
        "source": {"depth": depth},
        "camera": optics(field_of_view, calibration) | {"mirror": mirror or None, "rotate": rotate},
        "output": {"jsonl": jsonl},
    }
    settings = load_settings(config, overrides)
    jsonl, paths, db = settings.output.jsonl, photo_paths(images), database_path(db)
    check(db, may_create=learn and find is None and why is None)
    pictures = picture_paths(paths, out, "objects") if out else {}
    refuse_overwrite([jsonl, *pictures.values()], [db, config, settings.camera.calibration, *paths])
    check_pictures(pictures)
    settings = settle_weights(settings, say)
    rows, reasons, failed = [], [], False
    with ExitStack() as stack:
        sink = stack.enter_context(JsonLines(jsonl)) if jsonl else None
        outcomes = search_photos(paths, db, settings, learn=learn, find=find, why=why)
        for outcome in progress(stack.enter_context(closing(outcomes)), "Searching", len(paths)):
            if isinstance(outcome, InputError):
                say(str(outcome), style="red")
                failed = True
                continue
            if pictures and outcome.source:
                photo = upright(read_image(outcome.source), settings.camera)
                write_picture(pictures[Path(outcome.source)], annotate(photo, outcome))
            if sink:
                sink.write_result(outcome)
            else:
                rows += _rows(outcome)
                reasons += _reasons(outcome)
    gc.freeze()  # collecting Numba's objects on the way out would take as long as many photos
    if rows:
        _print_table(rows)
    for reason in reasons:
        print(printable(reason))
    if failed:
        raise SystemExit(InputError.status)


def _rows(result: Result) -> list[list[str]]:
    learned = {event.id for event in result.events if event.type == "learned"}
    rows = [
        [
            printable(thing.name or ("(learned)" if thing.id in learned else "(unnamed)")),
            str(thing.id),
            f"{thing.confidence:.2f}",
            _edges(thing.box),
            " ".join(f"{metres:.3f}" for metres in thing.position or ()),
        ]
        for thing in result.objects
    ] or [["(nothing known)"]]
    return [[printable(result.source) if i == 0 else "", *row] for i, row in enumerate(rows)]


def _reasons(result: Result) -> list[str]:
    if not (missed := result.missed):
        return []
    place = f" at {_edges(missed.box)}" if missed.box else ""
    return [f"{result.source}: no {missed.name or f'object {missed.id}'}{place}: {missed.reason}."]


def _edges(box: Box) -> str:
    return " ".join(f"{edge:.0f}" for edge in box)


def _print_table(rows: list[list[str]]) -> None:

    table = Table(box=None, pad_edge=False)
    placed = any(any(row[5:]) for row in rows)
    headings = ["Photo", "Object", "Id", "Confidence", "Box", *["Position"] * placed]
    for heading in headings:
        numeric = heading in ("Id", "Confidence")
        table.add_column(heading, justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*row[: len(headings)])
    console(stderr=False).print(table)
