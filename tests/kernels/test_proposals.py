from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foveate.kernels.geometry.boxes import box_iou
from foveate.kernels.segmentation.proposals import Proposal, distinct, windows


def test_a_small_picture_is_one_window():
    assert [window.tolist() for window in windows((320, 240))] == [[0, 0, 320, 240]]


@pytest.mark.parametrize("size", [(640, 480), (961, 539), (480, 853)])
def test_a_small_thing_anywhere_lies_whole_in_a_corner_window(size):
    whole, *corners = windows(size)
    assert whole.tolist() == [0, 0, *size]
    corners, sides = np.array(corners), np.array(size) // 10
    assert [*corners[:, :2].min(axis=0), *corners[:, 2:].max(axis=0)] == whole.tolist()
    for low in np.random.default_rng(0).integers(0, size - sides, (200, 2)):
        assert ((corners[:, :2] <= low) & (low + sides <= corners[:, 2:])).all(axis=1).any()


@given(seed=st.integers(0, 10_000), count=st.integers(0, 20))
def test_a_proposal_is_dropped_only_for_a_better_one_in_its_place(seed, count):
    rng = np.random.default_rng(seed)
    boxes = rng.uniform(0, 25, (count, 4)) + np.array([0, 0, 40, 40])
    proposals = [Proposal(box, rng.random(), 0.0) for box in boxes]
    kept = distinct(proposals)
    for first, second in combinations(kept, 2):
        assert first.score >= second.score
        assert box_iou(first.box, second.box) < 0.6
    for box, score, _ in proposals:
        assert any(other.score >= score and box_iou(other.box, box) >= 0.6 for other in kept)
