"""Starts the command line as a user would, and looks at its processes."""

import json
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

PATIENCE = 240  # seconds, enough for a loaded machine that has to compile
TOYS = [sys.executable, str(Path(__file__).with_name("toys.py"))]
REAL = [sys.executable, "-m", "foveate"]


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return value


def alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def descendants(pid):
    """The name of each living process below this one, by its id."""
    found = {}
    for child in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if alive(child.pid):
                found[child.pid] = child.name()
    return found


class Command:
    def __init__(self, argv, **options):
        options = {"stdin": subprocess.DEVNULL} | options
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            list(map(str, argv)), stdout=pipe, stderr=pipe, text=True, **options
        )
        self.lines, self._errors = [], []
        self._readers = [
            threading.Thread(target=lambda s=stream, i=into: [i.append(x) for x in s], daemon=True)
            for stream, into in [
                (self.process.stdout, self.lines),
                (self.process.stderr, self._errors),
            ]
        ]
        for reader in self._readers:
            reader.start()

    @property
    def results(self):
        return [json.loads(line) for line in list(self.lines) if line.endswith("\n")]

    @property
    def stderr(self):
        return "".join(self._errors)

    def more(self, count=5):
        """Wait for further results."""
        wanted = len(self.lines) + count
        wait_for(lambda: len(self.lines) >= wanted or self.process.poll() is not None)
        assert len(self.lines) >= wanted, self.stderr
        return self

    def says(self, text):
        wait_for(lambda: text in self.stderr or not self._readers[1].is_alive())
        assert text in self.stderr

    def family(self):
        return descendants(self.process.pid)

    def node(self, name):
        return wait_for(
            lambda: [pid for pid, known in self.family().items() if known == f"fov-{name}"]
        )[0]

    def finish(self):
        """The exit status, once no process holds the command's output open."""
        status = self.process.wait(PATIENCE)
        for reader in self._readers:
            reader.join(PATIENCE)
            assert not reader.is_alive()
        self.process.stdout.close()
        self.process.stderr.close()
        return status

    def stop(self):
        self.process.terminate()
        return self.finish()


def free_endpoints(count):
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [f"tcp://127.0.0.1:{server.getsockname()[1]}" for server in servers]
