"""The bridge as a child of foveate: finding ROS's Python, and keeping the process alive."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from foveate.stream.closing import Closing
from foveate.stream.errors import FoveateError, InputError, Report

FILES = Path(__file__).parent
_MESSAGES = "diagnostic_msgs", "sensor_msgs", "tf2_msgs", "vision_msgs", "visualization_msgs"
_NEEDED = "rclpy", "zmq", "std_srvs", *_MESSAGES
_FIRST_MISSING = (
    f"import importlib.util as u; print(next((n for n in {_NEEDED} if not u.find_spec(n)), ''))"
)
_PATIENCE = 3.0  # seconds for the bridge to leave the graph in good order


def ros_python(given: str | None) -> str:
    """The first `python3` on the PATH that can run the bridge, as foveate's own may come first."""
    if given and not shutil.which(given):
        raise InputError(f"Cannot run {given}, which was given as ROS's Python.")
    on_path = (shutil.which("python3", path=folder) for folder in os.get_exec_path())
    lacking = None
    for python in [given] if given else dict.fromkeys(filter(None, on_path)):
        missing = _first_missing(python)
        if not missing:
            return python
        if missing != "rclpy":
            lacking = lacking or f"{python} has no {missing}: install {_package(missing)}."
    raise InputError(
        lacking
        or f"{f'{given} cannot' if given else 'No python3 on the PATH can'} import rclpy: "
        "source ROS's setup.bash first, or name its Python with --ros-python."
    )


def _first_missing(python: str) -> str:
    # ROS's PYTHONPATH shows rclpy to every Python, but it loads only in its own.
    command = [python, "-c", f"import rclpy.node; {_FIRST_MISSING}"]
    done = subprocess.run(command, capture_output=True, text=True, cwd="/")
    return "rclpy" if done.returncode else done.stdout.strip()


def _package(module: str) -> str:
    distribution = os.environ.get("ROS_DISTRO", "$ROS_DISTRO")
    return "python3-zmq" if module == "zmq" else f"ros-{distribution}-{module.replace('_', '-')}"


def node_name(camera: str | None) -> str:
    """Each camera has a node of its own, and so its own topics and frames."""
    return "foveate" + (re.sub(r"[\W_]+", "_", f"_{camera}", flags=re.ASCII) if camera else "")


class Child(Closing):
    def __init__(
        self, python: str, folder: Path, name: str, ros_args: Sequence[str], report: Report
    ) -> None:
        # ROS follows the first rule that fits, so the user's own name for the node wins.
        rules = ["--ros-args", *ros_args, "--ros-args", "-r", f"__node:={name}"]
        self._command = [python, str(FILES / "bridge.py"), str(folder), "--child", *rules]
        self._report = report
        self._start()

    def check(self, *, heard: bool, hung: bool) -> None:
        """Restart the bridge if it has ended or hangs. Raise if it ended before it ever worked."""
        status = self._process.poll()
        self._worked |= heard and status is None
        if status is None and not (hung and self._worked):
            return
        cause = "hangs" if status is None else f"has ended with status {status}"
        if not self._worked:
            error = InputError if status == InputError.status else FoveateError
            raise error(f"The bridge to ROS {cause}, before it joined the graph.")
        self._report(f"The bridge to ROS {cause}. Restarting it.")
        self._kill()
        self._start()

    def close(self) -> None:
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_PATIENCE)
        self._kill()

    def _start(self) -> None:
        self._worked = False
        # In its own session it gets no Ctrl-C. It prints to stderr, as stdout may carry results.
        self._process = subprocess.Popen(
            self._command, stdin=subprocess.PIPE, stdout=2, start_new_session=True
        )

    def _kill(self) -> None:
        with self._process:
            self._process.kill()
