"""`foveate ros`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from foveate.commands.options import (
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
    MirrorOption,
    NoLearnOption,
    RotateOption,
    database_path,
    optics,
    option,
)
from foveate.commands.terminal import say
from foveate.stream.errors import InputError
lazy from foveate.commands.running import run_to_end
lazy from foveate.pipeline.outputs import check_outputs
lazy from foveate.ros.child import FILES
lazy from foveate.ros.node import RosPipeline, Wiring
lazy from foveate.settings import load_settings


def _show_files(wanted: bool) -> None:
    if wanted:
        print(FILES)
        raise typer.Exit


def ros(
    image: Annotated[str, typer.Argument(metavar="TOPIC", help="Images, raw or compressed.")],
    depth: DepthOption = None,
    camera_info: Annotated[
        str | None, option("--camera-info", "TOPIC", "Default: the one beside the image topic.")
    ] = None,
    db: DbOption = None,
    config: ConfigOption = None,
    no_learn: NoLearnOption = False,
    history: HistoryOption = False,
    camera: CameraOption = None,
    headless: HeadlessOption = False,
    find: FindOption = None,
    jsonl: JsonlOption = None,
    mirror: MirrorOption = False,
    rotate: RotateOption = None,
    field_of_view: FieldOfViewOption = None,
    calibration: CalibrationOption = None,
    ros_args: Annotated[
        str, option("--ros-args", "TEXT", "Arguments for ROS, in quotes: '-r __ns:=/arm'.")
    ] = "",
    ros_python: Annotated[
        str | None,
        option("--ros-python", "FILE", "ROS's Python. Default: the first on the PATH with rclpy."),
    ] = None,
    link: Annotated[
        Path | None, option("--link", "FOLDER", "Meet a bridge here, and start none.")
    ] = None,
    files: Annotated[
        bool,
        typer.Option(
            "--files",
            help="Print the folder of the launch file and the bridge.",
            callback=_show_files,
            is_eager=True,
        ),
    ] = False,
) -> None:
    """Join a ROS 2 graph as a node: images in; detections and TF frames out."""
    overrides = {
        "output": {"jsonl": jsonl},
        "database": {"history": history or None},
        "source": {"depth": depth},
        "camera": optics(field_of_view, calibration)
        | {"name": camera, "mirror": mirror or None, "rotate": rotate},
    }
    settings = load_settings(config, overrides)
    try:
        wiring = Wiring(image, camera_info, ros_python, link, shlex.split(ros_args))
    except ValueError as error:
        raise InputError(f"Cannot read --ros-args: {str(error).lower()}.") from None
    db = database_path(db)
    check_outputs(settings, None, db, config)
    pipeline = RosPipeline(wiring, db, settings, learn=not no_learn, find=find, report=say)
    run_to_end(pipeline, viewer=not headless)
