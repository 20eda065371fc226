import itertools
import os
import shutil
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pytest

from foveate.nodes.capture.sources.demo import demo_frames
from foveate.pipeline.supervisor import Pipeline

sys.path.insert(0, str(Path(__file__).parent))

from harness import TOYS, Command


@pytest.fixture(scope="session")
def frames(tmp_path_factory):
    """A folder of 40 small frames, each as bright as its number."""
    folder = tmp_path_factory.mktemp("frames")
    for number in range(40):
        cv2.imwrite(str(folder / f"{number}.png"), np.full((48, 64, 3), number, np.uint8))
    return folder


@pytest.fixture(scope="session")
def scene(tmp_path_factory):
    """A folder with the first part of the demo's scene, in which an object is learned."""
    folder = tmp_path_factory.mktemp("scene")
    for number, frame in enumerate(itertools.islice(demo_frames(), 120)):
        cv2.imwrite(str(folder / f"{number}.jpg"), frame)
    return folder


@pytest.fixture
def temporary(monkeypatch):
    """The temporary folder of all that a test starts, short enough to hold sockets."""
    folder = Path(tempfile.mkdtemp(dir="/tmp"))
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def toys(monkeypatch, temporary):
    """Put the toy stages into the pipelines that this process starts."""
    monkeypatch.setattr(Pipeline, "table", "toys:NODES")


@pytest.fixture
def start(tmp_path, temporary):
    """Starts a command in the test's folder, with the toy stages unless told otherwise."""
    started = []

    def start(*arguments, program=TOYS, env=None, **options):
        environment = os.environ | (env or {})
        started.append(Command([*program, *arguments], cwd=tmp_path, env=environment, **options))
        return started[-1]

    yield start
    for command in started:
        command.process.kill()
        command.finish()


@pytest.fixture
def replay(start, frames):
    def replay(*arguments, source=frames, **options):
        common = "--db", "objects.db", "--headless", "--jsonl", "-"
        return start("run", source, *common, *arguments, **options)

    return replay


@pytest.fixture
def live(replay):
    return lambda *arguments, **options: replay("--realtime", "--loop", *arguments, **options)
