"""`foveate run`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from foveate.commands.options import (
    SOURCE,
    CalibrationOption,
    CameraOption,
    ConfigOption,
    DbOption,
    DepthOption,
    FieldOfViewOption,
    FindOption,
    HeadlessOption,
    HistoryOption,
    JsonlOption,
    KeysOption,
    MirrorOption,
    ModelOption,
    NoLearnOption,
    PublishOption,
    RealtimeOption,
    RotateOption,
    VideoOutOption,
    database_path,
    optics,
    option,
)
from foveate.commands.terminal import say
from foveate.stream.errors import InputError
lazy from foveate.commands.running import run_to_end
lazy from foveate.pipeline.outputs import check_outputs
lazy from foveate.pipeline.supervisor import Pipeline
lazy from foveate.settings import load_settings


def run(
    source: Annotated[str, SOURCE],
    db: DbOption = None,
    config: ConfigOption = None,
    no_learn: NoLearnOption = False,
    history: HistoryOption = False,
    camera: CameraOption = None,
    headless: HeadlessOption = False,
    realtime: RealtimeOption = False,
    find: FindOption = None,
    model: ModelOption = None,
    jsonl: JsonlOption = None,
    publish: PublishOption = None,
    keys: KeysOption = None,
    video_out: VideoOutOption = None,
    bag_out: Annotated[
        Path | None, option("--bag-out", "FOLDER", "Write detections to a new ROS 2 bag.")
    ] = None,
    record: Annotated[
        Path | None, option("--record", "FILE", "Save the frames and their times, for a replay.")
    ] = None,
    size: Annotated[
        str | None, option("--size", "WxH", "The size to ask a camera for, such as 1280x720.")
    ] = None,
    rate: Annotated[
        float | None, option("--rate", "FPS", "Frames a second of a camera, or a folder of frames.")
    ] = None,
    format: Annotated[
        str | None,
        option("--format", "CODE", "The pixel format to ask a camera for, such as YUYV."),
    ] = None,
    wait: Annotated[
        bool, typer.Option("--wait", help="Wait for a camera or stream that is absent.")
    ] = False,
    loop: Annotated[bool, typer.Option("--loop", help="Play a file again and again.")] = False,
    topic: Annotated[
        str | None, option("--topic", "NAME", "The image topic of a bag that has several.")
    ] = None,
    mirror: MirrorOption = False,
    rotate: RotateOption = None,
    field_of_view: FieldOfViewOption = None,
    calibration: CalibrationOption = None,
    depth: DepthOption = None,
    ignore: Annotated[
        list[str] | None, option("--ignore", "X0,Y0,X1,Y1", "A box to ignore. May be repeated.")
    ] = None,
) -> None:
    """Recognize and learn objects in video."""

    overrides = {
        "attention": {"model": model},
        "output": {"jsonl": jsonl, "publish": publish, "video": video_out, "bag": bag_out},
        "network": {"keys": keys},
        "database": {"history": history or None},
        "source": {
            "record": record,
            "size": None if size is None else _size(size),
            "rate": rate,
            "format": format,
            "wait": wait or None,
            "loop": loop or None,
            "topic": topic,
            "depth": depth,
        },
        "camera": optics(field_of_view, calibration)
        | {"name": camera, "mirror": mirror or None, "rotate": rotate}
        | {"ignore": [_box(box) for box in ignore] if ignore else None},
    }
    settings = load_settings(config, overrides)
    db = database_path(db)
    check_outputs(settings, source, db, config)
    pipeline = Pipeline(
        source, db, settings, learn=not no_learn, realtime=realtime, find=find, report=say
    )
    run_to_end(pipeline, viewer=not headless)


def _size(text: str) -> list[int]:
    if not (sides := re.fullmatch(r"(\d{1,9})[xX×](\d{1,9})", text)):
        raise InputError(f"--size takes a width and a height such as 1280x720, not {text}.")
    return [int(side) for side in sides.groups()]


def _box(text: str) -> list[float]:
    try:
        x0, y0, x1, y1 = map(float, text.split(","))
    except ValueError:
        raise InputError(f"--ignore takes four numbers such as 0,0,200,40, not {text}.") from None
    return [x0, y0, x1, y1]
