import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foveate.kernels.jit.dots import DESCRIPTOR
from foveate.kernels.matching.exact import FAR, nearest_two, ratio_test
from foveate.kernels.matching.index import LEAF, NOBODY, Index
from foveate.kernels.matching.projection import AXES_FILE, AXIS_STEPS, UNIT, project_descriptors
from foveate.kernels.sift.detect import sift
from foveate.nodes.capture.sources.drawn import draw_package

SEEDS = st.integers(0, 10_000)
ALL = np.ones(8, bool)


def squared_distances(first, second):
    first, second = first.astype(float), second.astype(float)
    return (first**2).sum(1)[:, None] + (second**2).sum(1) - 2 * first @ second.T


def descriptors_of(seed, zoom=1.0):
    grey = cv2.cvtColor(draw_package(seed, (240, 320)), cv2.COLOR_BGRA2GRAY)
    turn = cv2.getRotationMatrix2D((120, 160), 100 * (1 - zoom), zoom)
    return sift(cv2.warpAffine(grey, turn, (240, 320))).descriptors


def filled(signatures, label=0, index=None, wanted=ALL):
    index = index or Index()
    places = np.repeat(np.arange(len(signatures))[:, None], 4, axis=1)
    index.add(signatures, places, label, wanted)
    return index


def random_signatures(seed, count):
    return np.random.default_rng(seed).integers(-127, 128, (count, 64), np.int8)


@given(seed=SEEDS, live=st.integers(0, 70), stored=st.integers(2, 200))
def test_exact_matching_finds_the_nearest_two(seed, live, stored):
    rng = np.random.default_rng(seed)
    first, second = (rng.integers(0, 256, (n, DESCRIPTOR), np.uint8) for n in (live, stored))
    distances = squared_distances(first, second)
    nearest, best, runner_up = nearest_two(first, second)
    assert nearest.tolist() == distances.argmin(axis=1).tolist()
    assert np.c_[best, runner_up].tolist() == np.sort(distances)[:, :2].tolist()


def test_extreme_descriptors_do_not_overflow():
    ends = np.array([[0] * DESCRIPTOR, [255] * DESCRIPTOR], np.uint8)
    assert np.array(nearest_two(ends, ends)).tolist() == [[0, 1], [0, 0], [128 * 255**2] * 2]


@pytest.mark.parametrize("stored", [0, 1])
def test_the_ratio_test_needs_a_runner_up(stored):
    descriptors = descriptors_of(1)
    assert (nearest_two(descriptors, descriptors[:stored])[2] >= FAR).all()
    assert not len(ratio_test(descriptors, descriptors[:stored], 0.8)[0])


def test_the_ratio_test_agrees_with_opencv():
    live, stored = descriptors_of(1, 0.8), descriptors_of(1)
    pairs = cv2.BFMatcher().knnMatch(live, stored, k=2)
    expected = [(a.queryIdx, a.trainIdx) for a, b in pairs if a.distance < 0.6 * b.distance]
    assert len(expected) > 50
    assert list(zip(*ratio_test(live, stored, 0.6)[:2], strict=True)) == expected


def test_a_signature_is_the_root_descriptor_on_axes_that_keep_most_of_it():
    descriptors = descriptors_of(2)
    roots = np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True))
    table = np.loadtxt(AXES_FILE) / AXIS_STEPS
    expected = roots @ table[:, :DESCRIPTOR].T - table[:, DESCRIPTOR]
    assert np.abs(project_descriptors(descriptors) - (expected * UNIT).clip(-127, 127)).max() < 1
    assert expected.var(axis=0).sum() > 0.9 * roots.var(axis=0).sum()


@given(seed=SEEDS, count=st.integers(3, 400))
def test_an_index_that_reads_every_leaf_is_exact(seed, count):
    stored, queries = random_signatures(seed, count), random_signatures(seed + 1, 9)
    found = filled(stored).search(queries, ALL, 3, 100)
    distances = squared_distances(queries, stored)
    assert found.distances.tolist() == np.sort(distances)[:, :3].tolist()
    numbers = found.places[..., 0].astype(int)
    assert np.take_along_axis(distances, numbers, 1).tolist() == found.distances.tolist()


def test_a_few_leaves_find_most_true_matches():
    stored = project_descriptors(np.vstack([descriptors_of(seed) for seed in range(25)]))
    queries = project_descriptors(descriptors_of(3, 0.8))
    nearest = np.sort(squared_distances(queries, stored))
    true = nearest[:, 0] < 0.5 * nearest[:, 1]
    found = filled(stored).search(queries[true], ALL, 1, 8)
    assert len(stored) > 200 * LEAF
    assert true.sum() > 50
    assert (found.distances[:, 0] == nearest[true, 0]).mean() > 0.85


def test_unwanted_entries_are_not_found_and_give_up_their_room():
    first, second = random_signatures(0, 3000), random_signatures(1, 3000)
    wanted = np.array([False, True])
    index = filled(first)
    assert (index.search(first, wanted, 1, 4).distances == NOBODY).all()
    filled(second, 1, index, wanted)
    assert not index.search(second, wanted, 1, 1).distances.any()
    assert index.search(first, ALL, 1, 1).distances.astype(bool).mean() > 0.8


def test_identical_signatures_do_not_overflow_a_leaf():
    others, same = random_signatures(0, 300), np.ones((1000, 64), np.int8)
    index = filled(others, 1, filled(same))
    assert not index.search(np.vstack([others, same[:1]]), ALL, 1, 1).distances.any()


def test_the_index_keeps_everything_when_it_outgrows_its_room():
    first, second = random_signatures(0, 500), random_signatures(1, 40_000)
    index = filled(second, 1, filled(first))
    found = index.search(np.vstack([first, second]), ALL, 1, 1)
    assert not found.distances.any()
    assert found.labels[:, 0].tolist() == [0] * 500 + [1] * 40_000
