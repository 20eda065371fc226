import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foveate.kernels.geometry.homography import project, rectangle, similarity
from foveate.kernels.motion.alignment import FAILED, HIDDEN, HOLDS, align, make_template
from foveate.kernels.motion.pyramids import Pyramid
from foveate.nodes.capture.sources.drawn import draw_package

IMAGE = draw_package(0)[..., :3].copy()
OUTLINE = rectangle(0, 0, 149, 199)


def shown(pose, image=IMAGE):
    return cv2.warpPerspective(image, pose, (640, 480), borderValue=(90, 90, 90))


def error(found, pose):
    return abs(project(found, OUTLINE) - project(pose, OUTLINE)).max()


@pytest.fixture(scope="module")
def template():
    return make_template(IMAGE, OUTLINE, 112)


@given(st.floats(-180, 180), st.floats(0.7, 1.5), st.floats(-4, 4), st.floats(-4e-4, 4e-4))
def test_a_known_pose_is_recovered_from_nearby(template, angle, zoom, miss, tilt):
    turn = np.vstack([cv2.getRotationMatrix2D((75, 100), angle, zoom), (0, 0, 1)])
    pose = similarity(1.0, 245, 140) @ turn @ [[1, 0, 0], [0, 1, 0], [tilt, 0, 1]]
    found, states = align(
        template, Pyramid(shown(pose) // 2 + 20), similarity(1.0, miss, -miss) @ pose
    )
    assert error(found, pose) < 1.5
    assert (states == HOLDS).mean() > 0.85


def test_covered_anchors_fail_and_those_outside_are_hidden(template):
    pose = similarity(1.0, 530, 100)
    picture = shown(pose)
    picture[:190] = 200
    found, states = align(template, Pyramid(picture), similarity(1.0, 528, 102))
    x, y = project(pose, template.anchors).T
    assert (states[x > 640] == HIDDEN).all()
    assert (states[(x < 620) & (y < 175)] == FAILED).all()
    assert (states[(x < 620) & (y > 205)] == HOLDS).mean() > 0.9
    assert error(found, pose) < 4


@pytest.mark.parametrize("seed", range(1, 5))
def test_another_package_does_not_hold(template, seed):
    pose = similarity(1.0, 200, 100)
    _, states = align(template, Pyramid(shown(pose, draw_package(seed)[..., :3])), pose)
    assert (states == HOLDS).mean() < 0.3  # they share a frame and a layout
