"""A ROS 2 graph of real processes, which can reach nothing beyond itself."""

import json
import os
import shlex
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from foveate.ros.child import FILES

PATIENCE = 180  # seconds; the kernels may have to be compiled
FRAME_ID = "head_optical"
# DDS finds its peers by multicast, and passes messages through /dev/shm.
_ISOLATE = "ip link set lo up && mount -t tmpfs tmpfs /dev/shm && echo ready && exec cat"


def until(condition, what=lambda: ""):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Waited in vain. {what()}"
        time.sleep(0.02)
    return value


class Graph(ExitStack):
    """`python` is ROS's Python, inside namespaces of its own that have only loopback."""

    def __init__(self, ros, folder):
        super().__init__()
        self.folder = folder
        command = ["unshare", "--map-root-user", "--net", "--mount", "sh", "-c", _ISOLATE]
        holder = self.start(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        if not holder.stdout.readline():
            self.close()
            raise PermissionError("network namespaces cannot be made here")
        enter = f"nsenter --target {holder.pid} --user --net --mount --preserve-credentials"
        self.python = folder / "bin" / "python3"
        self.python.parent.mkdir()
        self.python.write_text(
            f"#!/bin/sh\nexport ROS_HOME={shlex.quote(str(folder))}\n"
            f'exec {enter} {shlex.quote(str(Path(ros, "python")))} "$@"\n'
        )
        self.python.chmod(0o755)

    def start(self, command, **options):
        process = self.enter_context(subprocess.Popen(command, text=True, **options))
        self.callback(process.kill)
        return process

    def foveate(self, *arguments):
        command = [sys.executable, "-m", "foveate", "ros", "--headless", *map(str, arguments)]
        if "--link" not in arguments:
            command += ["--ros-python", self.python]
        return Said(self.start(command, stderr=subprocess.PIPE))

    def peer(self, rate=10, profile=FILES / "fastdds.xml"):
        command = [self.python, Path(__file__).with_name("peer.py"), str(rate)]
        env = os.environ | ({"FASTRTPS_DEFAULT_PROFILES_FILE": str(profile)} if profile else {})
        process = self.start(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)
        return Peer(process, self.folder)


class Said:
    """A process, and what it has written to standard error."""

    def __init__(self, process):
        self.process, self.lines = process, []
        threading.Thread(target=self.lines.extend, args=[process.stderr], daemon=True).start()

    def says(self, words, times=1):
        until(lambda: "".join(self.lines).count(words) >= times, lambda: self.lines)


class Peer:
    def __init__(self, process, folder):
        self.process, self._folder = process, folder
        self.news = defaultdict(list)  # by topic: messages heard, and the headers of those sent
        self._files = 0
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        for line in self.process.stdout:
            if line.endswith("\n"):  # or else it was killed
                message = json.loads(line)
                self.news[message["topic"]].append(message)

    def order(self, do, topic, **details):
        print(
            json.dumps({"do": do, "topic": topic, **details}), file=self.process.stdin, flush=True
        )

    def next(self, topic, fits=lambda _: True, since=None):
        """The first message from now on that fits."""
        news = self.news[topic]
        since = len(news) if since is None else since
        return until(lambda: next(filter(fits, news[since:]), None), lambda: str(news[-1:])[:2000])

    def stream(self, topic, kind, contents=(), late=0, **fields):
        files = []
        for content in contents:
            self._files += 1
            files.append(str(self._folder / f"{self.process.pid}-{self._files}.data"))
            Path(files[-1]).write_bytes(content)
        fields = {"header": {"frame_id": FRAME_ID}, **fields}
        self.order(
            "stream", topic, kind=f"sensor_msgs/{kind}", fields=fields, files=files, late=late
        )

    def film(self, topic, pictures, encoding="bgr8", **more):
        height, width = pictures[0].shape[:2]
        layout = {"height": height, "width": width, "step": pictures[0][0].nbytes}
        contents = [picture.tobytes() for picture in pictures]
        self.stream(topic, "Image", contents, encoding=encoding, **layout | more)

    def calibrate(self, topic, size, focal):
        width, height = size
        k = np.array([focal, 0, width / 2, 0, focal, height / 2, 0, 0, 1.0]).tolist()
        self.stream(topic, "CameraInfo", width=width, height=height, k=k)
