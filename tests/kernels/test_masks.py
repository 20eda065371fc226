import cv2
import numpy as np
import pytest

from foveate.kernels.geometry.boxes import box_of
from foveate.kernels.segmentation.masks import fill, trace

HOOK = np.float32([(10, 10), (30, 10), (30, 60), (90, 60), (90, 75), (10, 75)])


def blocks(*boxes):
    mask = np.zeros((80, 100), np.uint8)
    for x0, y0, x1, y1 in boxes:
        mask[y0 : y1 + 1, x0 : x1 + 1] = 1
    return mask


def test_a_concave_outline_fills_its_own_pixels():
    assert np.array_equal(fill(HOOK, (80, 100, 3)), blocks((10, 10, 30, 75), (10, 60, 90, 75)))


@pytest.mark.parametrize("seed", range(10))
def test_a_traced_mask_fills_to_the_same_mask(seed):
    rng, mask = np.random.default_rng(seed), blocks()
    for angle in rng.uniform(0, 180, 2).tolist():
        cv2.ellipse(mask, (50, 40), (36, int(rng.integers(7, 15))), angle, 0, 360, 1, -1)
    again = fill(trace(mask), mask.shape)
    assert (again & mask).sum() > 0.94 * (again | mask).sum()


def test_parted_pieces_are_bridged_without_filling_the_gap():
    mask = blocks((10, 10, 40, 70), (55, 10, 90, 70))
    again = fill(trace(mask), mask.shape)
    assert (again & mask).sum() > 0.98 * mask.sum()
    assert again[10:71, 41:55].mean() < 0.15


def test_specks_are_left_out():
    assert box_of(trace(blocks((10, 10, 50, 50), (80, 60, 85, 65)))).tolist() == [10, 10, 50, 50]


@pytest.mark.parametrize("boxes", [[], [(5, 5, 6, 6)], [(5, 5, 60, 5)]])
def test_a_mask_without_area_has_no_outline(boxes):
    assert trace(blocks(*boxes)) is None
