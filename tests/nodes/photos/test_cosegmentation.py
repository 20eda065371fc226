import cv2
import numpy as np
import pytest

import foveate
from foveate.cli import build_app
from foveate.kernels.geometry.polygons import area
from foveate.nodes.capture.sources.drawn import draw_package, paste
from foveate.nodes.features.embedding import similarity

TEA = draw_package(0, (180, 240))


def snapshot(sprite, seed, angle=0):
    """The thing in the middle of a cluttered photo, and its box."""
    rng = np.random.default_rng(seed)
    photo = cv2.resize(rng.integers(0, 256, (30, 36, 3), np.uint8), (480, 400))
    return photo, paste(photo, sprite, 240 + rng.uniform(-20, 20), 200, angle)


def teach_together(db, photos):
    with foveate.Database(db) as database:
        database.teach("tea", photos)


def teach_from_a_folder(db, photos):
    (db.parent / "things" / "tea").mkdir(parents=True)
    for number, photo in enumerate(photos):
        cv2.imwrite(db.parent / "things" / "tea" / f"{number}.png", photo)
    build_app()(["teach", "--from", f"{db.parent}/things", "--db", str(db)], standalone_mode=False)


def agreed(db):
    with foveate.Database(db) as database:
        return [view.agreed for view in database.views("tea").values()]


@pytest.fixture
def db(tmp_path):
    return tmp_path / "objects.db"


@pytest.mark.parametrize("teach", [teach_together, teach_from_a_folder])
def test_cluttered_photos_outline_each_other_and_a_sibling_is_not_named(db, teach):
    teach(db, [snapshot(TEA, seed, 15 * seed)[0] for seed in range(3)])
    sibling = np.vstack([TEA[:110], np.full_like(TEA[110:], 255)])
    photo, box = snapshot(TEA, 7)
    own, other = foveate.recognize([photo, snapshot(sibling, 8)[0]], db)
    assert [thing.box for thing in own.objects] == [pytest.approx(box, abs=25)]
    assert other.objects == []


def test_many_photos_keep_their_order_and_one_of_another_side_is_cut_out_by_itself(db):
    sides = [TEA] * 6 + [draw_package(1, (180, 240))] + [TEA] * 5
    teach_together(db, [snapshot(side, seed, 5 * seed)[0] for seed, side in enumerate(sides)])
    with foveate.Database(db) as database:
        views = list(database.views("tea").values())
    alike = [similarity(views[0].embeddings, view.embeddings) for view in views]
    assert np.argmin(alike) == 6
    assert area(views[6].outline) == pytest.approx(180 * 240, rel=0.15)
    assert agreed(db) == [True] * 12


def test_a_background_that_two_photos_share_is_not_taken_for_the_object(db):
    teach_together(db, [snapshot(draw_package(seed), 0)[0] for seed in (1, 2)])
    assert agreed(db) == [False, False]


def test_an_export_keeps_the_kind_of_outline(db, tmp_path):
    teach_together(db, [snapshot(TEA, seed)[0] for seed in range(2)])
    with foveate.Database(db) as old, foveate.Database(tmp_path / "new.db") as new:
        old.export(tmp_path / "export")
        new.import_(tmp_path / "export")
    assert agreed(tmp_path / "new.db") == [True, True]
