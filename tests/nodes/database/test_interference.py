"""Other programs lock, delete or replace the file under a run."""

import shutil
import sqlite3
import time
from contextlib import closing, contextmanager
from itertools import islice

import pytest

import foveate
from foveate.nodes.capture.sources.demo import demo_frames
from foveate.nodes.database.errors import Busy, Missing, Replaced
from foveate.nodes.database.store import Store


@contextmanager
def locked(path, kind="EXCLUSIVE"):
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute(f"BEGIN {kind}")
        yield other


@pytest.fixture
def learner(filled):
    with Store(filled, mode="write") as store:
        store.claim_learning()
        assert not store.changed()
        yield store


@pytest.fixture
def another(tmp_path, view):
    with Store(tmp_path / "another.db", mode="create") as store:
        for seed in range(10, 16):
            store.add_object([view(seed)])
    return tmp_path / "another.db"


@pytest.mark.parametrize("mode", ["read", "write"])
def test_a_run_reads_views_past_a_lock_without_waiting(filled, mode):
    with Store(filled, mode=mode) as store:
        expected = store.packed(2)
        with locked(filled) as other:
            other.execute("UPDATE objects SET name = 'jam' WHERE id = 1")
            began = time.monotonic()
            assert not store.changed()
            assert store.packed(2) == expected
            assert store.resolve("tea") == 1
            assert len(list(store.scan([1, 2]))) == 2
            store.mark_seen([1], again=True)
            assert time.monotonic() - began < 1


def test_reading_past_a_lock_leaves_it_in_force(learner, filled, spawn):
    with locked(filled):
        learner.view(1)
        code = "import sqlite3; sqlite3.connect(path, timeout=0).execute('PRAGMA user_version')"
        assert spawn(code).wait() == 1


def test_a_view_that_is_half_written_is_missed_and_offered_again(learner, filled):
    with locked(filled) as other:
        other.execute("PRAGMA cache_spill = 1")
        other.execute("PRAGMA cache_size = 1")
        other.execute("UPDATE descriptions SET descriptors = zeroblob(length(descriptors))")
        with pytest.raises(Missing, match="holding"):
            learner.view(1)
        assert list(learner.scan([1])) == []
    assert learner.changed()
    assert learner.view(1).taught


@pytest.mark.parametrize("kind", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_learner_waits_for_a_lock_once_and_has_no_room_until_it_ends(learner, view, kind):
    with locked(learner.path, kind):
        began = time.monotonic()
        for _ in range(5):
            for attempt in learner.make_room, lambda: learner.add_object([view()]):
                with pytest.raises(Busy):
                    attempt()
        assert time.monotonic() - began < 3
    assert learner.make_room() == []
    assert learner.add_object([view()])[0] == 4


def test_results_go_on_under_a_lock_and_learning_after_it(path):
    frames = list(islice(demo_frames(), 90))
    with foveate.Recognizer(path) as recognizer:
        with locked(path):
            during = [recognizer.process(frame) for frame in frames]
        after = [recognizer.process(frame) for frame in frames]
    assert not any(result.events for result in during)
    assert "learned" in {event.type for result in after for event in result.events}


HARMS = {
    "deleted": lambda path, other: path.unlink(),
    "renamed over": lambda path, other: other.replace(path),
    "copied over": lambda path, other: shutil.copyfile(other, path),
    "emptied": lambda path, other: path.write_bytes(b""),
    "half copied": lambda path, other: path.write_bytes(other.read_bytes()[:20_000]),
}


@pytest.mark.parametrize("polls_first", [True, False])
@pytest.mark.parametrize("harm", HARMS)
def test_a_replaced_file_stops_learning_for_good_and_is_left_alone(
    learner, another, files, view, harm, polls_first
):
    HARMS[harm](learner.path, another)
    before = files()
    for _ in range(3):
        assert not (polls_first and learner.changed())
        for attempt in learner.make_room, lambda: learner.add_object([view()]):
            with pytest.raises(Replaced, match="deleted or replaced"):
                attempt()
        learner.mark_seen([1], again=True)
    if harm in ("deleted", "renamed over"):
        assert learner.view(1).taught
    else:
        with pytest.raises(Missing):
            learner.view(1)
    assert files() == before


def test_an_older_copy_of_the_same_file_counts_as_another(learner, tmp_path, view):
    shutil.copyfile(learner.path, tmp_path / "backup")
    learner.add_object([view()])
    learner.changed()
    shutil.copyfile(tmp_path / "backup", learner.path)
    with pytest.raises(Replaced):
        learner.add_object([view()])


def test_the_journal_of_the_new_file_is_left_to_its_writer(learner, another, files):
    another.replace(learner.path)
    with locked(learner.path) as other:
        other.execute("PRAGMA cache_size = 1")
        other.execute("DELETE FROM descriptions")
        before = files()
        assert not learner.changed()
        with pytest.raises(Missing):
            learner.view(1)
        assert files() == before


def test_a_file_that_was_long_untouched_still_shows_its_next_change(learner, filled, monkeypatch):
    monkeypatch.setattr("foveate.nodes.database.replacement._GRAIN", 0.05)
    time.sleep(0.1)
    assert not learner.changed()
    with monkeypatch.context() as unread:
        unread.setattr(learner.sql, "rows", None)
        assert not learner.changed()
    with Store(filled, mode="write") as other:
        other.rename(1, "renamed")
    time.sleep(0.1)
    assert learner.changed()
