import os
import random
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

import cv2
import msgspec
import pytest
from harness import REAL, wait_for

import foveate
from foveate import kernels
from foveate.nodes.capture.sources.demo import demo_frames
from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste
from foveate.nodes.capture.sources.images import list_images, read_image
from foveate.nodes.database.store import Store
from foveate.nodes.settings.database import DatabaseSettings
from foveate.stream.envelope import STAGES

KILLS = int(os.environ.get("FOVEATE_TEST_KILLS", "3"))


def events(results, kind):
    return [event for result in results for event in result["events"] if event["type"] == kind]


def needs_mounts():
    if sys.platform != "linux" or subprocess.call(["unshare", "--mount", "true"]):
        pytest.skip("a mount of its own needs Linux and root")


def shelf(path, seed):
    """A picture of packages that no other seed has."""
    frame = draw_room(0)
    for place in range(3):
        paste(frame, draw_package(100 + 3 * seed + place), 115 + 205 * place, 290)
    cv2.imwrite(str(path), frame)
    return path


def test_the_demo_learns_and_later_recognizes_and_leaves_nothing(start, temporary):
    demo = start("demo", "--headless", "--jsonl", "-", program=REAL)
    assert demo.finish() == 0
    learned = {event["id"] for event in events(demo.results, "learned")}
    returned = {event["id"] for event in events(demo.results[250:], "appeared")}
    assert learned & returned
    assert "recognized object" in demo.stderr
    assert not list(temporary.iterdir())


def test_replays_give_the_same_bytes_under_disturbance_and_as_recognizer(start, scene, tmp_path):
    def replay(db, *arguments):
        return start("run", scene, "--db", db, "--jsonl", "-", *arguments, program=REAL)

    (tmp_path / "quiet.toml").write_text("[viewer]\nopen_browser = false\nport = 0")
    calm, disturbed = replay("a.db", "--headless"), replay("b.db", "--config", "quiet.toml")
    nodes, choice = list(disturbed.more(1).family()), random.Random(0).choice
    while disturbed.process.poll() is None:
        with suppress(ProcessLookupError):
            os.kill(pid := choice(nodes), signal.SIGSTOP)
            time.sleep(0.02)
            os.kill(pid, signal.SIGCONT)
        time.sleep(0.02)
    assert calm.finish() == disturbed.finish() == 0
    assert "Viewer: http://127.0.0.1:" in disturbed.stderr
    assert events(calm.results, "learned")
    assert calm.lines == disturbed.lines

    with foveate.Recognizer(tmp_path / "c.db") as recognizer:
        for path, line in zip(list_images(scene), calm.lines, strict=True):
            result = recognizer.process(read_image(path), msgspec.json.decode(line)["time"])
            assert msgspec.json.encode(result).decode() + "\n" == line


def test_a_live_run_sees_its_objects_again_after_each_node_is_killed(live, start, tmp_path):
    options = "--field-of-view", "60", "--ignore", "420,0,640,480"
    run = live(*options, source=shelf(tmp_path / "shelf.png", 0), program=REAL)
    [learned, *_] = wait_for(lambda: events(run.results, "learned"))
    rename = start("objects", "rename", learned["id"], "tea", "--db", "objects.db", program=REAL)
    assert rename.finish() == 0
    for name in STAGES:
        os.kill(run.node(name), signal.SIGKILL)
        run.says(f"The {name} node failed")
        run.more(15)
        wait_for(lambda: "tea" in [thing["name"] for thing in run.results[-1]["objects"]])
    assert run.stop() == 0
    seen = [thing for result in run.results for thing in result["objects"]]
    assert all(thing["box"][0] < 420 and -30 < thing["bearing"][0] < 10 for thing in seen)


def test_on_a_full_disk_it_goes_on_recognizing_and_says_that_it_cannot_learn(live, tmp_path):
    needs_mounts()
    with foveate.Database(tmp_path / "whole.db") as db:
        db.teach("tea", draw_package(100))
    (tmp_path / "disk").mkdir()
    fill = (
        "mount -t tmpfs -o size=2m full disk && cp whole.db disk/objects.db"
        ' && ! cat /dev/zero > disk/ballast && exec "$@"'
    )
    run = live(
        *("--db", "disk/objects.db"),
        source=shelf(tmp_path / "shelf.png", 0),
        program=["unshare", "--mount", "sh", "-c", fill, "sh", *REAL],
    )
    run.says("Learning has stopped")
    run.more()
    wait_for(lambda: "tea" in [thing["name"] for thing in run.results[-1]["objects"]])
    assert run.stop() == 0
    assert not events(run.results, "learned")


def test_a_second_learner_is_refused_and_the_first_goes_on(live, tmp_path):
    first = live(program=REAL).more(1)
    second = live(program=REAL)
    assert second.finish() == 2
    assert "objects.db" in second.stderr.splitlines()[-1]
    assert first.more().stop() == 0


def test_the_target_can_change_during_a_run_and_must_exist(tmp_path):
    picture = shelf(tmp_path / "shelf.png", 0)
    with foveate.Database(tmp_path / "objects.db") as db:
        db.teach("tea", draw_package(100))
    settings = {"source": {"loop": True}}
    with foveate.watch(picture, tmp_path / "objects.db", False, settings=settings) as results:
        results.find = "tea"
        wait_for(lambda: "tea" in [thing.name for thing in next(results).objects])
        with pytest.raises(foveate.InputError, match="coffee"):
            results.find = "coffee"
        with pytest.raises(foveate.InputError, match="reading only"):
            results.learn = True
        assert (results.find, results.learn) == ("tea", False)


def await_moment(run, learned, journal):
    """Wait for so many objects, and then for a commit, which chance alone would seldom hit."""
    wait_for(lambda: len(events(run.results, "learned")) >= learned or len(run.lines) > 60)
    while journal and not journal.exists() and len(run.lines) < 60 and run.process.poll() is None:
        time.sleep(0.0002)


@pytest.mark.timeout(600 + 30 * KILLS)
def test_every_announced_id_survives_a_kill_at_any_moment(replay, tmp_path):
    db, journal = tmp_path / "objects.db", tmp_path / "objects.db-journal"
    rng, announced, torn = random.Random(0), set(), 0
    for seed in range(KILLS):
        run = replay("--loop", source=shelf(tmp_path / "shelf.png", seed), program=REAL).more(1)
        doomed = [run.node("recognition"), *run.family(), run.process.pid]
        await_moment(run, rng.randint(0 if announced else 1, 2), journal if seed % 2 else None)
        time.sleep(rng.uniform(0, 0.002 if seed % 2 else 0.1))
        for pid in doomed:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        run.finish()
        torn += journal.exists()
        announced |= {event["id"] for event in events(run.results, "learned")}
        with Store(db, DatabaseSettings(), mode="read") as store:
            for id in announced:
                assert all(store.packed(view) for view in store.views_of(store.resolve(id)))
        with closing(sqlite3.connect(db)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert announced
    print(f"{KILLS} kills, {torn} within a commit; {len(announced)} ids announced")


def test_it_starts_from_a_read_only_install_without_a_home_and_with_a_damaged_cache(
    replay, temporary, monkeypatch
):
    needs_mounts()
    install = Path(kernels.__file__).parents[1]
    remount = ["unshare", "--mount", "sh", "-c", 'mount -o bind,ro "$0" "$0" && exec "$@"', install]
    for variable in "NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "XDG_DATA_HOME":
        monkeypatch.delenv(variable, raising=False)

    def compiles():
        run = replay(program=[*remount, *REAL], env={"HOME": str(install / "home")})
        assert run.finish() == 0, run.stderr
        assert len(run.results) == 40
        return "Compiling" in run.stderr

    assert compiles()
    assert not compiles()
    max(temporary.rglob("*.nbc"), key=lambda path: path.stat().st_mtime).write_bytes(b"")
    assert compiles()


def test_very_large_frames_give_the_same_results_whether_or_not_they_travel_whole(tmp_path):
    frames = [cv2.resize(frame, (1603, 1201)) for frame in islice(demo_frames(), 60)]
    settings = {"video": {"working_pixels": 400 * 300}}
    with foveate.Recognizer(tmp_path / "alone.db", settings=settings) as recognizer:
        expected = [(r.size, r.objects) for r in map(recognizer.process, frames)]
    assert expected[-1][1]
    for name, output in ("halved", {}), ("whole", {"video": tmp_path / "seen.mp4"}):
        results = foveate.watch(
            frames, tmp_path / f"{name}.db", settings=settings | {"output": output}
        )
        assert [(result.size, result.objects) for result in results] == expected
