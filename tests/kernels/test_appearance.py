import cv2
import numpy as np
import pytest

from foveate.kernels.geometry.homography import similarity
from foveate.kernels.matching.appearance import CELL, SLACK, Patch, correlate, rectify
from foveate.kernels.matching.colour import colour_errors

SIZE = (10 * CELL + 2 * SLACK, 8 * CELL + 2 * SLACK)


def blotches(seed):
    return cv2.resize(np.random.default_rng(seed).integers(0, 256, (20, 24, 3), np.uint8), SIZE)


def test_a_window_takes_its_best_correlation_over_small_shifts():
    stored, live = Patch.of(blotches(0)), Patch.of(blotches(0) // 2 + blotches(1) // 2)
    found = correlate(stored, live).correlation
    for row, column in np.ndindex(found.shape):
        window = np.s_[row * CELL :, column * CELL :]
        a = stored.detail[window][SLACK:, SLACK:][: 2 * CELL, : 2 * CELL]
        shifted = [
            live.detail[window][dy:, dx:][: 2 * CELL, : 2 * CELL]
            for dy, dx in np.ndindex(5, 5)
            if (dy + dx) % 2 == 0
        ]
        best = max(
            (a * b).mean() / np.sqrt(((a * a).mean() + 1) * ((b * b).mean() + 1)) for b in shifted
        )
        assert found[row, column] == pytest.approx(best, abs=1e-3)


def test_tones_part_print_from_its_ground():
    image = np.full((*SIZE[::-1], 3), 240, np.uint8)
    image[:, np.arange(SIZE[0]) % 8 < 3] = 0, 0, 160
    tones = Patch.of(image).tones()
    assert np.abs(tones - [[240, 240, 240], [0, 0, 160]]).max() < 10


def test_shrinking_does_not_alias():
    stripes = np.zeros((400, 400, 3), np.uint8)
    stripes[:, ::2] = 200
    assert np.abs(rectify(stripes, similarity(6, 20, 20), (50, 50)) - 100.0).max() <= 1


def test_light_is_allowed_for_and_another_ink_is_not():
    stored = np.random.default_rng(0).uniform(60, 200, (6, 6, 2, 3)).astype(np.float32)
    stored[0, 0, 1] = 30, 30, 200
    live = stored * np.array([0.55, 0.8, 1.05], np.float32)
    live[0, 0, 1] = 20, 150, 30
    errors = colour_errors(stored, live, np.ones((6, 6), bool)).ravel()
    assert errors[0] > 1.6
    assert errors[1:].max() < 0.5
