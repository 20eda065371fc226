import cv2
import numpy as np
import pytest

from foveate.kernels.matching.colour import is_grey


@pytest.fixture
def grey():
    levels = cv2.resize(np.random.default_rng(0).integers(40, 200, (12, 16), np.uint8), (320, 240))
    return np.dstack([levels] * 3)


@pytest.mark.parametrize("offset", [(0, 0), (1, 0), (0, -1), (1, 1), (-1, 1)])
def test_grey_is_grey_though_compression_leaves_its_chroma_one_level_off(grey, offset):
    coded = cv2.cvtColor(grey, cv2.COLOR_BGR2YCrCb).astype(int)
    coded[..., 1:] += offset
    assert is_grey(cv2.cvtColor(coded.astype(np.uint8), cv2.COLOR_YCrCb2BGR))


def test_the_pink_cast_of_an_infrared_camera_is_grey(grey):
    assert is_grey((grey * (1.1, 1, 1.25)).astype(np.uint8))


def test_a_coloured_caption_leaves_a_picture_grey(grey):
    cv2.putText(grey, "CAM 1 12:00:00", (4, 22), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (0, 255, 255), 2)
    assert is_grey(grey)
    assert is_grey(grey, grey[100:160, 100:160])


def test_a_small_colourful_thing_on_grey_is_not_grey(grey):
    grey[100:130, 100:130] = 30, 30, 200
    assert not is_grey(grey, grey[95:135, 95:135])


def test_a_plain_colourful_thing_on_a_plain_ground_is_not_grey():
    picture = np.full((128, 128, 3), 230, np.uint8)
    picture[32:96, 32:96] = 40, 40, 200
    assert not is_grey(picture, picture[32:96, 32:96])


def test_one_strong_colour_and_many_faint_ones_are_not_grey(grey):
    assert not is_grey((grey * (0.3, 0.4, 1.2)).astype(np.uint8))
    assert not is_grey(grey + np.random.default_rng(0).integers(0, 16, grey.shape, np.uint8))
