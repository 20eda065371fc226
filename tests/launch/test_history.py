"""`foveate history` and the correcting subcommands of `foveate objects`, after real runs."""

import json
import shutil
import subprocess
import sys
from datetime import datetime

import av
import cv2
import pytest
from typer.testing import CliRunner

import foveate
from foveate.cli import build_app
from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste

RECORDED = "2026-05-04T18:00:00Z"


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """Two cameras have played one dated film at once, with "tea" and an unknown package in it."""
    folder = tmp_path_factory.mktemp("watched")
    with av.open(folder / "monday.mp4", "w") as film:
        film.metadata["creation_time"] = RECORDED
        stream = film.add_stream("libx264", 30, width=640, height=480)
        room, tea, jam = draw_room(0), draw_package(1), draw_package(2)
        for n in range(60):
            paste(frame := room.copy(), tea, 180 + n / 2, 240)
            paste(frame, jam, 460, 240 + n / 2)
            film.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "bgr24")))
        film.mux(stream.encode())
    with foveate.Database(folder / "objects.db") as db:
        db.teach("tea", tea)
        db.teach("tea", draw_package(5))
    runs = [start_run(folder, "monday.mp4", camera) for camera in ("hall", "door")]
    assert [run.wait() for run in runs] == [0, 0]
    return folder


@pytest.fixture(autouse=True)
def _in_a_copy(watched, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(watched, tmp_path / "copy"))


def start_run(folder, film, camera):
    options = "--headless", "--db", "objects.db", "--camera", camera
    return subprocess.Popen([sys.executable, "-m", "foveate", "run", film, *options], cwd=folder)


def ask(*args):
    done = CliRunner().invoke(build_app(), [*args, "--db", "objects.db"], catch_exceptions=False)
    return json.loads(done.stdout) if "--json" in args else done.output


def test_two_cameras_give_a_thing_one_id_and_each_records_its_visit():
    visits = ask("history", "--json")
    seen = sorted((visit["id"], visit["camera"]) for visit in visits)
    assert seen == [(1, "door"), (1, "hall"), (2, "door"), (2, "hall")]
    for visit in visits:
        assert " ".join(visit) == "id name camera source start end at box confidence"
        date = datetime.fromisoformat(RECORDED).timestamp()
        assert visit["at"] == pytest.approx(date + visit["end"], abs=0.01)


def test_a_replay_adds_no_visit_even_from_a_renamed_file():
    before = ask("history", "--json")
    assert start_run(".", shutil.move("monday.mp4", "moved.mp4"), "hall").wait() == 0
    assert ask("history", "--json") == before


def test_the_answer_is_a_sentence_a_table_and_a_picture():
    lines = ask("history", "tea", "--camera", "hall", "--picture", "tea.png").splitlines()
    assert lines[0].startswith('"tea" was last seen on 2026-05-0')
    assert lines[2].split()[:3] == ["ENDED", "CAMERA", "SOURCE"]
    assert cv2.imread("tea.png").shape == (480, 640, 3)
    assert "newest 1;" in ask("history", "--limit", "1")
    assert "Erased 1 picture" in ask("history", "--clear-pictures")
    assert "Erased 2 visits" in ask("history", "tea", "--clear")
    assert "no visit" in ask("history", "tea")


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("nothing", "no object"),
        ("--since yesterday", "not a date"),
        ("--limit -1", "0 or more"),
        ("2 --picture a.png", "no picture"),
        ("tea --picture objects.db", "in use"),
        ("--clear --camera hall", "Clearing takes"),
    ],
)
def test_a_bad_question_is_refused(args, cause):
    with pytest.raises(foveate.InputError, match=cause):
        ask("history", *args.split())


def test_each_correction_has_its_command():
    assert ask("objects", "split", "2", "--name", "rice", "--json")["id"] == 3
    ask("objects", "merge", "rice", "tea")
    assert 'object 3 ("rice"), with 1 view' in ask("objects", "unmerge", "3")
    ask("objects", "merge", "rice", "tea")
    assert "Forgot 1 view" in ask("objects", "forget-view", "2")
    ask("objects", "size", "tea", "0.2")
    assert "0.2 m, given" in ask("objects", "show", "tea")
    assert ask("objects", "duplicates", "--json") == []
    assert "Parted" in ask("objects", "part", "tea", "2")
    cv2.imwrite("other.png", draw_package(7))
    ask("objects", "reject", "tea", "other.png")
    ask("objects", "forget", "2", "--never-again")
    assert [row.split()[1] for row in ask("objects", "refusals").splitlines()[1:]] == [
        "not",
        "never-again",
    ]
    assert "Cleared 2" in ask("objects", "refusals", "--clear")
