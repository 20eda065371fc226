import csv

import cv2
import numpy as np
import pytest

from foveate.kernels.geometry.homography import rectangle
from foveate.nodes.capture.sources.depth_folder import read_depth
from foveate.nodes.position.surface import own_surface

OUTLINE = rectangle(100, 80, 160, 160)
THING = np.s_[80:160, 100:160]


def scene(*patches):
    """A wall at 2 m, and then each (place, millimetres) in turn."""
    depth = np.full((240, 320), 2000, np.uint16)
    for place, millimetres in patches:
        depth[place] = millimetres
    return depth


CASES = {
    "solid": ([(THING, 800)], 0.8),
    "depth a third of its width aside": ([(np.s_[80:160, 120:180], 800)], 0.8),
    "mostly holes, with the wall at its rim": (
        [(np.s_[85:155, 105:155], 0), (np.s_[85:112, 105:155], 800)],
        0.8,
    ),
    "mostly gaps that show the wall": ([(np.s_[80:160, 100:160:3], 800)], 0.8),
    "a frame round the wall": ([(THING, 800), (np.s_[92:148, 110:150], 2000)], 0.8),
    "held in a hand": ([(np.s_[110:140, :110], 780), (THING, 800)], 0.8),
    "with nothing behind": ([(np.s_[:], 0), (THING, 800)], 0.8),
    "a poster": ([], 2.0),
    "a poster behind a wire": ([(np.s_[:, 120:124], 900)], 2.0),
    "a poster behind a pole, or a rod before a wall": ([(np.s_[:, 120:132], 900)], None),
    "glass, with the wall at its rim": ([(np.s_[86:154, 106:154], 0)], None),
    "glass that shows some of the wall": ([(np.s_[80:160:2, 100:160], 0)], None),
    "a few specks": ([(THING, 0), (np.s_[118:121, 128:131], 500)], None),
    "no depth": ([(np.s_[:], 0)], None),
}


@pytest.mark.parametrize("case", CASES)
def test_depth_is_the_things_own_or_none(case):
    patches, expected = CASES[case]
    surface = own_surface(scene(*patches), OUTLINE)
    assert (surface and surface.depth) == pytest.approx(expected)


@pytest.mark.parametrize("box", [(0, 0, 320, 240), (319.5, 0, 320, 9), (5, 5, 5.2, 5.2)])
def test_an_outline_may_fill_the_picture_or_be_a_sliver(box):
    surface = own_surface(scene(), rectangle(*box))
    assert surface is None or surface.depth == pytest.approx(2)


def test_a_tin_is_not_flat():
    depth = scene((THING, 500 - 27 * np.sqrt(1 - np.linspace(-1, 1, 60) ** 2)))
    assert own_surface(depth, OUTLINE).plane(0.07) is None
    assert own_surface(scene((THING, 500)), OUTLINE).plane(0.07) is not None


def test_real_cans_stand_before_the_table_and_glass_has_no_position(data):
    """A box is a worse outline than any mask: it holds more table."""
    depth, found = read_depth(data / "depth" / "depth" / "1.png"), {}
    for row in csv.DictReader((data / "scenes" / "table" / "boxes.csv").read_text().splitlines()):
        if row["photo"] == "0.jpg":
            x0, y0, x1, y1 = (int(row[edge]) for edge in ("x0", "y0", "x1", "y1"))
            surface = own_surface(depth, rectangle(x0, y0, x1, y1))
            table = cv2.medianBlur(depth, 5)[(y0 + y1) // 2, x0 - 12] / 1000
            found[row["name"]] = surface and table - surface.depth
    assert found["cup_glass"] is found["orange"] is None
    for can in "can_coke", "can_fanta", "can_pepsi":
        assert 0.04 < found[can] < 0.2
