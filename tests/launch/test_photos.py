import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

import foveate
from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste


def run(*arguments):
    command = [sys.executable, "-c", "from foveate.cli import main; main()", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def package(seed, height=320):
    return draw_package(seed, (height * 3 // 4, height))


def scene(*seeds, size=(640, 480), height=200):
    photo = draw_room(1, size)
    for place, seed in enumerate(seeds, 1):
        paste(photo, package(seed, height), size[0] * place / (len(seeds) + 1), size[1] / 2, 10)
    return photo


def saved(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imencode(path.suffix, image)[1].tofile(path)
    return path


def names(result):
    return sorted(thing.name for thing in result.objects)


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    """Three packages, each from one large photo on white."""
    path = tmp_path_factory.mktemp("taught") / "objects.db"
    with foveate.Database(path) as database:
        for seed, name in enumerate(["tea", "rice", "[red]jam\x1b[0m"]):
            photo = np.full((1280, 960, 3), 255, np.uint8)
            paste(photo, package(seed, 1100), 480, 640)
            database.teach(name, photo)
    return path


def test_two_taught_sides_of_one_box_are_one_copy_and_two_fronts_are_two(tmp_path):
    front, side = package(0, 200), package(1, 200)
    with foveate.Database(tmp_path / "box.db") as database:
        database.teach("box", [front, side, package(0, 260)])
    photos = [draw_room(1), draw_room(1)]
    for photo, right in zip(photos, (side, front), strict=True):
        paste(photo, np.hstack([front, right]), 320, 240)
    corner, pair = foveate.recognize(photos, tmp_path / "box.db")
    assert [thing.box for thing in corner.objects] == [pytest.approx((170, 140, 470, 340), abs=5)]
    assert names(pair) == ["box", "box"]


def test_every_copy_on_a_shelf_is_found(db):
    photo, boxes = draw_room(0, (1600, 1200)), {}
    for place, seed in enumerate([0] * 7 + [1, 9] + [0, 0, 1, 1, 1, 8, 0, 0, 0]):
        x, y = 190 + 152 * (place % 9), 400 + 230 * (place // 9)
        boxes[paste(photo, package(seed, 200), x, y)] = {0: "tea", 1: "rice"}.get(seed)
    [result] = foveate.recognize(photo, db)
    assert names(result) == ["rice"] * 4 + ["tea"] * 12
    assert len({thing.track for thing in result.objects}) == 16
    for thing in result.objects:
        box = min(boxes, key=lambda box: np.abs(np.subtract(box, thing.box)).max())
        assert boxes.pop(box) == thing.name
        assert np.abs(np.subtract(box, thing.box)).max() < 8


@pytest.mark.parametrize(
    ("size", "height"),
    [((320, 240), 80), ((800, 600), 80), ((4000, 3000), 170), ((4000, 3000), 2600)],
)
def test_an_object_is_found_at_a_very_different_size(db, size, height):
    [result] = foveate.recognize(scene(0, size=size, height=height), db)
    assert (names(result), result.size) == (["tea"], size)
    x0, y0, x1, y1 = result.objects[0].box
    assert ((x0 + x1) / size[0], (y0 + y1) / size[1]) == pytest.approx((1, 1), abs=0.02)


def test_a_small_view_is_found_from_close_up(tmp_path):
    with foveate.Database(tmp_path / "small.db") as database:
        database.teach("tea", package(0, 160))
    [result] = foveate.recognize(scene(0, size=(2000, 1500), height=1300), tmp_path / "small.db")
    assert names(result) == ["tea"]


def test_fixations_tell_known_from_unknown(db):
    [result] = foveate.recognize(scene(0, 9), db)
    for x, outcome in (213, "recognized"), (427, "unknown"):
        on_it = [f for f in result.fixations if abs(f.x - x) < 62 and abs(f.y - 240) < 88]
        assert {fixation.outcome for fixation in on_it} == {outcome}


def test_colour_is_not_compared_where_one_side_has_none(db, tmp_path):
    [result] = foveate.recognize(cv2.cvtColor(scene(0), cv2.COLOR_BGR2GRAY), db)
    assert names(result) == ["tea"]
    with foveate.Database(tmp_path / "grey.db") as database:
        database.teach("tea", cv2.cvtColor(package(0), cv2.COLOR_BGRA2GRAY))
    [result] = foveate.recognize(scene(0), tmp_path / "grey.db")
    assert names(result) == ["tea"]


def test_find_draws_the_first_fixation_to_its_object(db):
    for name, x in ("tea", 213), ("rice", 427):
        [result] = foveate.recognize(scene(0, 1), db, find=name)
        assert abs(result.fixations[0].x - x) < 95


def test_blank_tiny_grey_and_odd_photos_are_normal(db):
    shapes = [(480, 640, 3), (1, 1), (3, 5000, 3), (33, 17, 4)]
    results = list(foveate.recognize([np.zeros(shape, np.uint8) for shape in shapes], db))
    assert [(r.frame, r.size, r.objects) for r in results] == [
        (number, shape[1::-1], []) for number, shape in enumerate(shapes)
    ]


@pytest.mark.parametrize("model", ["itti", "safe"])
def test_results_keep_their_order_and_repeat_exactly(db, model):
    photos = [scene(0, size=(1600, 1200)), scene(1), scene(), scene(0, 1)] * 2
    results = list(foveate.recognize(photos, db, model=model, find="tea"))
    assert list(map(names, results)) == [["tea"], ["rice"], [], ["rice", "tea"]] * 2
    assert [(r.objects, r.fixations) for r in results[:4]] == [
        (r.objects, r.fixations) for r in results[4:]
    ]


def test_an_ignored_box_is_not_searched(db):
    settings = {"camera": {"ignore": [[0, 0, 320, 480]]}}
    [result] = foveate.recognize(scene(0, 1), db, settings=settings)
    assert names(result) == ["rice"]


def test_learning_stores_a_region_once(tmp_path):
    first, second = foveate.recognize([scene(4, 5)] * 2, tmp_path / "new.db", learn=True)
    learned = {event.id for event in first.events if event.type == "learned"}
    assert learned
    assert "learned" in {fixation.outcome for fixation in first.fixations}
    assert {thing.id for thing in first.objects} == {t.id for t in second.objects} == learned
    assert not second.events


def test_python_gets_the_good_photos_and_then_the_bad_ones_name(db, tmp_path):
    results = foveate.recognize([tmp_path / "gone.jpg", scene(0)], db)
    assert names(next(results)) == ["tea"]
    with pytest.raises(foveate.InputError, match=r"gone\.jpg"):
        next(results)


def test_one_bad_photo_is_named_and_the_rest_are_searched(db, tmp_path):
    sideways, exif = tmp_path / "sideways.JPG", Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(scene(1))[..., ::-1]).save(sideways, exif=exif, quality=90)
    (tmp_path / "bad.jpg").write_text("not a picture")
    photos = [saved(tmp_path / "thé.png", scene(0)), tmp_path / "bad.jpg", sideways]
    before = db.read_bytes()
    done = run("recognize", *photos, "--db", db, "--jsonl", "-")
    assert (done.returncode, db.read_bytes() == before) == (2, True)
    assert "bad.jpg" in done.stderr
    assert [
        (r["frame"], r["source"], r["size"], r["objects"][0]["name"])
        for r in map(json.loads, done.stdout.splitlines())
    ] == [(0, str(photos[0]), [640, 480], "tea"), (2, str(sideways), [640, 480], "rice")]


def test_the_table_shows_names_as_text(db, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "250")
    saved(tmp_path / "1.jpg", scene(2))
    saved(tmp_path / "2.jpg", scene())
    done = run("recognize", tmp_path, "--db", db)
    assert done.returncode == 0
    assert "[red]jam\\x1b[0m" in done.stdout
    assert "(nothing known)" in done.stdout


def test_teaching_a_folder_and_then_a_name_again(tmp_path):
    folder, db = tmp_path / "things", tmp_path / "new.db"
    saved(folder / "thé vert.PNG", package(0))
    saved(folder / "7" / "front.jpg", package(1))
    saved(folder / "7" / "blank.jpg", np.zeros((99, 99), np.uint8))
    saved(folder / ".hidden" / "1.jpg", package(3))
    (folder / "7" / ".DS_Store").write_text("stray")
    done = run("teach", "--from", folder, "--db", db)
    assert done.returncode == 2
    assert "blank.jpg: The picture is blank" in done.stderr
    back = saved(tmp_path / "back.jpg", scene(2, 3))
    assert run("teach", "7", back, "--box", 130, 135, 297, 345, "--db", db).returncode == 0
    with foveate.Database(db) as database:
        assert [(o.name, o.views) for o in database.objects()] == [("thé vert", 1), ("7", 2)]
    results = foveate.recognize([scene(0, 1), scene(2), scene(3)], db)
    assert list(map(names, results)) == [["7", "thé vert"], ["7"], []]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("teach tea", "NAME and its photos"),
        ("teach tea photo.jpg --from .", "either"),
        ("teach --from nowhere", "nowhere"),
        ("teach tea gone.jpg", "gone.jpg"),
        ("teach tea photo.jpg --box 9 9 1 1", "box"),
        ("teach tea photo.jpg --db photo.jpg", "not a foveate database"),
        ("recognize photo.jpg", "new.db"),
        ("recognize gone.jpg --learn", "gone.jpg"),
        ("recognize photo.jpg --db {db} --find coffee", "coffee"),
        ("recognize photo.jpg --db {db} --jsonl photo.jpg", "input"),
    ],
)
def test_bad_input_gets_a_sentence_and_changes_nothing(db, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    before = saved(tmp_path / "photo.jpg", scene(0)).read_bytes()
    command, *rest = [word.format(db=db) for word in arguments.split()]
    done = run(command, "--db", "new.db", *rest)
    assert done.returncode == 2
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


@pytest.fixture(scope="module")
def recoloured():
    photo = draw_room(1)
    paste(photo, np.ascontiguousarray(package(0, 200)[..., [2, 0, 1, 3]]), 320, 240, 10)
    return photo


def test_why_names_the_best_candidate_and_what_spoke_against_it(db, recoloured):
    photos = [scene(0), recoloured, np.full((480, 640, 3), 128, np.uint8)]
    found, other, blank = foveate.recognize(photos, db, why="tea")
    assert (names(found), found.missed) == (["tea"], None)
    assert other.missed.reason.endswith("keypoints match, but the colours differ")
    assert other.missed.box == pytest.approx(found.objects[0].box, abs=4)
    assert (blank.missed.reason, blank.missed.box) == ("nothing in the photo resembles it", None)
    with pytest.raises(foveate.InputError, match="coffee"):
        list(foveate.recognize(photos, db, why="coffee"))


def test_recognize_draws_its_results_and_prints_why(db, recoloured, tmp_path):
    photos = saved(tmp_path / "a.png", scene(0)), saved(tmp_path / "b.png", recoloured)
    done = run("recognize", *photos, "--db", db, "--why", "tea", "--out", tmp_path / "drawn")
    assert done.stdout.count("no tea at") == 1
    assert done.stdout.endswith("the colours differ.\n")
    for photo, result in zip(photos, foveate.recognize(photos, db, why="tea"), strict=True):
        plain, drawn = cv2.imread(photo), cv2.imread(tmp_path / f"drawn/{photo.stem}-objects.png")
        assert (drawn == foveate.annotate(plain, result)).all()
        assert (drawn != plain).any(axis=2).sum() > 1000
    refused = run("recognize", photos[0], "--db", db, "--out", photos[1])
    assert refused.returncode == 2
    assert (cv2.imread(photos[1]) == recoloured).all()
