"""Runs `foveate ros`, and runs it again if it ends."""

import shlex
from pathlib import Path

from launch import LaunchDescription  # noqa: TID251 (ROS's package, not the checkout's folder)
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction  # noqa: TID251

OPTIONS = {
    "depth": "A topic of depth that is aligned with the image",
    "camera_info": "Its topic, if that is not beside the image's",
    "camera": "This camera's name, if there are several",
    "db": "The database",
    "config": "A file of settings",
}


def installed_command():
    """The `foveate` of the environment that holds this file, which need not be on the PATH."""
    commands = (folder / "bin" / "foveate" for folder in Path(__file__).parents)
    return str(next(filter(Path.is_file, commands), "foveate"))


def start(context):
    given = context.launch_configurations
    command = [given["foveate"], "ros", given["image"], "--headless"]
    command += [f"--{name.replace('_', '-')}={given[name]}" for name in OPTIONS if given[name]]
    command += shlex.split(given["options"])
    return [ExecuteProcess(cmd=command, output="screen", respawn=True, respawn_delay=2.0)]


def generate_launch_description():
    optional = {**OPTIONS, "options": "Further options of `foveate ros`, as in a shell"}
    return LaunchDescription(
        [
            DeclareLaunchArgument("image", description="The image topic, raw or compressed"),
            DeclareLaunchArgument("foveate", default_value=installed_command()),
            *(
                DeclareLaunchArgument(name, default_value="", description=description)
                for name, description in optional.items()
            ),
            OpaqueFunction(function=start),
        ]
    )
