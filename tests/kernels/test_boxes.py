import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foveate.kernels.geometry.boxes import box_area, box_iou, box_of, box_overlap


def pixels(box):
    return {(x, y) for x in range(box[0], box[2]) for y in range(box[1], box[3])}


@given(seed=st.integers(0, 10_000))
def test_boxes_measure_as_their_pixels_count(seed):
    rng = np.random.default_rng(seed)
    corners = rng.integers(-8, 8, (6, 2))
    boxes = np.c_[corners, corners + rng.integers(1, 12, (6, 2))]
    sets = [pixels(box) for box in boxes]
    assert box_area(boxes).tolist() == [len(own) for own in sets]
    assert box_overlap(boxes, boxes[0]).tolist() == [len(own & sets[0]) for own in sets]
    expected = np.array([[len(a & b) / len(a | b) for b in sets] for a in sets])
    assert box_iou(boxes, boxes) == pytest.approx(expected)


def test_empty_and_inverted_boxes_hold_nothing():
    boxes = np.array([[3, 3, 3, 3], [5, 5, 1, 1]])
    assert box_area(boxes).tolist() == box_iou(boxes, boxes).diagonal().tolist() == [0, 0]


def test_the_box_of_points_touches_the_outermost():
    assert box_of(np.array([[4, 1], [-2, 3], [0, 7]])).tolist() == [-2, 1, 4, 7]
