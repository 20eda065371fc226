"""Stands in for `ros2 launch`, which has no wheel. Prints the commands that a file would run."""

import json
import runpy
import sys
from types import SimpleNamespace

given = dict(argument.split(":=", 1) for argument in sys.argv[2:])


def declare(name, *, default_value=None, description=None):
    assert given.setdefault(name, default_value) is not None, f"{name} is required"


def execute(*, cmd, output="log", respawn=False, respawn_delay=None):
    return cmd


sys.modules["launch"] = SimpleNamespace(LaunchDescription=list)
sys.modules["launch.actions"] = SimpleNamespace(
    DeclareLaunchArgument=declare,
    ExecuteProcess=execute,
    OpaqueFunction=lambda *, function: function,
)
[start] = filter(None, runpy.run_path(sys.argv[1])["generate_launch_description"]())
print(json.dumps(start(SimpleNamespace(launch_configurations=given))))
