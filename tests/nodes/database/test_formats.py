"""Files as each format was written, with views of the demo scene. Never write them again."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import foveate
from foveate.nodes.database.errors import Missing
from foveate.nodes.database.schema import VERSION
from foveate.nodes.database.store import Store

FORMATS = Path(__file__).with_name("formats")


@pytest.fixture(params=["database", "export"])
def kind(request):
    return request.param


@pytest.fixture(params=range(1, VERSION + 1))
def old(request, kind, path):
    """The path of a database that is a copy of a stored one, or has imported a stored export."""
    stored = FORMATS / f"{request.param}.{kind}"
    if kind == "database":
        shutil.copy(stored, path)
    else:
        with foveate.Database(path) as db:
            db.import_(stored)
    return path


def test_a_stored_file_of_each_format_gives_its_objects(old):
    with foveate.Database(old, mode="read") as db:
        facts = [(t.id, t.name, t.views, t.taught, t.seen_again) for t in db.objects()]
        assert facts == [(1, "tea ☕", 1, False, True), (3, None, 2, True, False)]
        assert db.aliases(3) == [2]
        assert [len(view.keypoints) for view in db.views(3).values()] == [150, 150]


def test_a_stored_file_of_each_format_can_be_added_to_without_reusing_an_id(old, view):
    with foveate.Database(old) as db:
        assert db.store.add_object([view()])[0] == 5


def test_the_stored_keypoints_of_each_format_still_recognize_their_object(old):
    with foveate.Database(old, mode="read") as db:
        (tea,) = db.views(1).values()
    turned = np.pad(np.rot90(tea.image), [(80, 80), (80, 80), (0, 0)], constant_values=128)
    with foveate.Recognizer(old, learn=False) as recognizer:
        seen = [recognizer.process(turned).objects for _ in range(15)]
    assert [thing.name for thing in seen[-1]] == ["tea ☕"]


@pytest.fixture
def first(path):
    shutil.copy(FORMATS / "1.database", path)
    return path


def format_of(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def test_format_2_holds_vectors_and_merges(kind):
    with Store(FORMATS / f"2.{kind}") as store:
        assert store.view(1).embeddings["ramp"] == pytest.approx(np.linspace(0, 1, 500), abs=1e-3)
        assert store.merges()[2][:3] == (2, 3, None)
        assert [store.origin(view_id) for view_id in store.views_of(3)] == [2, None]


def test_format_1_is_read_and_exported_without_a_change(kind, path, files, tmp_path):
    shutil.copy(FORMATS / f"1.{kind}", path)
    before = files()
    with foveate.Database(path, mode="read") as db:
        assert [record.embeddings for record in db.store.scan()] == [{}] * 3
        assert db.store.merges() == {}
        assert db.export(tmp_path / "out") == 2
    with foveate.Recognizer(path, learn=False) as recognizer:
        recognizer.process(np.zeros((120, 160, 3), np.uint8))
    assert files() == before
    assert format_of(tmp_path / "out") == VERSION


def test_the_first_write_upgrades_format_1_and_keeps_every_view(first):
    with Store(first, mode="write") as store:
        before = store.objects(), [store.packed(view_id) for view_id in store.view_owners()]
        store.add_embeddings({1: {"net": np.ones(3)}})
    assert format_of(first) == VERSION
    with Store(first) as store:
        assert (store.objects(), [store.packed(v) for v in store.view_owners()]) == before
        assert list(store.view(1).embeddings) == ["net"]


def test_a_learner_upgrades_at_its_start(first):
    with Store(first, mode="create") as store:
        store.claim_learning()
        assert format_of(first) == VERSION


def test_a_refused_edit_leaves_format_1_as_it_is(first, files):
    before = files()
    with Store(first, mode="write") as store:
        with pytest.raises(Missing):
            store.forget(99)
        assert store.view(1).embeddings == {}
        assert files() == before
        store.merge(1, 3)
    with Store(first) as store:
        assert store.merges()[1].name == "tea ☕"


def test_a_kill_during_the_upgrade_leaves_format_1(first, spawn, files):
    before = files()
    code = """
        with Store(path, mode="write").transaction():
            os.kill(os.getpid(), 9)
    """
    assert spawn(code).wait() == -9
    with Store(first) as store:
        assert store.count() == 2
    assert files()[first.name] == before[first.name]


def test_those_who_have_format_1_open_follow_an_upgrade_by_another(first):
    with Store(first) as reader, Store(first, mode="write") as writer:
        assert reader.view(1).embeddings == writer.view(1).embeddings == {}
        with Store(first, mode="write") as other:
            other.add_embeddings({1: {"a": np.ones(3)}})
        writer.add_embeddings({1: {"b": np.ones(3)}})
        assert list(reader.view(1).embeddings) == ["a", "b"]


def test_format_1_is_read_past_a_lock(first):
    with Store(first) as store, closing(sqlite3.connect(first)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert not store.changed()
        assert len(store.view(1).keypoints) == 150


def test_format_2_holds_visits_sizes_and_refusals(kind):
    with foveate.Database(FORMATS / f"2.{kind}", mode="read") as db:
        (visit,), (refusal,) = db.history(), db.refusals()
        assert (visit.name, visit.camera, visit.position) == ("tea ☕", "hall", (0.1, 0.2, 1.5))
        assert (db.size(1).metres, db.store.refusals.parted()) == (0.12, {frozenset((1, 3))})
        assert len(db.store.refusals.exemplars(refusal.id)[0]["sift"]) == 5 * 128


def test_format_1_has_no_history_or_corrections_and_can_be_given_them(first, files):
    before = files()
    with foveate.Database(first) as db:
        assert db.history(1, camera="hall") == db.refusals() == db.merges(3) == []
        assert db.size(1) is db.last_seen_picture(1) is None
        with pytest.raises(foveate.InputError, match="before merges were recorded"):
            db.unmerge(2)
        assert files() == before
        db.forget(1, never_again=True)
        assert "mobilenetv3-1" in db.store.refusals.exemplars(1)[0]
