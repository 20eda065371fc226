"""`foveate search`: find known objects in recordings."""

import logging
import signal
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from foveate.commands.options import (
    CameraOption,
    ConfigOption,
    DbOption,
    MirrorOption,
    RotateOption,
    database_path,
    option,
)
from foveate.commands.terminal import counted, progress_bar, say
from foveate.overwriting import refuse_overwrite
from foveate.stream.errors import InputError
lazy from foveate.archive import searching
lazy from foveate.commands.listing import print_visits
lazy from foveate.nodes.outputs.jsonl import JsonLines
lazy from foveate.settings import load_settings


def search(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="Videos, ROS 2 bags, or folders of them.")
    ],
    find: Annotated[
        list[str] | None,
        option("--find", "NAME", "Report only this object (name or id). May be repeated."),
    ] = None,
    db: DbOption = None,
    jsonl: Annotated[
        str | None, option("--jsonl", "FILE", "Write one visit a line; - is standard output.")
    ] = None,
    pictures: Annotated[
        Path | None, option("--pictures", "FOLDER", "Save a picture of each visit.")
    ] = None,
    history: Annotated[
        bool, typer.Option("--history", help="Add the visits to the database's history.")
    ] = False,
    workers: Annotated[
        int | None, option("--workers", "COUNT", "Processes to use. Default: one for each core.")
    ] = None,
    cluster: Annotated[
        str | None, option("--cluster", "ADDRESS", "Run on the workers of this Dask scheduler.")
    ] = None,
    camera: CameraOption = None,
    topic: Annotated[
        str | None, option("--topic", "NAME", "The image topic of bags that have several.")
    ] = None,
    mirror: MirrorOption = False,
    rotate: RotateOption = None,
    config: ConfigOption = None,
) -> None:
    """List when known objects are in view in recordings."""
    overrides = {
        "camera": {"name": camera, "mirror": mirror or None, "rotate": rotate},
        "database": {"history": history or None},
        "source": {"topic": topic},
    }
    settings, db = load_settings(config, overrides), database_path(db)
    refuse_overwrite([jsonl], [db, config, *paths])
    for stop in signal.SIGTERM, signal.SIGHUP:  # so that the copy of the database is erased
        if signal.getsignal(stop) is signal.SIG_DFL:
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    logging.getLogger("distributed.client").disabled = True  # its tracebacks repeat our errors
    visits, count = [], 0
    with ExitStack() as stack:
        sink = None if jsonl is None else stack.enter_context(JsonLines(jsonl))
        bar = stack.enter_context(progress_bar())
        task = bar.add_task("Seconds searched", total=None)
        found = searching.search(
            paths,
            db,
            find=find,
            pictures=pictures,
            workers=workers,
            cluster=cluster,
            settings=settings,
            progress=lambda done, total: bar.update(task, completed=done, total=total),
            report=say,
        )
        for visit in stack.enter_context(found):
            count += 1
            if sink:
                sink.write_result(visit)
            else:
                visits.append(visit)
        if sink and not count:
            sink.begin()  # an earlier search's visits must not pass for this one's
    if visits:
        print_visits(visits)
    unread = f" {counted(len(found.failures), 'path')} failed." if found.failures else ""
    say(f"Found {counted(count, 'visit') if count else 'nothing'}.{unread}")
    if found.failures:
        raise SystemExit(InputError.status)
