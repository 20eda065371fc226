"""SAFE's kernels, each against a slow and obvious version."""

import numpy as np
import pytest
from scipy import ndimage

from foveate.kernels.attention import safe_pyramid
from foveate.kernels.attention.summits import summits


def smooth_noise(shape, sigma, seed=0):
    return ndimage.gaussian_filter(np.random.default_rng(seed).random(shape, np.float32), sigma)


def gaussian(stack, sigma):
    return ndimage.gaussian_filter(stack, (0, sigma, sigma), mode="reflect")


def plain_channels(bgr, sigma):
    b, g, r = bgr
    smooth = gaussian(bgr.mean(axis=0)[None], np.sqrt(1.5**2 - sigma**2))[0]
    down, across = (
        ndimage.correlate1d(smooth, np.array([1, -8, 0, 8, -1]) / 12, axis, mode="nearest")
        for axis in (0, 1)
    )
    energy, angle = across**2 + down**2, np.arctan2(down, across)
    edge = 3 * energy / np.sqrt(energy + 0.02**2)
    turning = edge * np.cos(2 * angle), edge * np.sin(2 * angle)
    return np.array([bgr.mean(axis=0), r - g, b - (r + g) / 2, edge, *turning])


def plain_subchannel(vector):
    length = np.linalg.norm(vector, axis=0)
    common = (vector * length).sum(axis=(1, 2)) / (length**2).sum()
    along = np.tensordot(common, vector, 1)
    response = length - np.where(along > 0, along, along / 2)
    return np.sqrt(gaussian(response[None] ** 2, 2)[0]) / np.hypot(response.std(), 0.003)


def test_the_finest_level_is_normalized_differences_of_gaussians():
    bgr = (smooth_noise((3, 45, 60), (0, 2, 2)) > 0.52).astype(np.float32)
    size, sigma = (240, 180), 0.56
    level = safe_pyramid.build_levels(bgr, sigma, safe_pyramid.finest_grid(size, 1), size)[0]
    centre, surround = (
        gaussian(plain_channels(bgr, sigma), np.sqrt(wanted**2 - sigma**2))
        for wanted in (safe_pyramid.CENTRE, safe_pyramid.SURROUND)
    )
    expected = np.array([plain_subchannel(v) for v in np.split(centre - surround, [1, 2, 3, 4])])
    expected *= np.array([1, 1, 1, 0.3, 0.7])[:, None, None]
    np.testing.assert_allclose(level.subchannels, expected, rtol=0.02)
    np.testing.assert_allclose(level.salience[1:-1, 1:-1], expected.sum(0)[1:-1, 1:-1], rtol=0.01)


def watershed_tops(values):
    """The paper's loop: take the maximum, and suppress all that lies downhill of it."""
    left, tops = values.copy(), []
    while np.isfinite(left.max()):
        top = np.unravel_index(left.argmax(), left.shape)
        tops.append(top)
        left[top], shore = -np.inf, [top]
        while shore:
            y, x = shore.pop()
            for v in range(max(y - 1, 0), min(y + 2, len(left))):
                for u in range(max(x - 1, 0), min(x + 2, left.shape[1])):
                    if -np.inf < left[v, u] <= values[y, x]:
                        left[v, u] = -np.inf
                        shore.append((v, u))
    return np.array(tops)


@pytest.mark.parametrize("seed", range(3))
def test_summits_are_what_watershed_suppression_finds_on_a_finer_grid(seed):
    values, zoom = smooth_noise((30, 36), 2, seed), 6
    places = np.mgrid[: 29 * zoom + 1, : 35 * zoom + 1] / zoom
    fine = ndimage.map_coordinates(values.astype(float), places, prefilter=False, mode="nearest")
    tops = watershed_tops(fine)
    expected = np.c_[tops[:, ::-1] / zoom, fine[tuple(tops.T)]]
    found = summits(values, 0.0)
    for these, those in (expected, found), (found, expected):
        inner = these[((these[:, :2] > 2) & (these[:, :2] < (33, 27))).all(axis=1)]
        assert len(inner) >= 4
        for x, y, height in inner:
            nearest = those[np.hypot(those[:, 0] - x, those[:, 1] - y).argmin()]
            np.testing.assert_allclose(nearest[:2], (x, y), atol=0.5)
            assert nearest[2] == pytest.approx(height, abs=1e-4)


def test_a_slanted_ridge_has_one_summit_wherever_the_grid_lies():
    y, x = np.mgrid[:40, :40]
    for shift in np.linspace(0, 1, 7):
        along, across = (
            0.9 * (x - 20 - shift) + 0.4 * (y - 20),
            0.4 * (x - 20 - shift) - 0.9 * (y - 20),
        )
        found = summits(np.exp(-((along / 25) ** 2) - (across / 3) ** 2).astype(np.float32), 0.1)
        assert len(found)
        assert np.abs(found[:, :2] - (20 + shift, 20)).max() < 0.2
