import sqlite3
from contextlib import closing
from dataclasses import astuple, replace

import numpy as np
import pytest

from foveate import InputError
from foveate.nodes.database import transfer
from foveate.nodes.database.errors import NoRoom
from foveate.nodes.database.store import Store
from foveate.nodes.settings.database import DatabaseSettings


def contents(store):
    views = {
        thing.id: [astuple(store.packed(view_id)) for view_id in store.views_of(thing.id)]
        for thing in store.objects()
    }
    return store.objects(), views, store.aliases(), store.merges(), store.last_id()


def take(target, path):
    with transfer.open_import(path) as source:
        return transfer.import_into(target, source)


@pytest.fixture
def exported(filled, tmp_path):
    with Store(filled) as store:
        assert transfer.export(store, tmp_path / "things.foveate") == 3
    return tmp_path / "things.foveate"


@pytest.fixture
def other(tmp_path):
    with Store(tmp_path / "other.db", mode="create") as store:
        yield store


@pytest.mark.parametrize("batch_bytes", [1, transfer.BATCH_BYTES])
def test_an_export_restores_ids_aliases_times_and_bytes(
    filled, other, view, tmp_path, monkeypatch, batch_bytes
):
    monkeypatch.setattr(transfer, "BATCH_BYTES", batch_bytes)
    with Store(filled, mode="write") as store:
        store.merge(2, 3)
        store.add_object([view(4)])
        store.forget(store.add_object([view()])[0])
        store.mark_seen([3], again=True)
        transfer.export(store, tmp_path / "out")
        take(other, tmp_path / "out")
        assert contents(other) == contents(store)
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o600


def test_importing_loses_nothing_on_either_side(exported, other, view):
    other.add_object([view(10)], "jam")
    other.add_object([view(11)], "tea")
    other.forget(other.add_object([view(12)])[0])
    report = take(other, exported)
    assert report == transfer.Imported({1: 2, 2: 4, 3: 5}, added=2, joined=1, views=4)
    summary = [(thing.id, thing.name, thing.views) for thing in other.objects()]
    assert summary == [(1, "jam", 1), (2, "tea", 2), (4, None, 2), (5, None, 1)]


def test_a_second_import_adds_nothing(exported, other):
    take(other, exported)
    before = contents(other)
    assert take(other, exported).views == 0
    assert contents(other) == before


def test_a_view_is_known_again_whatever_vectors_it_has(exported, other, view):
    other.add_object([view(2), view(3, embedded=["other"])])
    assert take(other, exported).views == 2


def test_only_a_restore_takes_over_where_views_came_from(filled, other, view):
    with Store(filled, mode="write") as store:
        store.merge(1, 2)
    other.add_object([view(9)])
    take(other, filled)
    assert other.merges() == {}
    assert {other.origin(view_id) for view_id in other.view_owners()} == {None}


def test_an_object_known_by_a_view_gains_the_name_and_the_other_views(exported, other, view):
    other.add_object([view(1, taught=True)])
    other.add_object([view(3)], "jam")
    take(other, exported)
    assert [(thing.name, thing.views) for thing in other.objects()][:2] == [("tea", 1), ("jam", 2)]


def test_one_view_under_two_names_stays_two_objects_and_is_reported(exported, other, view):
    other.add_object([view(1, taught=True)], "chai")
    assert take(other, exported).twins == [(2, 1)]
    assert list(other.names().values())[:2] == ["chai", "tea"]


def test_an_import_beyond_the_limit_changes_nothing(exported, tmp_path):
    with Store(tmp_path / "small.db", DatabaseSettings(max_megabytes=0.1), mode="create") as small:
        with pytest.raises(NoRoom):
            take(small, exported)
        assert small.last_id() == 0


def test_a_cut_off_export_is_refused(exported):
    whole = exported.read_bytes()
    for length in 0, 50, len(whole) // 2, len(whole) - 9000:
        exported.write_bytes(whole[:length])
        with pytest.raises(InputError):
            transfer.open_import(exported)


def test_an_export_with_impossible_contents_is_refused(store, exported, view):
    with closing(sqlite3.connect(exported)) as connection, connection:
        connection.execute("UPDATE objects SET name = '' WHERE id = 3")
    with pytest.raises(InputError, match="name"):
        transfer.open_import(exported)
    store.add_object([replace(view(), features=np.full(42, np.nan))])
    with pytest.raises(InputError, match="not finite"):
        transfer.open_import(store.path)


def test_an_export_replaces_only_an_earlier_export(exported, filled, other, files):
    before = files()
    with pytest.raises(InputError, match="not an earlier export"):
        transfer.export(other, filled)
    assert files() == before
    assert transfer.export(other, exported) == 0


def test_an_export_can_be_read_but_never_learned_into(exported):
    with Store(exported) as store:
        assert store.resolve("tea") == 1
    with pytest.raises(InputError, match="is an export"):
        Store(exported, mode="create")
