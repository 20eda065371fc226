import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from foveate.kernels.motion.change import corner_strength, detail_change, persistence
from foveate.kernels.motion.flow import CELL, less_mean
from foveate.kernels.motion.pyramids import halve_colours

SEEDS = st.integers(0, 10_000)


def thumbnail(seed, shape=(40, 52)):
    noise = np.random.default_rng(seed).normal(0, 30, shape).astype(np.float32)
    return cv2.GaussianBlur(noise, (0, 0), 1.2)


def pooled(image):
    return image.reshape(len(image) // CELL, CELL, -1, CELL).mean(axis=(1, 3))


def sampled(image, x, y):
    return ndimage.map_coordinates(image, [y, x], order=1, mode="nearest")


@given(SEEDS, st.integers(3, 70), st.integers(3, 70))
def test_halving_colours_is_opencvs_pyramid(seed, height, width):
    picture = np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)
    np.testing.assert_array_equal(halve_colours(picture), cv2.pyrDown(picture))


@given(SEEDS, st.integers(1, 4))
def test_the_local_mean_is_a_box_filters(seed, radius):
    image = thumbnail(seed)
    expected = image - 0.8 * cv2.blur(image, (2 * radius + 1,) * 2)
    np.testing.assert_allclose(less_mean(image, radius, 0.8), expected, atol=1e-3)


@given(SEEDS)
def test_corner_strength_is_shi_and_tomasis_away_from_the_sides(seed):
    image = thumbnail(seed)
    expected = ((pooled(np.sqrt(cv2.cornerMinEigenVal(image, 3).clip(0))) - 1) / 3).clip(0, 1)
    assert 0.1 < expected.mean() < 0.9
    found = corner_strength(image, 1.0, 3.0)
    np.testing.assert_allclose(found[:, 1:-1], expected[:, 1:-1], atol=1e-3)


@given(SEEDS)
def test_change_is_what_is_left_after_the_camera_and_the_light(seed):
    before, after = thumbnail(seed), thumbnail(seed + 1)
    camera = np.eye(3)
    camera[:2] += np.random.default_rng(seed).normal(0, (0.05, 0.05, 3), (2, 3))
    y, x = np.indices(before.shape)
    u, v, _ = np.tensordot(np.linalg.inv(camera), [x, y, np.ones_like(x)], 1)
    moved = sampled(before, u, v)
    gain = (abs(after).sum() + 1) / (abs(moved).sum() + 1)
    change, contrast = detail_change(before, after, camera)
    np.testing.assert_allclose(change, pooled(abs(after - gain * moved)), atol=0.02)
    np.testing.assert_allclose(contrast, pooled(abs(after)), atol=1e-3)


@given(SEEDS)
def test_persistence_is_the_clipped_correlation_along_the_flow(seed):
    before = thumbnail(seed)
    after = np.roll(before, 2, axis=1) + thumbnail(seed + 1) / 2
    flow = np.random.default_rng(seed).normal((2, 0), 0.4, (*before.shape, 2)).astype(np.float32)
    y, x = np.indices(before.shape) + flow.transpose(2, 0, 1)[::-1]
    inside = (x >= 0) & (x <= 51) & (y >= 0) & (y <= 39)
    a, b = (image.clip(-8, 8).ravel() for image in (before, inside * sampled(after, x, y)))
    expected = (a @ b + a.size) / ((a @ a + a.size) * (b @ b + a.size)) ** 0.5
    assert persistence(before, after, flow, 2.0) == pytest.approx(expected, abs=2e-3)
