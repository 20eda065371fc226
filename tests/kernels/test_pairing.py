import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from foveate.kernels.geometry.homography import project
from foveate.kernels.matching.pairing import Field, group_pairs, pair_by_pose
from foveate.kernels.sift.keypoints import Keypoints

SEEDS = st.integers(0, 10_000)


def scattered(rng, count):
    return rng.uniform((0, 0, 1, 0, 0), (200, 200, 5, 2 * np.pi, 1), (count, 5)).astype(np.float32)


def carried(table, zoom, turn, x):
    c, s = zoom * np.cos(turn), zoom * np.sin(turn)
    pose, moved = np.array([[c, -s, x], [s, c, 50], [0, 0, 1]]), table.copy()
    moved[:, :2] = project(pose, table[:, :2])
    moved[:, 2] *= zoom
    moved[:, 3] += turn
    return pose, moved


@given(seed=SEEDS, turn=st.floats(0, 6.28))
def test_each_copy_is_a_group_and_chance_is_none(seed, turn):
    rng = np.random.default_rng(seed)
    stored = scattered(rng, 50)
    near, far = carried(stored[:20], 2, turn, 0)[1], carried(stored[20:35], 0.5, turn, 3000)[1]
    live = np.vstack([near, far, scattered(rng, 15) * (50, 50, 1, 1, 1)])
    groups, totals = group_pairs(np.zeros(50), stored, live, np.ones(50))
    assert groups[:35].tolist() == [0] * 20 + [1] * 15
    assert (groups[35:] >= 0).sum() <= 2
    assert len(totals) == 2


def test_pairs_at_one_spot_or_of_different_labels_make_no_group():
    stored = scattered(np.random.default_rng(0), 6)
    assert not len(group_pairs(np.arange(6) // 3, stored, stored, np.ones(6))[1])
    spot = stored[[0] * 6]
    assert not len(group_pairs(np.zeros(6), spot, spot, np.ones(6))[1])


@given(seed=SEEDS, zoom=st.floats(0.3, 3), turn=st.floats(0, 6.28), count=st.integers(5, 300))
def test_a_pose_pairs_exactly_the_keypoints_that_fit_it(seed, zoom, turn, count):
    rng = np.random.default_rng(seed)
    stored, signatures = scattered(rng, count), rng.integers(-100, 100, (count, 64), np.int8)
    pose, live = carried(stored, zoom, turn, -80)
    live[:, :2] += rng.uniform(-2, 2, (count, 2))
    live[0, 0] += 9
    live[1, 2] *= 2
    live[2, 3] += 1
    seen = signatures.copy()
    seen[3] = -seen[3]
    first, second = pair_by_pose(pose, stored, signatures, Field.of(Keypoints(live, seen), seen), 3)
    assert first.tolist() == second.tolist()
    assert sorted(first) == list(range(4, count))
