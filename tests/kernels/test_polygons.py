import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foveate.kernels.geometry.polygons import area, between_discs, clip, inside, overlap

SEEDS = st.integers(0, 10_000)


def star(rng):
    angles = (np.arange(9) + rng.uniform(0, 0.9, 9)) * 2 * np.pi / 9
    spokes = rng.uniform(40, 200, (9, 1)) * np.c_[np.cos(angles), np.sin(angles)]
    return (spokes + rng.uniform(200, 300, 2)).astype(np.float32)[:: rng.choice([-1, 1])]


def painted(polygon):
    return cv2.fillPoly(np.zeros((2000, 2000), np.uint8), [(4 * polygon).astype(np.int32)], 1)


@given(seed=SEEDS)
def test_concave_polygons_measure_as_when_painted(seed):
    rng = np.random.default_rng(seed)
    first, second = star(rng), star(rng)
    shared = np.count_nonzero(painted(first) & painted(second)) / 16
    assert overlap(first, second) == pytest.approx(shared, abs=250)
    assert area(first) == pytest.approx(cv2.contourArea(first), rel=1e-4)
    points = rng.uniform(0, 500, (50, 2))
    expected = [cv2.pointPolygonTest(first, point, False) > 0 for point in points.tolist()]
    assert inside(first, points).tolist() == expected


@given(seed=SEEDS)
def test_a_shape_is_grown_to_one_radius_and_cut_to_another(seed):
    shape = star(np.random.default_rng(seed))
    centre = shape.mean(axis=0)
    radii = np.linalg.norm(between_discs(shape, centre, 80, 120) - centre, axis=1)
    assert radii.min() > 78
    assert radii.max() == pytest.approx(np.linalg.norm(shape - centre, axis=1).max().clip(80, 120))


@given(seed=SEEDS)
def test_clipping_keeps_the_part_in_the_picture(seed):
    shape = star(np.random.default_rng(seed))
    clipped = clip(shape - 150, (220, 180))
    expected = np.count_nonzero(painted(shape)[600:1320, 600:1480]) / 16
    assert area(clipped) == pytest.approx(expected, abs=250)
    assert np.allclose(clipped, clipped.clip(0, (220, 180)), atol=1e-3)


def test_clipping_leaves_all_of_what_is_inside_and_nothing_of_what_is_outside():
    shape = star(np.random.default_rng(0))
    assert np.array_equal(clip(shape, (500, 500)), shape)
    assert clip(shape - 600, (500, 500)).shape == (0, 2)
