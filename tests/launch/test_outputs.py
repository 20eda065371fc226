"""No command replaces a file of another kind, and each replaces its own earlier output."""

import sqlite3
from contextlib import closing

import av
import cv2
import numpy as np
import pytest

import foveate
from foveate.cli import build_app
from foveate.commands.evaluate import _report
from foveate.nodes.capture.sources.drawn import draw_package
from foveate.nodes.capture.sources.h264 import H264Writer
from foveate.nodes.outputs.kinds import DRAWING, FIGURES
from foveate.nodes.outputs.writable import check_writable


def command(line):
    build_app()(line.split(), standalone_mode=False)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "a.jpg", "b.jpg", "a.png", "b-attention.png":
        cv2.imwrite(name, draw_package(0, (150, 200)))
    with closing(sqlite3.connect("other.db")) as other:
        other.execute("CREATE TABLE notes (text)")
    with closing(H264Writer(tmp_path / "film.mp4", "libx264", {})) as film:
        film.write(av.VideoFrame.from_ndarray(np.zeros((24, 16), np.uint8), "yuv420p"), 0)
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "package.json").write_text('{"name": "mine"}')
    (tmp_path / "results.jsonl").write_text('{"frame":0}\n')
    (tmp_path / "link.jsonl").symlink_to("notes.txt")
    with foveate.Database("objects.db") as database:
        database.teach("tea", "a.png")


@pytest.mark.parametrize(
    "line",
    [
        "recognize --db objects.db --jsonl a.jpg b.jpg",
        "recognize --db objects.db --jsonl other.db b.jpg",
        "recognize --db objects.db --jsonl link.jsonl b.jpg",
        "run b.jpg --db objects.db --headless --jsonl package.json",
        "run b.jpg --db objects.db --headless --video-out film.mp4",
        "demo --headless --jsonl notes.txt",
        "node recognition --db objects.db --jsonl other.db",
        "attend --jsonl a.jpg b.jpg",
        "attend --out a.jpg b.jpg",
        "attend --out . b.jpg",
        "objects sheet a.jpg --db objects.db",
        "evaluate invariance --json a.jpg b.jpg",
        "evaluate invariance --json results.jsonl b.jpg",
        "evaluate invariance --plot a.png b.jpg",
    ],
)
def test_a_file_of_another_kind_is_left_as_it_is(tmp_path, line):
    before = contents(tmp_path)
    with pytest.raises(foveate.InputError, match="exists and is not"):
        command(line)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "line",
    [
        "recognize --db objects.db b.jpg --jsonl out.txt",
        "attend b.jpg --jsonl out.json",
        "attend b.jpg --out out.jpg",
        "attend b.jpg --out out.webp",
        "objects sheet --db objects.db out.png",
    ],
)
def test_an_earlier_output_is_replaced(tmp_path, line):
    output = tmp_path / line.split()[-1]
    command(line)
    whole = output.read_bytes()
    output.write_bytes(whole + b"older")
    command(line)
    assert output.read_bytes() == whole


@pytest.mark.parametrize("name", ["plot.png", "plot.svg", "plot.pdf"])
def test_earlier_figures_and_plots_may_be_replaced(tmp_path, name):
    from matplotlib.figure import Figure

    _report({"photos": 1}, [], Figure, "figures", tmp_path / name)
    assert FIGURES.matches(tmp_path / "figures")
    assert DRAWING.matches(tmp_path / name)


def test_a_name_that_is_too_long_is_bad_input(tmp_path):
    with pytest.raises(foveate.InputError, match="too long"):
        command(f"attend b.jpg --jsonl {'x' * 300}")
    with pytest.raises(foveate.InputError, match="too long"):
        check_writable(tmp_path / ("x" * 300))
