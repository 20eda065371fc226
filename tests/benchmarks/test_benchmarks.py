import importlib
import subprocess
import sys
from itertools import islice
from pathlib import Path

import pytest

from foveate.nodes.capture.sources.demo import demo_frames

CHECKOUT = Path(__file__).parents[2]


def test_a_failing_suite_loses_no_other_table(tmp_path):
    options = ["--only", "ros", "network", "--ros", tmp_path / "absent", "--scale", "0.1"]
    command = [sys.executable, "-m", "benchmarks", *options]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith("Failed: ros\n")
    assert "`ros` FAILED" in done.stdout
    assert "| The mask and features of a crop |" in done.stdout
    assert "`network` took" in done.stdout


def test_a_film_is_cut_and_repeated_to_any_length(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT)
    films = importlib.import_module("benchmarks.films")
    film = films.write(tmp_path / "film.mp4", islice(demo_frames(), 30))
    for seconds in 2.5, 8, 0.5:
        film = films.lasting(film, tmp_path / f"{seconds}.mkv", seconds)
        assert films.length(film) == pytest.approx(seconds, abs=0.2)
        assert sum(1 for _ in films.read(film)) == pytest.approx(seconds * films.RATE, abs=6)
