"""`foveate attend`, `foveate.attend` and `foveate.saliency_map`."""

import json
import subprocess
import sys

import cv2
import numpy as np
import pytest

import foveate
from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste


@pytest.fixture
def scene():
    image = draw_room(0)
    boxes = [paste(image, draw_package(seed), 110 + 140 * seed, 240, 0, 0.7) for seed in range(4)]
    return image, boxes


@pytest.fixture
def photo(tmp_path, scene):
    cv2.imwrite(str(tmp_path / "shelf.png"), scene[0])
    return tmp_path / "shelf.png"


def attend(*arguments):
    command = [sys.executable, "-m", "foveate", "attend", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("model", ["itti", "safe"])
def test_the_command_prints_what_python_gives(photo, scene, model):
    record = json.loads(attend(photo, "--model", model, "--fixations", 7, "--maps").stdout)
    expected = foveate.attend(scene[0], model=model, fixations=7)
    assert (record["source"], record["size"], len(expected)) == (str(photo), [640, 480], 7)
    for printed, fixation in zip(record["fixations"], expected, strict=True):
        for name, value in printed.items():
            np.testing.assert_allclose(value, getattr(fixation, name), atol=0.06)
    heat = cv2.resize(np.float32(record["saliency_map"]), (640, 480))
    np.testing.assert_allclose(heat, foveate.saliency_map(scene[0], model), atol=1e-3)


def test_pictures_of_photos_with_one_name_are_kept_apart_and_a_bad_one_is_named(tmp_path, photo):
    (tmp_path / "more").mkdir()
    cv2.imwrite(str(tmp_path / "more" / "shelf.png"), np.zeros((1, 1), np.uint8))
    (tmp_path / "more" / "broken.jpg").write_text("no picture")
    done = attend(photo, tmp_path / "more", "--out", tmp_path / "drawn")
    assert (done.returncode, done.stdout) == (2, "")
    assert "broken.jpg is not a picture" in done.stderr
    drawn = [cv2.imread(str(path)) for path in sorted((tmp_path / "drawn").iterdir())]
    assert [picture.shape[:2] for picture in drawn] == [(828, 1548), (1084, 1548)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--out", "{photo}"], "in use as an input"),
        (["--jsonl", "{photo}"], "in use as an input"),
        (["--out", "{photo}.txt"], "must be a folder, or end in"),
        (["--mask-scale", "0"], "mask_scale"),
        (["--find", "tea", "--db", "{photo}.db"], "shelf.png.db"),
    ],
)
def test_a_bad_option_is_one_sentence_and_changes_nothing(photo, options, cause):
    before = photo.read_bytes()
    done = attend(photo, *(option.format(photo=photo) for option in options))
    assert done.returncode == 2
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert (list(photo.parent.iterdir()), photo.read_bytes()) == ([photo], before)


@pytest.mark.parametrize(
    "arguments",
    [{"model": "nvt"}, {"fixations": -1}, {"fixations": 2.5}, {"mask_scale": float("nan")}],
)
def test_a_bad_argument_is_refused(scene, arguments):
    with pytest.raises(foveate.InputError):
        foveate.attend(scene[0], **arguments)


@pytest.mark.parametrize("model", ["itti", "safe"])
def test_grey_and_strided_arrays_give_a_map_of_their_size(scene, model):
    for image in scene[0][:301, :203, 1], scene[0][::-2, ::3]:
        heat = foveate.saliency_map(image, model)
        assert (heat.shape, heat.dtype, heat.min() >= 0) == (image.shape[:2], np.float32, True)
        assert 0.9 < heat.max() <= 1.0001
        assert image.flags.writeable


def test_a_scan_comes_back_only_when_it_may_revisit():
    image = cv2.circle(np.zeros((480, 640), np.uint8), (200, 200), 12, 255, cv2.FILLED)
    for revisit, visits in (False, 1), (True, 2):
        scan = foveate.attend(image, "itti", 40, revisit=revisit)
        assert min(sum(np.hypot(f.x - 200, f.y - 200) < 12 for f in scan), 2) == visits


@pytest.mark.parametrize("model", ["itti", "safe"])
def test_find_looks_at_the_named_object_first(tmp_path, scene, model):
    image, boxes = scene
    with foveate.Database(tmp_path / "shop.db") as db:
        for seed in range(4):
            db.teach(f"package {seed}", draw_package(seed))
    for seed, (x0, y0, x1, y1) in enumerate(boxes):
        [first] = foveate.attend(image, model, 1, find=f"package {seed}", db=tmp_path / "shop.db")
        assert x0 < first.x < x1
        assert y0 < first.y < y1
