import time
from datetime import UTC, datetime

import pytest

import foveate
from foveate.nodes.database.store import Store
from foveate.nodes.database.visits import OpenVisits, Visit, fingerprint
from foveate.nodes.settings.database import DatabaseSettings
from foveate.stream.results import Sighting

DAY = 86_400
BOX = (1.0, 2.0, 30.0, 40.0)


def visit(id_, end, camera=None, *, dated=True):
    return Visit(id_, None, camera, "a.mp4", end - 1, end, 1e9 + end if dated else None, BOX, 0.9)


@pytest.fixture
def db(filled):
    with foveate.Database(filled) as opened:
        opened.add_visits([visit(1, 10, "hall"), visit(2, 20), visit(1, 30, "door")], recording="a")
        yield opened


def ends(visits):
    return [each.end for each in visits]


def photograph(db, row, jpeg=b"picture"):
    with db.store.transaction():
        db.store.history.set_picture(row, jpeg)


def test_a_short_gap_or_a_second_copy_makes_no_new_visit():
    stays, over = OpenVisits("hall", "a.mp4"), []
    seen = {0: [1], 0.5: [], 0.9: [2, 3], 1.5: [], 2.5: [], 3: [4], 13: [4]}
    for now, tracks in seen.items():
        over += stays.note(now, None, [Sighting(7, None, t, t / 10, BOX, []) for t in tracks])
    assert [(v.start, v.end, v.confidence) for v in over + stays.end()] == [
        (0, 0.9, 0.3),
        (3, 13, 0.4),
    ]


def test_a_recording_is_known_by_its_contents(tmp_path):
    for name, content in ("a", b"one"), ("b", b"one"), ("c", b"two"):
        (tmp_path / name).write_bytes(content)
    assert fingerprint(tmp_path / "a") == fingerprint(tmp_path / "b") != fingerprint(tmp_path / "c")


def test_visits_come_newest_first_and_can_be_selected(db):
    assert ends(db.history()) == [30, 20, 10]
    assert ends(db.history(limit=1)) == [30]
    assert [(v.name, v.camera) for v in db.history("tea")] == [("tea", "door"), ("tea", "hall")]
    assert ends(db.history(camera="hall")) == [10]
    db.add_visits([visit(3, 5, dated=False)])
    assert ends(db.history(since=datetime.fromtimestamp(1e9 + 15, UTC))) == [30, 20]
    assert ends(db.history(until=1e9 + 20)) == [20, 10]


def test_a_visit_that_a_recording_has_already_is_not_added(db):
    assert db.add_visits([visit(1, 10.5), visit(2, 10.5), visit(99, 1)], recording="a") == 1
    assert db.add_visits([visit(1, 10.5)], recording="b") == 1


def test_visits_and_pictures_follow_a_merge_and_its_undoing(db):
    photograph(db, 3)
    db.merge(1, 2)
    assert [(v.id, v.end) for v in db.history(2)] == [(2, 30), (2, 20), (2, 10)]
    assert db.last_seen_picture(2).visit.end == 30
    db.unmerge(1)
    assert (ends(db.history(1)), ends(db.history(2))) == ([30, 10], [20])
    assert (db.last_seen_picture(1).jpeg, db.last_seen_picture(2)) == (b"picture", None)


def test_only_a_named_objects_latest_picture_is_kept(db):
    for row, jpeg in (1, b"old"), (3, b"new"), (1, b"old"), (2, b"unnamed"):
        photograph(db, row, jpeg)
    assert (db.last_seen_picture(1).jpeg, db.last_seen_picture(2)) == (b"new", None)
    db.rename(1, None)
    assert db.last_seen_picture(1) is None


def test_forgetting_erases_the_history_of_every_merged_id(db, filled):
    photograph(db, 3)
    db.merge(1, 3)
    db.forget(3)
    assert ends(db.history()) == [20]
    assert not any(trace in filled.read_bytes() for trace in (b"hall", b"door"))
    assert db.store.sql.value("SELECT count(*) FROM last_seen") == 0


def test_visits_expire_by_when_they_were_recorded(db, monkeypatch):
    now = time.time()
    for days, left in (89, [40, 30, 20, 10]), (91, [40]):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * DAY)
        db.add_visits([visit(1, 40)], recording="a")
        assert ends(db.history()) == left


def test_the_history_stays_within_the_limit_and_gives_way_to_objects(filled, view):
    settings = {"database": {"max_megabytes": 1}}
    with foveate.Database(filled, settings=settings) as db:
        db.add_visits(visit(1, n) for n in range(6000))
        assert db.store.used_bytes() <= 1e6
        kept = len(db.history(limit=None))
        assert (1000 < kept < 6000, db.history()[0].end) == (True, 5999)
    with Store(filled, DatabaseSettings(max_megabytes=1), mode="write") as store:
        for seed in range(10):
            assert store.make_room() == []
            store.add_object([view(seed)])
        assert len(store.history.newest(None, None, None, None, None)) < kept


def test_an_export_holds_the_history_unless_told_otherwise(db, tmp_path):
    photograph(db, 3)
    db.add_visits([visit(3, 5, dated=False)])
    db.merge(2, 3)
    db.export(tmp_path / "all")
    db.export(tmp_path / "less", history=False)
    with foveate.Database(tmp_path / "new.db") as new:
        for _ in range(2):
            new.import_(tmp_path / "all")
        assert (new.history(), new.last_seen_picture(1)) == (db.history(), db.last_seen_picture(1))
        assert ends(new.history(new.unmerge(2).id)) == [20]
    with foveate.Database(tmp_path / "less", mode="read") as less:
        assert (less.history(), less.last_seen_picture(1)) == ([], None)
