"""Attention's figures on public photos. `pytest -s` prints them."""

import csv
from collections import defaultdict

import cv2
import numpy as np
import pytest

import foveate
from foveate.experiments.invariance import measure_invariance
from foveate.kernels.attention.bias import describe_target
from foveate.kernels.attention.models import look

GIVE_UP = 30  # fixations


def read_all(folder, flags=cv2.IMREAD_COLOR, chosen=slice(None)):
    return [cv2.imread(str(path), flags) for path in sorted(folder.iterdir())[chosen]]


def test_safe_is_invariant(data):
    result = measure_invariance(read_all(data / "gaze/photos", chosen=slice(80, None)), "safe")
    assert result.rigid.gross_error_percent <= 0.8
    assert result.rigid.median_drift_px <= 0.6
    assert result.scaling.gross_error_percent <= 5
    assert result.distinct_places >= 15


@pytest.mark.parametrize(("model", "least"), [("itti", 0.73), ("safe", 0.7)])
def test_the_saliency_map_predicts_where_people_look(data, model, least):
    gazes = defaultdict(list)
    for row in csv.DictReader((data / "gaze/fixations.csv").read_text().splitlines()):
        gazes[row["image"]].append((float(row["x"]), float(row["y"])))
    areas = []
    for name, points in gazes.items():
        heat = foveate.saliency_map(cv2.imread(str(data / "gaze/photos" / name)), model)
        x, y = np.clip(points, 0, np.subtract(heat.shape[::-1], 1)).astype(int).T
        ranked = np.sort(heat, axis=None)
        ranks = [np.searchsorted(ranked, heat[y, x], side) for side in ("left", "right")]
        areas.append(np.mean(ranks) / heat.size)
    print(f"\n{model}: AUC {np.mean(areas):.3f} on {len(areas)} photos")
    assert np.mean(areas) >= least


def cluttered(room, props, rng):
    """Eight props, turned and scaled, on a photo under another light; and each with its mask."""
    scene, placed = cv2.resize(room, (640, 480), interpolation=cv2.INTER_AREA), []
    for cell, index in zip(rng.permutation(12)[:8], rng.permutation(len(props)), strict=False):
        zoom = rng.uniform(90, 150) / max(props[index].shape)
        sprite = cv2.resize(props[index], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        middle = np.divide(sprite.shape[1::-1], 2)
        pose = cv2.getRotationMatrix2D(middle, rng.uniform(-40, 40), 1)
        pose[:, 2] += (cell % 4 * 160 + 80, cell // 4 * 160 + 80) - middle
        layer = cv2.warpAffine(sprite, pose, (640, 480))
        mask = layer[..., 3] > 127
        scene[mask] = layer[mask, :3]
        placed.append((index, mask))
    light = rng.uniform(0.7, 1.15) * rng.uniform(0.9, 1.1, 3)
    return (scene * light).clip(0, 255).astype(np.uint8), placed


def fixations_to_reach(mask, salience):
    for number, fixation in zip(range(1, GIVE_UP), salience.scan(), strict=False):
        if mask[round(fixation.y), round(fixation.x)]:
            return number
    return GIVE_UP


def target_of(prop):
    hull = cv2.convexHull(cv2.findNonZero(prop[..., 3] // 128)).reshape(-1, 2)
    return describe_target([(np.ascontiguousarray(prop[..., :3]), hull.astype(np.float32))])


@pytest.mark.parametrize("model", ["itti", "safe"])
def test_a_target_halves_the_fixations_in_clutter(data, model):
    props = read_all(data / "stage/props", cv2.IMREAD_UNCHANGED)
    targets, rng = [target_of(prop) for prop in props], np.random.default_rng(1)
    plain, biased = [], []
    for room in read_all(data / "gaze/photos", chosen=slice(70, None)):
        scene, placed = cluttered(room, props, rng)
        for index, mask in placed:
            plain.append(fixations_to_reach(mask, look(scene, model)))
            biased.append(fixations_to_reach(mask, look(scene, model, target=targets[index])))
    for name, counts in ("unbiased", plain), ("biased", biased):
        print(f"\n{model}, {name}: mean {np.mean(counts):.1f}, median {np.median(counts):.0f}")
    assert np.mean(biased) <= np.mean(plain) / 2
