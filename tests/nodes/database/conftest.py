import pickle
import subprocess
import sys
import textwrap

import numpy as np
import pytest

from foveate.kernels.sift.keypoints import Keypoints
from foveate.nodes.database.store import Store
from foveate.nodes.database.view import View


@pytest.fixture(scope="session")
def view():
    """Make a view of about 20 kB; each seed gives another."""

    def make(seed=0, keypoints=100, taught=False, embedded=()):
        rng = np.random.default_rng(seed)
        return View(
            rng.integers(0, 255, (6, 8, 3), np.uint8).repeat(8, 0).repeat(8, 1),
            np.float32([[1, 1], [60, 2], [62, 45], [3, 44]]),
            Keypoints(
                rng.random((keypoints, 5), np.float32),
                rng.integers(0, 255, (keypoints, 128), np.uint8),
            ),
            rng.random(42, np.float32),
            taught,
            embeddings={name: rng.random(500, np.float32) for name in embedded},
        )

    return make


@pytest.fixture
def path(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home" / "objects.db"


@pytest.fixture
def store(path):
    with Store(path, mode="create") as opened:
        yield opened


@pytest.fixture
def filled(path, view):
    """The path of a closed database with "tea" (1) and two unnamed objects."""
    with Store(path, mode="create") as store:
        store.add_object([view(1, taught=True)], "tea")
        store.add_object([view(2, embedded=["net", "colour"]), view(3)])
        store.add_object([view(4)])
    return path


@pytest.fixture
def files(path):
    """Read the names and bytes of everything in the database's folder."""
    return lambda: {file.name: file.read_bytes() for file in path.parent.iterdir()}


@pytest.fixture
def spawn(path, tmp_path, view):
    """Run code in another process, where `path`, `view` and the store's names are defined."""
    (tmp_path / "view.pickle").write_bytes(pickle.dumps(view()))
    prelude = (
        "import os, pathlib, pickle, subprocess, sys, time\n"
        "from foveate.nodes.database.errors import *\n"
        "from foveate.nodes.database.reader import check\n"
        "from foveate.nodes.database.store import Store\n"
        f"path = pathlib.Path({str(path)!r})\n"
        "view = pickle.loads((path.parents[1] / 'view.pickle').read_bytes())\n"
    )
    started = []

    def start(code, under=()):
        command = [*under, sys.executable, "-u", "-c", prelude + textwrap.dedent(code)]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()
