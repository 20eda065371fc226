import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foveate import InputError
from foveate.nodes.database.errors import Missing, NoRoom, SamePicture
from foveate.nodes.database.store import Store
from foveate.nodes.settings.database import DatabaseSettings


def test_a_view_comes_back_after_reopening(filled, view):
    given = view(1, taught=True)
    with Store(filled) as store:
        stored = store.view(1)
        view_id, owner, outline, keypoints, features, taught, *_ = next(store.scan())
    assert (view_id, owner, taught, stored.taught) == (1, 1, True, True)
    for points in keypoints, stored.keypoints:
        assert np.array_equal(points.table, given.keypoints.table)
        assert np.array_equal(points.descriptors, given.keypoints.descriptors)
        assert points.table.flags.writeable
        assert points.descriptors.flags.writeable
    assert np.array_equal(outline, given.outline)
    assert np.array_equal(features, given.features)
    assert np.abs(stored.image.astype(int) - given.image).mean() < 2


def test_a_view_without_keypoints_is_stored(store, view):
    _, (view_id,) = store.add_object([view(keypoints=0)])
    assert store.view(view_id).keypoints.descriptors.shape == (0, 128)


def test_ids_are_not_reused_after_forgetting_and_reopening(filled, view):
    with Store(filled, mode="write") as store:
        store.forget(3)
    with Store(filled, mode="write") as store:
        assert store.add_object([view()]) == (4, [5])


def test_merging_keeps_every_view_the_name_and_the_old_ids(filled, view):
    with Store(filled, mode="write") as store:
        store.merge(1, 2)
        store.merge(2, 3)
        store.add_view(1, view(9))
        (thing,) = store.objects()
        assert (thing.id, thing.name, thing.views) == (3, "tea", 5)
        assert store.aliases() == {1: 3, 2: 3}


def test_a_merge_keeps_what_it_takes_to_undo_it(filled):
    with Store(filled, mode="write") as store:
        store.rename(2, "jam")
        store.merge(1, 2)
        store.merge(2, 3)
        assert [merge[:3] for merge in store.merges().values()] == [(1, 2, "tea"), (2, 3, "jam")]
        assert [store.origin(view_id) for view_id in store.views_of(3)] == [1, 2, 2, None]
        store.forget(3)
    assert b"tea" not in filled.read_bytes()


def test_where_digits_fit_an_id_and_a_name_the_id_wins(filled):
    with Store(filled, mode="write") as store:
        store.rename(1, "2")
        store.rename(2, "77")
        store.rename(3, "002")
        assert [store.resolve(text) for text in ("2", "77", "002")] == [2, 2, 3]
        assert store.named("2") == 1
        for unknown in 77, "9" * 40, "²":
            with pytest.raises(Missing):
                store.resolve(unknown)


@pytest.mark.parametrize("name", ["", "  ", "x" * 256, "a\0b", "\udce9", "tea", " tea "])
def test_a_bad_or_taken_name_changes_nothing(filled, files, name):
    before = files()
    with Store(filled, mode="write") as store, pytest.raises(InputError):
        store.rename(2, name)
    assert files() == before


def test_a_name_from_a_mac_folder_is_the_name_as_typed(store, view):
    store.add_object([view()], "cafe\u0301")
    assert store.resolve("caf\u00e9") == 1


def test_the_same_picture_under_a_second_name_is_refused(filled, files, view):
    with Store(filled, mode="write") as store:
        store.rename(2, "jam")
        before = files()
        for name in "Tea", "jam":
            with pytest.raises(SamePicture, match=r"as 'tea' \(object 1\).*rename.*merge"):
                store.add_named(name, view(1, taught=True, embedded=["net"]))
        assert files() == before
        assert store.add_named("Tea", view(7, taught=True)) == 4


def test_a_failed_batch_leaves_nothing(store, view):
    def batch():
        with store.transaction():
            store.add_object([view()], "tea")
            store.add_object([view()], "tea")

    with pytest.raises(InputError):
        batch()
    assert store.objects() == []


def test_a_forgotten_picture_is_wiped_from_the_file(filled):
    with Store(filled, mode="write") as store:
        piece = store.packed(1).jpeg[-80:-40]
        assert piece in filled.read_bytes()
        store.forget(1)
    assert piece not in filled.read_bytes()


def test_sightings_are_saved_on_closing_and_follow_a_merge(filled):
    with Store(filled, mode="write") as store:
        store.mark_seen([1], again=False)
        store.mark_seen([2], again=True)
        store.mark_seen([2], again=False)
        store.merge(2, 3)
    with Store(filled) as store:
        tea, merged = store.objects()
    assert tea.last_seen >= tea.learned_at
    assert (tea.seen_again, merged.seen_again) == (False, True)


def fill(store, view):
    for seed in range(100):
        try:
            store.add_object([view(seed)])
        except NoRoom:
            return
    pytest.fail("the limit was never reached")


def test_at_the_limit_only_the_unnamed_and_never_seen_again_make_room(path, view):
    with Store(path, DatabaseSettings(max_megabytes=0.5), mode="create") as store:
        store.add_object([view(taught=True)])
        fill(store, view)
        store.rename(2, "tea")
        store.mark_seen([3], again=False)
        store.mark_seen([4], again=True)
        forgotten = []
        for seed in range(40):
            forgotten += store.make_room(keep=[5])
            store.add_object([view(seed)])
        assert forgotten[:3] == [3, 6, 7]
        assert {1, 2, 4, 5} <= set(store.names())
        assert not set(forgotten) & set(store.names())
    assert path.stat().st_size <= 500_000


def test_with_nothing_to_spare_learning_stops_and_naming_still_works(path, view, files):
    with Store(path, DatabaseSettings(max_megabytes=0.3), mode="create") as store:
        fill(store, view)
        store.mark_seen(store.names(), again=True)
        before = files()
        for attempt in store.make_room, lambda: store.add_view(1, view()):
            with pytest.raises(NoRoom, match=r"limit of 0\.3 MB"):
                attempt()
        assert files() == before
        store.rename(1, "tea")


def test_room_is_made_for_a_view_larger_than_any_before(path, view):
    with Store(path, DatabaseSettings(max_megabytes=0.5), mode="create") as store:
        fill(store, view)
        with pytest.raises(NoRoom):
            store.add_object([view(keypoints=1000)])
        assert len(store.make_room()) > 3
        store.add_object([view(keypoints=1000)])


def test_nothing_is_forgotten_below_the_limit(filled):
    with Store(filled, mode="write") as store:
        assert store.make_room() == []


@given(st.lists(st.tuples(st.sampled_from("aamf"), st.integers(1, 5), st.integers(1, 5))))
def test_any_edits_leave_what_a_plain_model_predicts(view, edits):
    heirs, views, made = {}, {}, 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "objects.db")
        with Store(path, mode="create") as store, store.transaction():
            for edit, one, other in edits:
                if edit == "a":
                    made += 1
                    store.add_object([view(keypoints=1)])
                    heirs[made], views[made] = made, made
                elif heirs.get(one, one) != one and edit == "f":
                    with pytest.raises(InputError, match=f"merged into object {heirs[one]}"):
                        store.forget(one)
                elif one in heirs and edit == "f":
                    store.forget(one)
                    views = {v: o for v, o in views.items() if o != heirs[one]}
                    heirs = {i: o for i, o in heirs.items() if o != heirs[one]}
                elif one in heirs and other in heirs:
                    store.merge(one, other)
                    moved = {heirs[one]: heirs[other]}
                    views = {v: moved.get(o, o) for v, o in views.items()}
                    heirs = {i: moved.get(o, o) for i, o in heirs.items()}
        with Store(path) as store:
            assert store.view_owners() == views
            assert store.aliases() == {i: o for i, o in heirs.items() if i != o}
