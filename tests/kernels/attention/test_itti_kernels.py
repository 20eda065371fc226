"""The kernels of Itti and Koch's model, each against a slow and obvious version."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from foveate.kernels.attention import features, sampling
from foveate.kernels.attention.channels import opponents, with_orientations
from foveate.kernels.attention.gaussian import blur
from foveate.kernels.attention.network import Network
from foveate.kernels.attention.shape import estimate_shape, flood

sides = st.integers(1, 40)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).random(shape, np.float32)


def hills(rows, columns, sigma, seed):
    smooth = ndimage.gaussian_filter(noise(rows, columns, seed=seed) - 0.5, sigma)
    return np.abs(smooth) / np.abs(smooth).max()


@given(sides, sides, st.floats(0.6, 4))
def test_blur_is_a_gaussian_with_mirrored_edges(rows, columns, sigma):
    stack = noise(2, rows, columns)
    expected = ndimage.gaussian_filter(stack, (0, sigma, sigma), mode="reflect", truncate=6)
    np.testing.assert_allclose(blur(stack, sigma), expected, atol=2e-3)


@given(sides, sides, sides, sides)
def test_resampling_without_blur_is_bilinear(rows, columns, new_rows, new_columns):
    plane, size = noise(rows, columns), (100, 70)
    old, new = (
        sampling.Grid.over(size, rows, columns),
        sampling.Grid.over(size, new_rows, new_columns),
    )
    expected = cv2.resize(plane, (new_columns, new_rows))
    np.testing.assert_allclose(sampling.resample(plane[None], old, new)[0], expected, atol=1e-3)


@pytest.mark.parametrize("step", [3, 5, 9])
def test_an_image_is_sampled_at_the_centres_of_its_cells(step):
    image = (255 * noise(10 * step, 14 * step, 3)).astype(np.uint8)
    grid, sigma = sampling.Grid.over(image.shape[1::-1], 10, 14), 0.6 * step
    smooth = ndimage.gaussian_filter(image / 255, (sigma, sigma, 0), mode="reflect")
    expected = np.moveaxis(smooth[step // 2 :: step, step // 2 :: step], -1, 0)
    np.testing.assert_allclose(sampling.sample_image(image, grid, sigma), expected, atol=6e-3)


def test_opponent_colours_follow_the_paper():
    bgr = noise(3, 20, 30) ** 3
    b, g, r = np.where(bgr.max(axis=0) >= 0.1, bgr / bgr.max(axis=0), 0)
    red, green, blue, yellow = np.maximum(
        [r - (g + b) / 2, g - (r + b) / 2, b - (r + g) / 2, (r + g) / 2 - abs(r - g) / 2 - b], 0
    )
    expected = [bgr.mean(axis=0), red - green, blue - yellow]
    np.testing.assert_allclose(opponents(bgr), expected, atol=1e-5)


@given(sides, sides)
def test_orientations_equal_whole_gabor_masks(rows, columns):
    stack = noise(3, rows, columns)
    y, x = np.mgrid[-4:5, -4:5]
    envelope = np.exp(-(x**2 + y**2) / (2 * 2.33**2))
    envelope /= envelope.sum()
    expected = list(stack)
    for angle in np.radians([0, 45, 90, 135]):
        phase = 2 * np.pi / 7 * (x * np.sin(angle) + y * np.cos(angle))
        masks = [envelope * (w - (envelope * w).sum()) for w in (np.cos(phase), np.sin(phase))]
        expected.append(sum(abs(ndimage.correlate(stack[0], m, mode="nearest")) for m in masks))
    np.testing.assert_allclose(with_orientations(stack), expected, atol=1e-5)


def plain_normalize(plane):
    unit = plane / plane.max()
    cross = ndimage.generate_binary_structure(2, 1)
    is_peak = (unit == ndimage.maximum_filter(unit, footprint=cross)) & (unit >= 0.1)
    others = np.sort(unit[1:-1][is_peak[1:-1]])[:-1]
    return unit * (1 - (others.mean() if len(others) else 0)) ** 2


@pytest.mark.parametrize("seed", range(5))
def test_normalization_follows_the_paper(seed):
    plane = np.pad(hills(30, 40, 1 + seed, seed), 1)
    np.testing.assert_allclose(
        features.normalize(plane[None], 0.1)[0], plain_normalize(plane), atol=1e-5
    )


def test_all_42_maps_are_normalized_centre_surround_differences():
    image = cv2.resize((255 * noise(12, 16, 3)).astype(np.uint8), (640, 480))
    maps = features.FeatureMaps(image)
    assert [maps.pyramid[level].shape[2] for level in range(2, 9)] == [160, 80, 40, 20, 10, 5, 3]
    assert maps.maps.shape == (7, 6, 30, 40)
    for scale, (centre, surround) in enumerate([(2, 5), (2, 6), (3, 6), (3, 7), (4, 7), (4, 8)]):
        _, rows, columns = maps.pyramid[centre].shape
        fade = [np.minimum(np.arange(n), np.arange(n)[::-1]) + 0.5 for n in (rows, columns)]
        fade = np.outer(*(np.minimum(cells / (columns / 20), 1) for cells in fade))
        for channel in range(7):
            around = cv2.resize(maps.pyramid[surround][channel], (columns, rows))
            contrast = abs(maps.pyramid[centre][channel] - around) * fade
            np.testing.assert_allclose(maps.contrast(scale)[channel], contrast, atol=1e-4)
            normalized = features.normalize(contrast[None].astype(np.float32), 0.1)[0]
            expected = cv2.resize(normalized, (40, 30), interpolation=cv2.INTER_AREA)
            np.testing.assert_allclose(maps.maps[channel, scale], expected, atol=5e-3)


def test_a_uniform_red_field_has_no_contrast():
    assert not features.FeatureMaps(np.full((300, 400, 3), (0, 0, 255), np.uint8)).maps.any()


def plain_spikes(drive, count):
    """The circuit in farads, siemens and volts, in steps of 0.1 ms."""
    saliency, winner, inhibition = np.zeros((3, len(drive)))
    spikes, time, step = [], 0.0, 1e-4
    while len(spikes) < count:
        time += step
        inhibition *= np.exp(-step)
        saliency += step / 50e-9 * 100e-9 * (drive * (1 - inhibition) - saliency)
        winner += step / 1e-9 * (50e-9 * saliency * (0.1 - winner) - 10e-9 * winner)
        if winner.max() >= 1e-3:
            fired = winner.argmax()
            spikes.append((fired, time))
            winner[:], saliency[fired], inhibition[fired] = 0, 0, 1
    return spikes


def spikes(drive, count, revisit):
    network, found = Network(np.float32([drive]), revisit=revisit), []
    while len(found) < count and (winner := network.next_winner()):
        found.append((winner[1], network.time))
        network.inhibit(np.eye(len(drive), dtype=np.float32)[None, winner[1]])
    return found


def test_the_network_fires_as_its_circuit_does_and_returns_in_time():
    drive = [0.3, 1.0, 0.0, 0.6, 0.01]
    found, expected = spikes(drive, 6, True), plain_spikes(np.array(drive), 6)
    assert [cell for cell, _ in found] == [cell for cell, _ in expected] == [1, 3, 0, 1, 3, 0]
    np.testing.assert_allclose([t for _, t in found], [t for _, t in expected], atol=0.003)


def test_lasting_inhibition_visits_each_driven_neuron_once():
    assert [cell for cell, _ in spikes([0.3, 1.0, 0.0, 0.6, 0.01], 9, False)] == [1, 3, 0, 4]


def plain_flood(values, seed):
    region = None
    for step in range(9):
        labels, _ = ndimage.label(values >= values[seed] * (0.5 - 0.05 * step), np.ones((3, 3)))
        grown = labels == labels[seed]
        if step >= 2 and grown.sum() - region.sum() > 0.05 * values.size:
            break
        region = grown
    return region


@given(st.integers(0, 1000), st.floats(1, 5))
def test_the_flood_stops_before_it_spills(seed, sigma):
    values = hills(45, 60, sigma, seed) ** 2
    row, column = np.unravel_index(values.argmax(), values.shape)
    mask = flood(values, column, row, (60, 45))
    np.testing.assert_array_equal(mask, plain_flood(values, (row, column)))


def test_the_outline_takes_the_shape_of_the_attended_thing_alone():
    values = np.zeros((120, 160), np.float32)
    values[20:100, 30:50] = values[40:60, 100:140] = 1
    outline = estimate_shape(values, 160, 240, (640, 480))
    np.testing.assert_allclose(outline.min(axis=0), (120, 80), atol=12)
    np.testing.assert_allclose(outline.max(axis=0), (200, 400), atol=12)
