import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import foveate
from foveate.nodes.capture.sources.drawn import draw_package

UNRULY = "[red]\x1b]0;x\x07<b>../ü\n\u202e"


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    path = tmp_path_factory.mktemp("taught") / "objects.db"
    with foveate.Database(path) as db:
        for name, seed in ("tea", 1), ("tea", 2), ("1", 3), (UNRULY, 4):
            db.teach(name, draw_package(seed))
    return path


@pytest.fixture
def db(taught, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copy(taught, tmp_path))


def objects(*args, db="objects.db", status=0):
    command = [sys.executable, "-m", "foveate", "objects", *args, "--db", db]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout) if "--json" in args else done.stdout + done.stderr


def summary(db="objects.db"):
    return [(row["id"], row["name"], row["views"]) for row in objects("list", "--json", db=db)]


def test_json_has_each_name_exactly(db):
    assert summary() == [(1, "tea", 2), (2, "1", 1), (3, UNRULY, 1)]


@pytest.mark.parametrize("args", [["list"], ["show", "3"], ["forget", "3"]])
def test_a_name_cannot_steer_the_terminal(db, args):
    assert r"[red]\x1b]0;x\x07<b>../ü\n\u202e" in objects(*args)


def test_a_name_that_the_terminal_cannot_show_is_escaped(db, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert r"../\xfc" in objects("list")


def test_show_finds_a_merged_id_and_lists_every_view(db):
    objects("merge", "2", "tea")
    shown = objects("show", "2", "--json")
    assert (shown["id"], shown["name"], shown["aliases"]) == (1, "tea", [2])
    assert [view["id"] for view in shown["view_details"]] == [1, 2, 3]


def test_a_merge_says_which_name_goes_and_show_remembers_it(db, caplog):
    assert 'The name "1" goes, and "tea" stays.' in objects("merge", "2", "tea")
    assert 'Merged into it: 2 ("1")' in objects("show", "tea")
    with foveate.Database(db) as database:
        database.merge("tea", 3)
    assert 'The name "tea" goes' in caplog.text


def test_an_id_that_was_merged_away_erases_nothing(db):
    objects("merge", "2", "1")
    assert 'merged into object 1 ("tea")' in objects("forget", "3", "2", status=2)
    with foveate.Database(db) as database, pytest.raises(foveate.InputError, match="merged"):
        database.forget(2)
    assert summary() == [(1, "tea", 3), (3, UNRULY, 1)]


def test_a_photo_under_a_second_name_is_refused_and_the_rest_are_taught(db):
    Path("photos").mkdir()
    for name, seed in ("Tea", 1), ("jam", 8):
        cv2.imwrite(f"photos/{name}.png", draw_package(seed))
    command = [sys.executable, "-m", "foveate", "teach", "--from", "photos", "--db", db]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "already, as 'tea'" in done.stderr) == (2, True)
    assert summary()[3:] == [(4, "jam", 1)]


def test_objects_are_renamed_and_forgotten_by_id_or_name(db):
    objects("rename", "1", "green tea")  # the id wins over the name "1"
    objects("rename", "3", "--remove")
    assert summary() == [(1, "green tea", 2), (2, "1", 1), (3, None, 1)]
    objects("forget", "green tea", "1", "3")
    assert summary() == [(2, "1", 1)]


def test_an_export_is_imported_into_a_new_database(db):
    assert objects("export", "things.foveate", "--json") == {"objects": 3}
    assert objects("import", "things.foveate", "--json", db="new.db")["added"] == 3
    assert objects("list", "--json", db="new.db") == objects("list", "--json")


@pytest.mark.parametrize(
    ("args", "target", "cause"),
    [
        (["list"], "new.db", "no database"),
        (["show", "jam"], "objects.db", "no object 'jam'"),
        (["rename", "2", "tea"], "objects.db", "already called"),
        (["rename", "2"], "objects.db", "NAME or --remove"),
        (["merge", "1", "tea"], "objects.db", "same object"),
        (["forget", "tea", "99"], "objects.db", "no object '99'"),
        (["export", "objects.db"], "objects.db", "cannot be an output"),
        (["export", "nowhere/out"], "objects.db", "cannot be written"),
        (["sheet", "notes.txt"], "objects.db", ".png or .jpg"),
        (["import", "notes.txt"], "new.db", "not a foveate database"),
        (["import", "objects.db"], "objects.db", "the database itself"),
    ],
)
def test_bad_input_gets_one_sentence_and_changes_nothing(db, args, target, cause):
    Path("notes.txt").write_text("milk\n")
    before = {file: file.read_bytes() for file in db.parent.iterdir()}
    (sentence,) = objects(*args, db=target, status=2).splitlines()
    assert cause in sentence
    assert {file: file.read_bytes() for file in db.parent.iterdir()} == before


def test_the_contact_sheet_shows_each_object_and_is_private(db):
    objects("sheet", "all.png")
    cells = np.hsplit(cv2.imread("all.png"), 3)
    assert Path("all.png").stat().st_mode & 0o777 == 0o600
    for place, seed in (1, 3), (2, 4):
        piece = cv2.resize(draw_package(seed)[..., :3], None, fx=0.95, fy=0.95)[30:-30, 30:-30]
        fits = [cv2.matchTemplate(cell, piece, cv2.TM_CCOEFF_NORMED).max() for cell in cells]
        assert np.argmax(fits) == place
    with foveate.Database(db) as database:
        assert database.sheet("tea").shape[1] == 2 * cells[0].shape[1]


def test_listing_loads_no_heavy_library(db):
    command = [sys.executable, "-X", "importtime", "-m", "foveate", "objects", "list", "--db", db]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "sqlite3" in imports
    assert not re.search(r"\b(numpy|numba|cv2|zmq|aiohttp)\b", imports)


def test_teaching_takes_grey_arrays_and_refuses_other_things(db):
    with foveate.Database(db) as database:
        assert database.teach("7", draw_package(7)[..., 1]) == 4
        for image in None, np.zeros((99, 99, 3)), np.zeros((99, 99, 3), np.uint8), "absent.jpg":
            with pytest.raises(foveate.InputError):
                database.teach("nothing", image)
        assert len(database) == 4


def test_teaching_a_photo_again_adds_nothing(db):
    with foveate.Database(db) as database:
        for seed in 2, 1, 5, 5:
            database.teach("tea", draw_package(seed))
        assert database.get("tea").views == 3


def test_the_empty_file_of_an_interrupted_first_run_is_no_database_yet(db):
    db.write_bytes(b"")
    assert "There is no database at" in objects("list", status=2)
