import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import foveate
from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste
from foveate.nodes.capture.sources.drawn_things import draw_cup
from foveate.nodes.features.embedding import VECTOR
from foveate.nodes.photos.teach import make_view
from foveate.nodes.search import backfill


def shown(sprite, x=320):
    photo = draw_room(0)
    paste(photo, sprite, x, 340)
    return photo


def embedded(db):
    with foveate.Database(db, mode="read") as database:
        views = [view for thing in database.objects() for view in database.views(thing.id).values()]
    return [VECTOR in view.embeddings for view in views]


@pytest.fixture
def db(tmp_path):
    with foveate.Database(tmp_path / "db") as database:
        for name, sprite in ("tea", draw_package(0)), ("cup", draw_cup()):
            view = make_view(shown(sprite), (220, 220, 420, 460), foveate.Settings())
            database.store.add_named(name, replace(view, embeddings={}))
    return tmp_path / "db"


def test_a_search_that_does_not_learn_uses_the_vectors_and_leaves_the_file(db):
    before = db.read_bytes()
    [result] = foveate.recognize(shown(draw_cup(), 200), db)
    assert [thing.name for thing in result.objects] == ["cup"]
    assert db.read_bytes() == before


def test_each_learning_run_stores_some_and_the_plainest_first(db, monkeypatch):
    monkeypatch.setattr(backfill, "AT_A_START", 1)
    for expected in [False, True], [True, True]:
        foveate.Recognizer(db).close()
        assert embedded(db) == expected


def test_format_1_changes_only_in_a_learning_run(tmp_path):
    old = Path(__file__).parents[1] / "database" / "formats" / "1.database"
    db = shutil.copyfile(old, tmp_path / "db")
    foveate.Recognizer(db, learn=False).close()
    assert db.read_bytes() == old.read_bytes()
    foveate.Recognizer(db).close()
    assert set(embedded(db)) == {True}
