import cv2
import numpy as np
import pytest

from foveate.kernels.geometry.homography import plausible, project, rectangle, similarity, zoom_at

SQUARE = rectangle(0, 0, 200, 200)
SLANTED = np.array([[0.8, -0.5, 300], [0.4, 0.9, 40], [0.0012, 0.0004, 1]])


def test_projection_is_opencvs():
    expected = cv2.perspectiveTransform(SQUARE[None], SLANTED)[0]
    np.testing.assert_allclose(project(SLANTED, SQUARE), expected, atol=1e-3)
    assert zoom_at(similarity(3, 5, 6), 10, 10) == pytest.approx(3)


def test_impossible_poses_are_implausible():
    assert plausible(SLANTED, SQUARE)
    assert plausible(-SLANTED, SQUARE)
    folded = np.array([[1, 0, 0], [0, 1, 0], [-0.01, 0, 1]])
    for pose in np.diag([-1.0, 1, 1]), np.diag([0.1, 1, 1]), similarity(0.01), folded:
        assert not plausible(pose, SQUARE)
    assert not plausible(np.full((3, 3), np.nan), SQUARE)
