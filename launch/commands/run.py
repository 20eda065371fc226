"""`foveate run`, and the options that `demo` and `node` share with it."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from foveate.commands.options import (
    ConfigOption,
    DbOption,
    FindOption,
    JsonlOption,
    ModelOption,
    database_path,
    say,
)
from foveate.stream.errors import InputError


def _value(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help)


SOURCE = typer.Argument(
    metavar="SOURCE",
    envvar="FOVEATE_SOURCE",
    help="A camera's number or device, a video, an image, a folder of frames, a ROS 2 bag, "
    "an RTSP or HTTP URL, or - for standard input.",
)
NoLearnOption = Annotated[
    bool, typer.Option("--no-learn", help="Recognize only, and leave the database as it is.")
]
HeadlessOption = Annotated[bool, typer.Option("--headless", help="Start no viewer.")]
RealtimeOption = Annotated[
    bool,
    typer.Option(
        "--realtime", help="Play a file at its own pace, dropping frames as a camera does."
    ),
]
PublishOption = Annotated[
    str | None, _value("--publish", "ENDPOINT", "Send results and health from a ZeroMQ PUB socket.")
]
KeysOption = Annotated[
    Path | None, _value("--keys", "FOLDER", "Keys from `foveate keys`, to go beyond loopback.")
]
VideoOutOption = Annotated[
    Path | None, _value("--video-out", "FILE", "Write the annotated video, as H.264.")
]


def run(
    source: Annotated[str, SOURCE],
    db: DbOption = None,
    config: ConfigOption = None,
    no_learn: NoLearnOption = False,
    headless: HeadlessOption = False,
    realtime: RealtimeOption = False,
    find: FindOption = None,
    model: ModelOption = None,
    jsonl: JsonlOption = None,
    publish: PublishOption = None,
    keys: KeysOption = None,
    video_out: VideoOutOption = None,
    bag_out: Annotated[
        Path | None, _value("--bag-out", "FOLDER", "Write detections to a new ROS 2 bag.")
    ] = None,
    record: Annotated[
        Path | None, _value("--record", "FILE", "Save the frames and their times, for a replay.")
    ] = None,
    size: Annotated[
        str | None, _value("--size", "WxH", "The size to ask a camera for, such as 1280x720.")
    ] = None,
    rate: Annotated[
        float | None, _value("--rate", "FPS", "Frames a second of a camera, or a folder of frames.")
    ] = None,
    format: Annotated[
        str | None,
        _value("--format", "CODE", "The pixel format to ask a camera for, such as YUYV."),
    ] = None,
    wait: Annotated[
        bool, typer.Option("--wait", help="Wait for a camera or stream that is absent.")
    ] = False,
    loop: Annotated[bool, typer.Option("--loop", help="Play a file again and again.")] = False,
    topic: Annotated[
        str | None, _value("--topic", "NAME", "The image topic of a bag that has several.")
    ] = None,
    field_of_view: Annotated[
        float | None, _value("--field-of-view", "DEGREES", "Across the picture; gives bearings.")
    ] = None,
    calibration: Annotated[
        Path | None, _value("--calibration", "FILE", "A ROS camera calibration; gives bearings.")
    ] = None,
    ignore: Annotated[
        list[str] | None, _value("--ignore", "X0,Y0,X1,Y1", "A box to ignore. May be repeated.")
    ] = None,
) -> None:
    """Recognize and learn objects in video."""
    from foveate.commands.running import operate
    from foveate.pipeline.outputs import check_outputs
    from foveate.pipeline.supervisor import Pipeline
    from foveate.settings import load_settings

    overrides = {
        "attention": {"model": model},
        "output": {"jsonl": jsonl, "publish": publish, "video": video_out, "bag": bag_out},
        "network": {"keys": keys},
        "source": {
            "record": record,
            "size": None if size is None else _size(size),
            "rate": rate,
            "format": format,
            "wait": wait or None,
            "loop": loop or None,
            "topic": topic,
        },
        "camera": _optics(field_of_view, calibration)
        | {"ignore": [_box(box) for box in ignore] if ignore else None},
    }
    settings = load_settings(config, overrides)
    db = database_path(db)
    check_outputs(settings, source, db, config)
    pipeline = Pipeline(
        source, db, settings, learn=not no_learn, realtime=realtime, find=find, report=say
    )
    operate(pipeline, viewer=not headless)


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


def _optics(field_of_view: float | None, calibration: Path | None) -> dict[str, object]:
    """Either option wins over both settings, which exclude each other."""
    from msgspec import UNSET

    given = {"field_of_view": field_of_view, "calibration": calibration}
    if field_of_view is None and calibration is None:
        return {}
    return {name: UNSET if value is None else value for name, value in given.items()}
