import pytest

import foveate
from foveate import InputError
from foveate.nodes.database.store import Store


@pytest.fixture
def db(filled):
    """ "tea" (1) has the view 1; object 2 has 2 and 3; object 3 has 4."""
    with foveate.Database(filled) as opened:
        yield opened


def contents(db):
    return {thing.id: (thing.name, list(db.views(thing.id))) for thing in db.objects()}


def pairs(db):
    return sorted(map(sorted, db.store.refusals.parted()))


def test_a_forgotten_view_leaves_no_picture_in_the_file(db, filled):
    jpeg = db.store.packed(3).jpeg[-200:]
    assert jpeg in filled.read_bytes()
    assert [thing.views for thing in db.forget_views(3, 3)] == [1]
    assert jpeg not in filled.read_bytes()


@pytest.mark.parametrize("views", [(), (4,), (2, 3), (2, 99), (2, 10**30), ("2",)])
def test_unknown_views_and_an_objects_last_are_refused(db, files, views):
    before = files()
    for edit in db.forget_views, db.split:
        with pytest.raises(InputError):
            edit(*views)
    assert files() == before


def test_split_views_make_a_new_object_that_is_parted_from_the_old(db):
    with pytest.raises(InputError, match="already called"):
        db.split(3, name="tea")
    assert db.split(3, name="jam").id == 4
    assert (contents(db)[2], contents(db)[4]) == ((None, [2]), ("jam", [3]))
    assert pairs(db) == [[2, 4]]


@pytest.mark.parametrize("order", [(1, 2), (2, 1)])
def test_a_chain_of_merges_is_undone_in_any_order(db, order):
    db.set_size(1, 0.2)
    before = contents(db)
    db.merge(1, 2)
    db.merge(2, 3)
    assert (db.get("tea").id, db.size(3).metres) == (3, 0.2)
    for object_id in order:
        db.unmerge(object_id)
    assert contents(db) == before
    assert [db.size(id_) is not None for id_ in before] == [True, False, False]


def test_a_name_that_was_taken_meanwhile_is_not_given_back(db):
    db.rename(2, "jam")
    db.merge(1, 2, report=str)
    db.rename(3, "tea")
    told = []
    assert db.unmerge(1, report=told.append).name is None
    assert "tea" in told[0]


def test_what_cannot_be_unmerged_is_refused(db):
    db.merge(3, 2)
    db.forget_views(4)
    for object_id, cause in (1, "not been merged"), (3, "no view"), (99, "no object"):
        with pytest.raises(InputError, match=cause):
            db.unmerge(object_id)


def test_a_parting_follows_merges_until_the_user_overrules_it(db):
    db.part(2, 3)
    db.merge(2, 1)
    assert pairs(db) == [[1, 3]]
    db.merge(3, 1)
    assert pairs(db) == []


def test_never_again_keeps_no_picture_and_can_be_listed_and_cleared(db, filled):
    packed = db.store.packed(1)
    db.forget("tea", 3, never_again=True)
    assert packed.jpeg[-200:] not in filled.read_bytes()
    assert packed.description.keypoints[:200] not in filled.read_bytes()
    assert [(r.id, r.object, r.name) for r in db.refusals()] == [(1, 1, "tea"), (2, 3, None)]
    with pytest.raises(InputError, match="no refusal 7"):
        db.clear_refusals(1, 7)
    db.clear_refusals(1)
    assert [refusal.id for refusal in db.clear_refusals()] == [2]
    assert db.refusals() == []


def test_a_measured_size_never_replaces_a_given_one(db, filled):
    with Store(filled, mode="write") as run:
        run.claim_learning()
        for object_id in 1, 2:
            run.sizes.measure(object_id, 0.5)
        db.set_size(1, 0.2)
    assert [(db.size(i).metres, db.size(i).measured) for i in (1, 2)] == [(0.2, False), (0.5, True)]
    db.merge(1, 2)
    assert db.size(2).metres == 0.2
    db.set_size(2, None)
    assert db.size(2) is None


@pytest.mark.parametrize("metres", [0, -1, float("nan"), float("inf"), "1"])
def test_a_size_must_be_a_length(db, metres):
    with pytest.raises(InputError, match="metres"):
        db.set_size(1, metres)


def test_corrections_are_exported_and_imported_once(db, tmp_path):
    db.set_size(1, 0.2)
    db.part(1, 2)
    db.forget(3, never_again=True)
    db.export(tmp_path / "out")
    with foveate.Database(tmp_path / "new.db") as new:
        for _ in range(2):
            new.import_(tmp_path / "out")
        assert (new.size(1), pairs(new), new.refusals()) == (db.size(1), [[1, 2]], db.refusals())


def test_an_older_export_does_not_put_back_a_view_that_was_split_off(db, tmp_path):
    db.export(tmp_path / "out")
    db.split(3)
    assert db.import_(tmp_path / "out").views == 0
