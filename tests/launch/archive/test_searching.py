import json
import os
import shutil
import signal
import subprocess
import sys
from itertools import islice

import av
import cv2
import numpy as np
import psutil
import pytest

import foveate
from foveate.archive.workers import LocalWorkers, WorkersKilled


def command(*arguments):
    line = [sys.executable, "-m", "foveate", "search", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True)


def test_each_stay_is_one_visit_with_its_times_and_date(archive, answers):
    assert [visit.name for visit in answers] == [name for name, _, _ in archive.stays]
    for visit, (_, start, end) in zip(answers, archive.stays, strict=True):
        assert (visit.start, visit.end) == pytest.approx((start, end), abs=0.31)
        assert visit.at == pytest.approx(archive.date + visit.end)
        assert visit.box == pytest.approx((92, 26, 240, 214), abs=12)
        assert visit.source == str(archive.film)


def test_a_search_resumes_and_outlives_a_killed_worker(archive, answers, journals):
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    def workers():
        children = psutil.Process().children()
        return [c for c in children if c.status() != "zombie" and "Loky" in str(c.cmdline())]

    def kill(done, total):
        totals.append(total)
        if not done:
            killed.append(workers()[0])
            killed[0].kill()

    before, totals, killed, told = archive.db.read_bytes(), [], [], []
    with pytest.raises(KeyboardInterrupt):
        list(foveate.search(archive.film, archive.db, workers=1, progress=interrupt))
    assert not workers()
    found = foveate.search(archive.film, archive.db, workers=2, progress=kill, report=told.append)
    assert list(found) == answers
    assert killed
    assert 0 < totals[0] <= 75
    assert told == [f"Resuming a search that was {1 - totals[0] / 100:.0%} done."]
    assert not list(journals.iterdir())
    assert archive.db.read_bytes() == before


def test_a_killed_search_leaves_no_copy_of_the_objects(archive, tmp_path):
    script = (
        "import foveate, os, sys; found = foveate.search(*sys.argv[1:]); "
        "print(len(os.listdir(os.environ['TMPDIR'])), flush=True); os.kill(os.getpid(), 9)"
    )
    (scratch := tmp_path / "scratch").mkdir()
    # The pipes stay open until the last process that was started has gone.
    killed = subprocess.run(
        [sys.executable, "-c", script, archive.film, archive.db],
        env=os.environ | {"TMPDIR": str(scratch)},
        capture_output=True,
    )
    assert (killed.returncode, killed.stdout) == (-signal.SIGKILL, b"1\n")
    assert not list(scratch.iterdir())


def test_bad_files_are_named_and_the_rest_is_listed_drawn_and_recorded(archive, tmp_path):
    folder, db = tmp_path / "films", shutil.copy(archive.db, tmp_path)
    folder.mkdir()
    shutil.copy(archive.film, folder / "monday.mp4")
    (folder / "junk.mp4").write_text("junk")
    options = "--db", db, "--jsonl", "-", "--pictures", tmp_path / "out", "--camera", "hall"
    done = command(folder, "missing.mp4", *options, "--history", "--find", "oats/../ü")
    assert done.returncode == 2
    assert "junk.mp4" in done.stderr
    assert "missing.mp4" in done.stderr
    [visit] = map(json.loads, done.stdout.splitlines())
    assert (visit["name"], visit["camera"], round(visit["end"])) == ("oats/../ü", "hall", 56)
    assert [str(path) for path in (tmp_path / "out").iterdir()] == [visit["picture"]]
    assert cv2.imread(visit["picture"]).shape == (240, 320, 3)
    with foveate.Database(db) as database:
        [kept] = database.history()
    assert (kept.start, kept.at, kept.source) == (visit["start"], visit["at"], visit["source"])


def test_finding_nothing_is_a_success_that_empties_an_earlier_output(archive, tmp_path):
    cv2.imwrite(tmp_path / "wall.png", np.zeros((48, 64, 3), np.uint8))
    (out := tmp_path / "out.jsonl").write_text('{"id":1}\n')
    done = command(tmp_path / "wall.png", "--db", archive.db, "--jsonl", out)
    assert (done.returncode, done.stderr, out.read_text()) == (0, "Found nothing.\n", "")


def test_a_file_that_is_cut_off_keeps_its_visits_and_fails(archive, tmp_path):
    with av.open(archive.film) as source, av.open(cut := tmp_path / "cut.mkv", "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in islice(source.demux(), 210):
            packet.stream = stream
            target.mux(packet)
    cut.write_bytes(cut.read_bytes()[:-2000])
    found = foveate.search(cut, archive.db, find="tea")
    assert [(round(visit.start), round(visit.end)) for visit in found] == [(3, 8)]
    assert "is cut off" in found.failures[str(cut)]


def test_a_task_that_kills_every_worker_is_given_up():
    with LocalWorkers(signal.SIGKILL, 1) as workers:
        deadly = workers.submit(lambda number, _: os.kill(os.getpid(), number), None)
        with pytest.raises(WorkersKilled):
            workers.result(deadly)
        assert workers.result(workers.submit(lambda _, item: item, 7)) == 7


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"find": "nobody"}, "nobody"),
        ({"workers": 0}, "at least one worker"),
        ({"workers": 1, "cluster": "tcp://127.0.0.1:1"}, "either"),
        ({"db": "none.db"}, "no database"),
    ],
)
def test_bad_arguments_are_refused_at_once(archive, options, cause):
    with pytest.raises(foveate.InputError, match=cause):
        foveate.search(archive.film, **{"db": archive.db} | options)
