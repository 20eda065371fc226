import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foveate.kernels.geometry.fitting import fit_pose
from foveate.kernels.geometry.homography import project, rectangle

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
