import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from harness import REAL

from foveate.commands.terminal import printable
from foveate.nodes.database.store import Store
from foveate.nodes.settings.database import DatabaseSettings


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.mp4 --db new.db --jsonl old.jsonl", "absent.mp4"),
        ("text.mp4 --db new.db --jsonl old.jsonl --record new.mkv", "text.mp4"),
        ("in --db text.mp4", "text.mp4"),
        ("in --db new.db --no-learn", "new.db"),
        ("in --db old.db --find tea", "tea"),
        ("in/0.png --db new.db --jsonl in/../in/0.png", "in use as an input"),
        ("in --db new.db --jsonl in/0.png", "in use as an input"),
        ("text.mp4 --db new.db --video-out link.mp4", "in use as an input"),
        ("in --db old.db --jsonl old.db", "in use as an input"),
        ("in --db new.db --jsonl new.db", "in use as an input"),
        ("in --db old.db --publish ipc://old.db", "in use as an input"),
        ("in --db new.db --config empty.toml --jsonl empty.toml", "in use as an input"),
        ("in --db new.db --video-out out.mkv --record out.mkv", "two outputs"),
        ("in --db new.db --jsonl absent/out.jsonl", "absent"),
        ("in --db new.db --calibration text.mp4", "calibration"),
        ("in --db new.db --size big", "--size"),
        ("in --db new.db --ignore 1,2,3", "--ignore"),
        ("in --db new.db --field-of-view 200", "camera.field_of_view"),
    ],
)
def test_bad_input_gets_one_sentence_and_changes_nothing(start, frames, tmp_path, arguments, cause):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "0.png").write_bytes((frames / "0.png").read_bytes())
    (tmp_path / "text.mp4").write_text("not a video" * 100)
    (tmp_path / "old.jsonl").write_text("kept")
    (tmp_path / "empty.toml").touch()
    os.link(tmp_path / "text.mp4", tmp_path / "link.mp4")
    with Store(tmp_path / "old.db", DatabaseSettings(), mode="create"):
        pass
    before = contents(tmp_path)
    run = start("run", *arguments.split(), "--headless", program=REAL)
    assert run.finish() == 2
    [sentence] = run.stderr.splitlines()
    assert cause in sentence
    assert contents(tmp_path) == before


def test_a_password_reaches_no_message_and_no_child_command_line(replay):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"rtsp://admin:s3cret@127.0.0.1:{closed.getsockname()[1]}/stream"
        refused, waiting = replay(source=url), replay("--wait", source=url)
        assert refused.finish() == 2
        waiting.node("recognition")
        lines = [Path(f"/proc/{pid}/cmdline").read_text() for pid in waiting.family()]
        waiting.stop()
    assert "127.0.0.1" in refused.stderr
    assert "s3cret" not in "".join([refused.stderr, waiting.stderr, *lines])


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "foveate", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & {"numba", "cv2", "av", "aiohttp", "matplotlib", "zmq"}


def test_text_cannot_steer_the_terminal():
    assert printable("thé [red]\x1b[2J\n\u202e\udcff") == "thé [red]\\x1b[2J\\n\\u202e\\udcff"
