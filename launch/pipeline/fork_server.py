"""The process from which the nodes are forked, and which clears up after them.

It imports the stages and Numba once, so that the nodes share those pages of memory and a restart
need not import anything. It starts no thread and runs no kernel, which keeps forking safe. When the
supervisor goes, however that comes about, it ends every node and removes the sockets' folder.

Where forking is not safe, it imports nothing, and spawns each node as a new interpreter.
"""

import gc
import multiprocessing
import os
import shutil
import signal
import socket
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from foveate.pipeline.control_channel import ControlChannel, Exit
from foveate.pipeline.node import serve
from foveate.pipeline.table import Node
from foveate.stream.envelope import STAGES

GRACE = 3.0  # seconds in which a node may finish its step and close its files


class ForkServer:
    def __init__(self, requests: socket.socket, method: str, table: str, wanted: list[str]):
        self._requests = requests
        self._start_node = self._fork if method == "fork" else self._spawn
        self._table = table
        self._nodes: Mapping[str, Node] = resolve_name(table)
        self._wanted = wanted
        self._children: dict[BaseProcess, ControlChannel] = {}
        self._supervisor = os.getppid()

    def run(self) -> None:
        # The parent is watched too, as a fork of the user's program may hold our socket open.
        while os.getppid() == self._supervisor:
            ready = wait([self._requests, *(child.sentinel for child in self._children)], 1.0)
            self._bury([child for child in self._children if child.sentinel in ready])
            if self._requests in ready:
                index, descriptors, _, _ = socket.recv_fds(self._requests, 1, 1)
                if not index:
                    return
                self._start_node(STAGES[index[0]], ControlChannel(descriptors[0]))

    def end_children(self) -> None:
        deadline = time.monotonic() + GRACE
        for child in self._children:
            child.join(max(0.0, deadline - time.monotonic()))
            child.kill()
            child.join()

    def _fork(self, name: str, channel: ControlChannel) -> None:
        # Capture needs no Numba, and opens its source while the rest is imported.
        self._import([name] if name == STAGES[0] else self._wanted)
        child = multiprocessing.get_context("fork").Process(
            target=self._become, args=(name, channel)
        )
        child.start()
        self._children[child] = channel
        self._import(self._wanted)

    def _spawn(self, name: str, channel: ControlChannel) -> None:
        with suppress(OSError):
            self._requests.send(b"\0")  # the launcher may close its copy of the channel now
        with Connection(os.dup(channel.fileno())) as line:  # which is inherited across the exec
            child = multiprocessing.get_context("spawn").Process(
                target=_live_spawned, args=(name, self._table, line)
            )
            child.start()
        self._children[child] = channel

    def _import(self, names: Iterable[str]) -> None:
        with suppress(Exception):  # the node meets the same error, and reports it
            for name in names:
                import_module(self._nodes[name].module)
            if "numba" in sys.modules:
                import_module("foveate.kernels.jit.compiler").load_compiler()
        gc.freeze()  # a node's collector would otherwise copy every shared page

    def _become(self, name: str, channel: ControlChannel) -> None:
        self._requests.close()
        for other in self._children.values():
            other.close()
        gc.enable()
        _live(name, self._nodes, channel)

    def _bury(self, dead: list[BaseProcess]) -> None:
        for child in dead:
            child.join()
            channel = self._children.pop(child)
            channel.send(Exit(child.exitcode or 0))
            channel.close()


def _live_spawned(name: str, table: str, line: Connection[Any, Any]) -> None:
    _live(name, resolve_name(table), ControlChannel(os.dup(line.fileno())))


def _live(name: str, nodes: Mapping[str, Node], channel: ControlChannel) -> None:
    sys.stdin = open(0, closefd=False)  # noqa: SIM115  (multiprocessing has replaced it)
    with suppress(OSError):
        Path("/proc/self/comm").write_text(f"fov-{name}")
    serve(name, nodes, channel)


def main(descriptor: str, folder: str, method: str, table: str, *wanted: str) -> None:
    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    fork_server = ForkServer(socket.socket(fileno=int(descriptor)), method, table, list(wanted))
    try:
        fork_server.run()
    finally:
        fork_server.end_children()
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)  # tearing Numba down takes time, and saves nothing


if __name__ == "__main__":
    main(*sys.argv[1:])
