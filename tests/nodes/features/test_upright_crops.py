import cv2
import numpy as np
import pytest

from foveate.kernels.geometry.homography import project
from foveate.nodes.features.alignment import stand_upright, tilt


def bar(length, degrees):
    return cv2.boxPoints(((160, 120), (12, length), degrees))


@pytest.mark.parametrize("degrees", [25, 60, 90, 135])
def test_a_long_thing_is_stood_upright_with_its_pixels(degrees):
    picture, outline = np.zeros((240, 320, 3), np.uint8), bar(120, degrees)
    cv2.fillPoly(picture, [outline.round().astype(np.int32)], (255, 255, 255))
    upright, pose = stand_upright(picture, outline)
    turned = project(pose, outline)
    assert np.ptp(turned, axis=0) == pytest.approx((12, 120), abs=0.1)
    found = cv2.boundingRect((upright[..., 0] > 127).view(np.uint8))
    assert found == pytest.approx((*turned.min(axis=0), 12, 120), abs=2.5)


def test_round_things_and_slight_tilts_are_left_alone():
    assert tilt(bar(20, 45)) == tilt(bar(120, 10)) == tilt(np.zeros((3, 2))) == 0
