"""`foveate node`."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
lazy from msgspec.structs import replace

from foveate.commands.options import (
    SOURCE,
    CameraOption,
    ConfigOption,
    DbOption,
    DepthOption,
    FindOption,
    HistoryOption,
    JsonlOption,
    KeysOption,
    NoLearnOption,
    PublishOption,
    RealtimeOption,
    database_path,
)
from foveate.commands.terminal import say
from foveate.stream.errors import InputError
lazy from foveate.commands.running import run_to_end
lazy from foveate.pipeline.outputs import check_outputs
lazy from foveate.pipeline.supervisor import Pipeline
lazy from foveate.settings import OutputSettings, load_settings


class Name(StrEnum):
    capture = "capture"
    saliency = "saliency"
    features = "features"
    recognition = "recognition"


def node(
    name: Annotated[
        Name, typer.Argument(metavar="NAME", help="capture, saliency, features or recognition.")
    ],
    source: Annotated[str | None, SOURCE] = None,
    config: ConfigOption = None,
    keys: KeysOption = None,
    realtime: RealtimeOption = False,
    depth: DepthOption = None,
    db: DbOption = None,
    no_learn: NoLearnOption = False,
    history: HistoryOption = False,
    camera: CameraOption = None,
    find: FindOption = None,
    jsonl: JsonlOption = None,
    publish: PublishOption = None,
) -> None:
    """Run one stage by itself, at the endpoints in the settings.

    SOURCE, --realtime and --depth are for capture, and the database and outputs for recognition.
    """

    overrides = {
        "network": {"keys": keys},
        "output": {"jsonl": jsonl, "publish": publish},
        "source": {"depth": depth},
        "database": {"history": history or None},
        "camera": {"name": camera},
    }
    settings = load_settings(config, overrides)
    if name == Name.capture and source is None:
        raise InputError("The capture node needs a SOURCE.")
    if name != Name.capture and (realtime or depth):
        raise InputError(f"{'--realtime' if realtime else '--depth'} is for the capture node.")
    if name == Name.recognition:
        db = database_path(db)
    elif db or no_learn or history or camera or find or jsonl or publish:
        raise InputError("The database's options and the outputs are for the recognition node.")
    else:
        db, settings = Path(os.devnull), replace(settings, output=OutputSettings())
    check_outputs(settings, source, db, config)
    pipeline = Pipeline(
        source if name == Name.capture else None,
        db,
        settings,
        learn=not no_learn,
        realtime=realtime,
        find=find,
        names=(name.value,),
        report=say,
    )
    run_to_end(pipeline, viewer=False)
