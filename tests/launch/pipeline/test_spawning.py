"""The way that nodes start where forking is not safe, as on macOS."""

import os
import socket
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

import foveate
from foveate.pipeline import launcher


@pytest.fixture(autouse=True)
def _spawning(toys, monkeypatch):
    monkeypatch.setattr(launcher, "START_METHOD", "spawn")


def test_each_node_is_a_new_interpreter(frames, tmp_path):
    with foveate.watch(frames, tmp_path / "objects.db") as results:
        for node in (psutil.Process(stage.pid) for stage in results.health().stages):
            assert node.cmdline() != node.parent().cmdline()
        assert [result.frame for result in results] == list(range(40))


def test_a_channel_stays_open_until_the_fork_server_has_it(monkeypatch):
    sent, send = [], socket.send_fds

    def noting(line, data, descriptors):
        sent.append(Path(f"/proc/self/fd/{descriptors[0]}").readlink())
        return send(line, data, descriptors)

    monkeypatch.setattr(socket, "send_fds", noting)
    with (
        closing(launcher.Launcher("toys:NODES", ["saliency"])) as starter,
        closing(starter.start("saliency")),
    ):
        held = []
        for descriptor in os.scandir(f"/proc/{starter._fork_server.pid}/fd"):
            with suppress(FileNotFoundError):
                held.append(Path(descriptor).readlink())
        assert sent[0] in held
