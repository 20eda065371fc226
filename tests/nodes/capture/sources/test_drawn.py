from itertools import combinations, groupby, islice

import cv2
import numpy as np
import pytest

from foveate.nodes.capture.sources.demo import DEMO_FRAMES, demo_frames, demo_scene
from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste


def test_packages_are_textured_and_differ_by_seed():
    packages = [draw_package(seed) for seed in range(6)]
    assert np.array_equal(packages[3], draw_package(3))
    assert all(len(cv2.SIFT_create().detect(package)) > 150 for package in packages)
    assert all(cv2.absdiff(a, b).mean() > 20 for a, b in combinations(packages, 2))


def test_an_upright_sprite_is_pasted_pixel_for_pixel():
    frame, package = draw_room(0, (200, 150)), draw_package(0, (60, 80))
    assert paste(frame, package, 100, 70) == (70, 30, 130, 110)
    assert np.array_equal(frame[30:110, 70:130], package[..., :3])


@pytest.mark.parametrize("pose", [(100, 75, 30, 1.2, 40), (5, 140, -100, 1, 0)])
def test_the_box_is_around_what_was_drawn(pose):
    frame = np.zeros((150, 200, 3), np.uint8)
    box = paste(frame, np.full((80, 60, 4), 255, np.uint8), *pose)
    x, y, width, height = cv2.boundingRect(frame[..., 0].copy())
    assert box == pytest.approx((x, y, x + width, y + height), abs=2)


def test_each_thing_of_the_demo_comes_leaves_and_comes_back():
    shown = [[x1 > x0 and y1 > y0 for x0, y0, x1, y1 in boxes] for _, boxes in demo_scene()]
    assert len(shown) == DEMO_FRAMES
    for package in zip(*shown, strict=True):
        assert [seen for seen, _ in groupby(package)] == [False, True, False, True]


def test_the_demo_is_a_source_with_mild_noise(reader):
    first, second = islice(demo_frames(), 2)
    assert 0.5 < cv2.absdiff(first, second).mean() < 3
    with reader.open("demo:") as source:
        assert source.total == DEMO_FRAMES
        assert np.array_equal(reader.take(source, 2)[1].image, second)
