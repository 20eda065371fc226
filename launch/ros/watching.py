"""`foveate.watch_ros`."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from foveate.nodes.database.location import path_or_default
from foveate.pipeline.outputs import check_outputs
from foveate.ros.node import RosPipeline, Wiring
from foveate.settings import SettingsLike, load_settings
from foveate.watching import Watch


def watch_ros(
    image: str,
    db: str | PathLike[str] | None = None,
    learn: bool = True,
    *,
    depth: str | None = None,
    camera_info: str | None = None,
    camera: str | None = None,
    find: str | int | None = None,
    ros_python: str | PathLike[str] | None = None,
    link: str | PathLike[str] | None = None,
    ros_args: Sequence[str] = (),
    settings: SettingsLike = None,
) -> Watch:
    """Join a ROS 2 graph, as `foveate ros` does. Each result is published as it is read."""
    loaded = load_settings(settings, {"camera": {"name": camera}, "source": {"depth": depth}})
    path = path_or_default(db).absolute()
    check_outputs(loaded, None, path, settings)
    python, folder = str(ros_python) if ros_python else None, Path(link) if link else None
    wiring = Wiring(image, camera_info, python, folder, ros_args)
    target = None if find is None else str(find)
    return Watch(RosPipeline(wiring, path, loaded, learn=learn, find=target), [])
