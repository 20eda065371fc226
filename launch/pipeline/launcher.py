"""The supervisor's side of the fork server."""

import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress

from foveate.nodes.settings.video import FEEDBACK_LAG
from foveate.pipeline.control_channel import ControlChannel
from foveate.stream.arena import create_arena
from foveate.stream.envelope import STAGES

_LONGEST_FOLDER = 70  # bytes: a socket's whole path may have only 103
_PATIENCE = 10.0  # seconds for the fork server to end the nodes and itself
# macOS's frameworks, its cameras among them, do not survive a fork without an exec.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
ENVIRONMENT = {
    # The four processes are the parallelism; pools of threads in each would only compete.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "NUMBA_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    # Left to itself, glibc returns each frame's memory to the system and faults it in again.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**26),
}


class Launcher:
    """Starts nodes, and owns the private folder for their sockets and the memory they share."""

    def __init__(self, table: str, names: Sequence[str]) -> None:
        short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_FOLDER
        self._folder = tempfile.mkdtemp(prefix="foveate-", dir=None if short else "/tmp")
        self._arguments = [self._folder, START_METHOD, table, *names]
        self.arena = create_arena(FEEDBACK_LAG) if START_METHOD == "fork" else None
        self._open_fork_server()

    def endpoint(self, name: str) -> str:
        return f"ipc://{self._folder}/{name}"

    def start(self, name: str) -> ControlChannel:
        if self._fork_server.poll() is not None:
            self._requests.close()
            self._open_fork_server()
        ours, theirs = socket.socketpair()
        with theirs, suppress(OSError):  # a fork server that has just died shows as a dead node
            socket.send_fds(self._requests, [bytes([STAGES.index(name)])], [theirs.fileno()])
            if START_METHOD == "spawn":
                # macOS may discard a socket that is closed before its receiver has it.
                select.select([self._requests], [], [], _PATIENCE)
                self._requests.recv(1, socket.MSG_DONTWAIT)
        return ControlChannel(ours.detach())

    def close(self) -> None:
        """Returns when every node has gone. Close their control channels first."""
        self._requests.close()
        try:
            self._fork_server.wait(_PATIENCE)
        except subprocess.TimeoutExpired:
            os.killpg(self._fork_server.pid, signal.SIGKILL)
            self._fork_server.wait()
        shutil.rmtree(self._folder, ignore_errors=True)
        if self.arena is not None:
            os.close(self.arena)
            self.arena = None

    def _open_fork_server(self) -> None:
        self._requests, theirs = socket.socketpair()
        command = [sys.executable, "-P", "-m", "foveate.pipeline.fork_server", str(theirs.fileno())]
        with theirs:
            self._fork_server = subprocess.Popen(
                [*command, *self._arguments],
                pass_fds=[fd for fd in (theirs.fileno(), self.arena) if fd is not None],
                stdout=subprocess.DEVNULL,
                env=os.environ | ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                start_new_session=True,  # Ctrl-C is for the supervisor, which ends the rest
            )
