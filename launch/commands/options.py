"""The options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
lazy from msgspec import UNSET

from foveate.commands.terminal import say
lazy from foveate.nodes.database.location import path_or_default


class Model(StrEnum):
    itti = "itti"
    safe = "safe"


def option(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help)


DbOption = Annotated[
    Path | None, option("--db", "FILE", "The database. Default: one file in your data folder.")
]
ConfigOption = Annotated[
    Path | None, option("--config", "FILE", "Settings in TOML. Options win over the file.")
]
JsonlOption = Annotated[
    str | None, option("--jsonl", "FILE", "Write one result a line; - is standard output.")
]
ModelOption = Annotated[Model | None, typer.Option("--model", help="The attention model.")]
FindOption = Annotated[
    str | None, option("--find", "NAME", "Bias attention towards this object (name or id).")
]
PhotosArgument = Annotated[
    list[Path], typer.Argument(metavar="IMAGE...", help="Photos, or folders.")
]
SOURCE = typer.Argument(
    metavar="SOURCE",
    envvar="FOVEATE_SOURCE",
    help="A camera's number or device, a video, an image, a folder of frames, a ROS 2 bag, "
    "an RTSP or HTTP URL, or - for standard input.",
)
MirrorOption = Annotated[
    bool, typer.Option("--mirror", help="Flip left and right, for a camera that mirrors.")
]
RotateOption = Annotated[
    int | None, option("--rotate", "DEGREES", "Turn clockwise by 90, 180 or 270, after --mirror.")
]
NoLearnOption = Annotated[
    bool, typer.Option("--no-learn", help="Recognize only, and leave the database as it is.")
]
CameraOption = Annotated[
    str | None, option("--camera", "NAME", "Name this camera, in results and in the history.")
]
HistoryOption = Annotated[
    bool, typer.Option("--history", help="With --no-learn, record visits all the same.")
]
DepthOption = Annotated[
    str | None,
    option("--depth", "SOURCE", "Aligned depth: a folder of 16-bit PNGs, or a topic."),
]
FieldOfViewOption = Annotated[
    float | None,
    option("--field-of-view", "DEGREES", "Across the picture; for bearings and positions."),
]
CalibrationOption = Annotated[
    Path | None, option("--calibration", "FILE", "From ROS or OpenCV; for bearings and positions.")
]
HeadlessOption = Annotated[bool, typer.Option("--headless", help="Start no viewer.")]
RealtimeOption = Annotated[
    bool,
    typer.Option(
        "--realtime", help="Play a file at its own pace, dropping frames as a camera does."
    ),
]
PublishOption = Annotated[
    str | None, option("--publish", "ENDPOINT", "Send results and health from a ZeroMQ PUB socket.")
]
KeysOption = Annotated[
    Path | None, option("--keys", "FOLDER", "Keys from `foveate keys`, to go beyond loopback.")
]
VideoOutOption = Annotated[
    Path | None, option("--video-out", "FILE", "Write the annotated video, as H.264.")
]


def optics(field_of_view: float | None, calibration: Path | None) -> dict[str, object]:
    """Either option wins over both settings, which exclude each other."""
    given = {"field_of_view": field_of_view, "calibration": calibration}
    if field_of_view is None and calibration is None:
        return {}
    return {name: UNSET if value is None else value for name, value in given.items()}


def database_path(db: Path | None) -> Path:
    """The database that `--db` names, or else the default one, which is announced."""
    if db is not None:
        return db

    path = path_or_default(None)
    say(f"Database: {path}")
    return path
