import os
import sqlite3
from contextlib import closing

import pytest

from foveate import InputError
from foveate.nodes.database import integrity, schema
from foveate.nodes.database.reader import check
from foveate.nodes.database.store import Store


def sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def garble(path, blob):
    content = bytearray(path.read_bytes())
    content[content.index(blob[-40:])] ^= 1
    path.write_bytes(content)


def first_view(path):
    with Store(path) as store:
        return store.packed(1)


def a_vector(path):
    with Store(path) as store:
        return store.packed(2).embeddings["net"]


def wipe_page(path, number):
    with path.open("r+b") as file:
        file.seek(number * schema.PAGE_BYTES)
        file.write(bytes(schema.PAGE_BYTES))


def foreign_database(path):
    path.unlink()
    sql(path, "PRAGMA journal_mode = WAL; CREATE TABLE notes (text)")


HARMS = {
    "text": (lambda path: path.write_text("milk, eggs\n" * 50), "not a foveate database"),
    "foreign": (foreign_database, "not a foveate database"),
    "newer": (lambda path: sql(path, "PRAGMA user_version = 99"), "newer foveate"),
    "cut": (lambda path: os.truncate(path, path.stat().st_size // 2), "damaged"),
    "wiped page": (lambda path: wipe_page(path, 1), "damaged"),
    "dropped table": (lambda path: sql(path, "DROP TABLE aliases"), "damaged"),
    "orphans": (lambda path: sql(path, "DELETE FROM objects WHERE id = 2"), "damaged"),
    "lost picture": (lambda path: sql(path, "DELETE FROM pictures WHERE view = 2"), "damaged"),
    "bit in a picture": (lambda path: garble(path, first_view(path).jpeg), "damaged"),
    "bit in a vector": (lambda path: garble(path, a_vector(path)), "damaged"),
    "wrong format": (lambda path: sql(path, "PRAGMA user_version = 1"), "damaged"),
    "bit in a keypoint": (lambda path: garble(path, first_view(path).description[2]), "damaged"),
}


@pytest.mark.parametrize("harm", HARMS)
def test_a_bad_file_is_refused_in_every_mode_and_left_untouched(filled, files, harm):
    do_harm, cause = HARMS[harm]
    do_harm(filled)
    before = files()
    for mode in "read", "write", "create":
        with pytest.raises(InputError, match=cause):
            Store(filled, mode=mode)
    with pytest.raises(InputError, match=cause):
        check(filled, may_create=True)
    assert files() == before


def test_the_loss_of_any_one_page_is_noticed(filled):
    whole = filled.read_bytes()
    for number in range(len(whole) // schema.PAGE_BYTES):
        filled.write_bytes(whole)
        wipe_page(filled, number)
        with pytest.raises(InputError):
            Store(filled)


def test_a_large_file_is_checked_as_it_is_read_and_before_learning(filled, files, monkeypatch):
    garble(filled, first_view(filled).jpeg)
    monkeypatch.setattr(integrity, "SMALL_BYTES", 0)
    before = files()
    with Store(filled, mode="write") as store:
        assert len(store.objects()) == 3
        for use in lambda: store.view(1), store.claim_learning:
            with pytest.raises(InputError, match="damaged"):
                use()
    assert files() == before


def test_only_create_makes_a_missing_database(path, files):
    for mode in "read", "write":
        with pytest.raises(InputError, match="no database"):
            Store(path, mode=mode)
    check(path.parent / "deeper" / "new.db", may_create=True)
    assert files() == {}


def test_a_folder_and_a_path_through_a_file_are_refused(filled):
    with pytest.raises(InputError, match="not a foveate database"):
        Store(filled.parent, mode="create")
    with pytest.raises(InputError, match="not a folder"):
        Store(filled / "inner.db", mode="create")


@pytest.mark.parametrize("name", ["a b?mode=ro#%41.db", "объекты.db", ":memory:"])
def test_any_file_name_means_that_file(path, files, view, name):
    with Store(path.with_name(name), mode="create") as store:
        store.add_object([view()])
    assert list(files()) == [name]


@pytest.mark.parametrize("exists_empty", [False, True])
def test_the_file_and_its_side_files_are_private(path, view, exists_empty):
    if exists_empty:
        path.touch(mode=0o644)
    with Store(path, mode="create") as store:
        store.claim_learning()
        with store.transaction():
            store.add_object([view()])
            modes = [file.stat().st_mode & 0o777 for file in path.parent.iterdir()]
    assert modes == [0o600] * 3
    assert list(path.parent.iterdir()) == [path]


def test_reading_leaves_the_file_and_its_folder_as_they_are(filled, files):
    before = files(), filled.stat().st_mtime_ns, filled.parent.stat().st_mtime_ns
    with Store(filled) as store:
        assert len(list(store.scan())) == 4
        store.mark_seen([1], again=True)
        with pytest.raises(InputError, match="reading only"):
            store.forget(1)
    assert (files(), filled.stat().st_mtime_ns, filled.parent.stat().st_mtime_ns) == before
