import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foveate.kernels.geometry import (
    area,
    fit_pose,
    inside,
    overlap,
    plausible,
    project,
    rectangle,
    similarity,
    zoom_at,
)

SEEDS = st.integers(0, 10_000)
SQUARE = rectangle(0, 0, 200, 200)
AFFINE = np.array([[0.8, -0.5, 300], [0.4, 0.9, 40], [0, 0, 1]])
SLANTED = np.array([[0.8, -0.5, 300], [0.4, 0.9, 40], [0.0012, 0.0004, 1]])


def pairs(pose, seed, count=60, wrong=24):
    rng = np.random.default_rng(seed)
    source = rng.uniform(0, 200, (count, 2))
    target = project(pose, source) + rng.normal(0, 0.4, (count, 2))
    target[:wrong] += rng.uniform(30, 90, (wrong, 2)) * rng.choice([-1, 1], (wrong, 2))
    return source, target


def star(rng):
    angles = (np.arange(9) + rng.uniform(0, 0.9, 9)) * 2 * np.pi / 9
    spokes = rng.uniform(40, 200, (9, 1)) * np.c_[np.cos(angles), np.sin(angles)]
    return (spokes + rng.uniform(200, 300, 2)).astype(np.float32)[:: rng.choice([-1, 1])]


def painted(polygon):
    return cv2.fillPoly(np.zeros((2000, 2000), np.uint8), [(4 * polygon).astype(np.int32)], 1)


def test_projection_is_opencvs():
    expected = cv2.perspectiveTransform(SQUARE[None], SLANTED)[0]
    np.testing.assert_allclose(project(SLANTED, SQUARE), expected, atol=1e-3)
    assert zoom_at(similarity(3, 5, 6), 10, 10) == pytest.approx(3)


@pytest.mark.parametrize("truth", [AFFINE, SLANTED])
@given(seed=SEEDS)
def test_the_pose_is_found_among_outliers(truth, seed):
    pose, inliers = fit_pose(*pairs(truth, seed), 3.0)
    assert np.abs(project(pose, SQUARE) - project(truth, SQUARE)).max() < 3
    assert not inliers[:24].any()
    assert inliers[24:].mean() > 0.9


@given(seed=SEEDS)
def test_perspective_is_not_invented(seed):
    assert not fit_pose(*pairs(AFFINE, seed), 3.0)[0][2, :2].any()
    assert not fit_pose(*pairs(SLANTED, seed), 3.0, perspective=False)[0][2, :2].any()


@pytest.mark.parametrize(
    "points", [np.zeros((0, 2)), SQUARE[:3], np.ones((9, 2)), np.arange(20.0).reshape(10, 2)]
)
def test_too_few_or_collinear_pairs_give_no_pose(points):
    pose, inliers = fit_pose(points, points, 3.0)
    assert pose is None
    assert inliers.tolist() == [False] * len(points)


def test_impossible_poses_are_implausible():
    assert plausible(SLANTED, SQUARE)
    assert plausible(-SLANTED, SQUARE)
    folded = np.array([[1, 0, 0], [0, 1, 0], [-0.01, 0, 1]])
    for pose in np.diag([-1.0, 1, 1]), np.diag([0.1, 1, 1]), similarity(0.01), folded:
        assert not plausible(pose, SQUARE)
    assert not plausible(np.full((3, 3), np.nan), SQUARE)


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
