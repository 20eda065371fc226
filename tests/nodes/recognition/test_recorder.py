import sqlite3
from contextlib import closing

import cv2
import numpy as np
import pytest

import foveate
from foveate.nodes.database import batch

MONDAY = 1_799_070_000.0


def play(studio, frames, **options):
    with foveate.Recognizer(studio.db, **options) as run:
        return [run.process(frame, date=MONDAY + n / 30) for n, frame in enumerate(frames)]


def picture_of(studio, key):
    with foveate.Database(studio.db) as db:
        seen = db.last_seen_picture(key)
    return seen and cv2.imdecode(np.frombuffer(seen.jpeg, np.uint8), cv2.IMREAD_COLOR)


@pytest.fixture
def tea(studio):
    """Frames of a taught package."""
    studio.teach(tea=studio.package(1))
    return [studio.frame((studio.package(1), 300 + n, 240)) for n in range(15)]


def test_each_stay_is_one_visit_with_its_times_and_last_box(studio, tea):
    results = play(studio, tea + [studio.frame()] * 45 + tea, camera="hall")
    seen = [(r.time, t.box) for r in results for t in r.objects if t.name == "tea"]
    with foveate.Database(studio.db) as db:
        second, first = db.history("tea")
    assert (first.start, first.camera) == (seen[0][0], "hall")
    assert (second.end, second.box) == seen[-1]
    assert first.end < 0.7 < 2 <= second.start
    assert second.at == pytest.approx(MONDAY + second.end, abs=1e-3)


def test_without_learning_only_history_is_written_and_only_if_asked(studio, tea):
    def dump():
        with closing(sqlite3.connect(studio.db)) as connection:
            return set(connection.iterdump())

    before, rows = studio.db.read_bytes(), dump()
    play(studio, tea, learn=False)
    assert studio.db.read_bytes() == before
    play(studio, tea, learn=False, history=True)
    assert {row.split('"')[1] for row in dump() ^ rows} == {"sources", "visits", "last_seen"}


def test_a_visit_under_way_is_saved_and_is_erased_with_its_object(studio, tea, monkeypatch):
    monkeypatch.setattr(batch, "PERIOD", 0)
    with foveate.Database(studio.db) as db:
        with foveate.Recognizer(studio.db, learn=False, history=True) as run:
            for frame in tea:
                run.process(frame)
            assert len(db.history()) == 1
            db.forget("tea")
        assert db.store.sql.value("SELECT count(*) FROM visits") == 0


def test_one_stay_under_two_ids_that_merge_is_one_visit(studio, tea, monkeypatch):
    monkeypatch.setattr(batch, "PERIOD", 0)
    studio.teach(jam=studio.package(2))
    with foveate.Database(studio.db) as db:
        with foveate.Recognizer(studio.db, learn=False, history=True) as run:
            results = [run.process(frame) for frame in tea]
            db.merge("tea", "jam", report=str)
            results += [run.process(frame) for frame in tea[::-1]]
        times = [result.time for result in results if result.objects]
        assert [(v.name, v.start, v.end) for v in db.history()] == [("jam", times[0], times[-1])]


def test_the_picture_shows_the_last_frame_without_the_ignored_region(studio, tea):
    play(studio, tea, learn=False, history=True, settings={"camera": {"ignore": [(0, 0, 96, 96)]}})
    picture = picture_of(studio, "tea").astype(int)
    assert abs(picture[:80, :80] - 128).max() <= 2
    thing = np.s_[160:320, 260:370]
    assert abs(picture - tea[-1])[thing].mean() < abs(picture - tea[-3])[thing].mean() / 2


@pytest.mark.parametrize(
    "settings", [{"database": {"last_seen_pictures": False}}, {"weights": {"enabled": False}}]
)
def test_no_picture_is_kept_if_switched_off_or_if_people_cannot_be_found(studio, tea, settings):
    play(studio, tea[:10], learn=False, history=True)
    assert picture_of(studio, "tea") is not None
    play(studio, tea, learn=False, history=True, settings=settings)
    assert picture_of(studio, "tea") is None


def test_the_arm_that_holds_a_thing_is_blanked(studio, data):
    video = cv2.VideoCapture(str(data / "videos" / "cup.mp4"))
    frames = [video.read()[1] for _ in range(20)]
    play(studio, frames)
    with foveate.Database(studio.db) as db:
        db.rename(1, "flask")
    play(studio, frames, learn=False, history=True)
    picture, arm = picture_of(studio, "flask").astype(int), np.s_[220:280, 470:620]
    assert abs(frames[-1].astype(int)[arm] - 128).mean() > 15
    assert abs(picture[arm] - 128).max() <= 2
