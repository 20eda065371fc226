import cv2
import numpy as np
import pytest

import foveate
from foveate.cli import build_app
from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste
from foveate.stream.errors import InputError

TEA = draw_package(0, (180, 240))


def shown(sprite, *pose):
    photo = draw_room(0)
    paste(photo, sprite, *pose or (300, 250))
    return photo


@pytest.fixture
def teach(tmp_path):
    def run(name, image, *options):
        cv2.imwrite(path := tmp_path / f"{name}.png", image)
        arguments = ["teach", name, path, "--db", tmp_path / "db", *options]
        build_app()(list(map(str, arguments)), standalone_mode=False)

    return run


def names(photo, db):
    [result] = foveate.recognize(photo, db)
    return [thing.name for thing in result.objects]


def test_a_picture_that_matches_another_object_is_taught_with_a_remark(teach, capsys):
    teach("tea", shown(TEA))
    teach("tea", shown(TEA, 320, 240, 10))
    teach("oats", shown(draw_package(1)))
    assert "matches" not in capsys.readouterr().err
    teach("chai", shown(TEA, 320, 240, -15))
    said = capsys.readouterr().err
    assert "Taught 1 view of 'chai'" in said
    assert 'matches object 1 ("tea")' in said


@pytest.mark.parametrize("cuts", [(0, 1), (1, 0)])
def test_a_picture_that_is_taught_twice_is_reported_by_its_older_name(teach, tmp_path, cuts):
    for name, cut in zip(("older", "newer"), cuts, strict=True):
        teach(name, np.pad(TEA[cut:], ((9, 9), (9, 9), (0, 0))))
    assert names(shown(TEA, 320, 240, 12), tmp_path / "db") == ["older"]


def test_siblings_that_tie_get_no_name(teach, tmp_path):
    for name in "AB":
        sibling = cv2.putText(TEA.copy(), name, (150, 232), 0, 0.6, (255, 255, 255, 255), 2)
        teach(name, np.pad(sibling, ((9, 9), (9, 9), (0, 0))))
    assert names(shown(TEA, 320, 240, 12), tmp_path / "db") == []


def test_what_was_cut_out_is_drawn_but_never_over_a_photo(teach, tmp_path):
    for _ in range(2):
        teach("tea", shown(TEA), "--out", tmp_path / "cut.png")
    with foveate.Database(tmp_path / "db") as database:
        assert np.array_equal(cv2.imread(tmp_path / "cut.png"), database.sheet("tea"))
        for photo, cause in ("tea.png", "left as it is"), ("oats.png", "as an input"):
            with pytest.raises(InputError, match=cause):
                teach("oats", shown(draw_package(1)), "--out", tmp_path / photo)
        assert len(database) == 1
