import cv2
import numpy as np
import pytest

from foveate.kernels.geometry.homography import rectangle
from foveate.kernels.geometry.polygons import iou, seam
from foveate.kernels.segmentation.contours import HEADINGS, lap, step_gains, trace
from foveate.kernels.segmentation.outlining import find_outline, sketch
from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste

SHAPE, POINT, TOLL = (18, 22), (10, 8), 0.3


def random_fields(seed):
    fields = np.random.default_rng(seed).uniform(-0.7, 0.7, (6, *SHAPE)).astype(np.float32)
    fields[2], fields[5] = np.hypot(fields[0], fields[1]), 1 + fields[5]
    return fields


def plain_steps(fields, number):
    """Each allowed step of one heading, in the order of travel, with what it earns."""
    angle = 2 * np.pi * number / HEADINGS
    direction = np.array([np.cos(angle), np.sin(angle)])
    major = (number + HEADINGS // 8) // (HEADINGS // 4) % 2
    sign, slope = int(np.sign(direction[major])), direction[1 - major] / direction[major]
    cells = [(x, y) for x in range(SHAPE[1]) for y in range(SHAPE[0])]
    for cell in sorted(cells, key=lambda cell: sign * cell[major]):
        along, across = cell[major], cell[1 - major]
        shift = np.floor(slope * along + 0.5) - np.floor(slope * (along - sign) + 0.5)
        before = (along - sign, int(across - shift))[:: 1 - 2 * major]
        aside = across - np.floor(POINT[1 - major] + slope * (along - POINT[major]) + 0.5)
        if before in cells and aside * sign * (2 * major - 1) >= 2:
            cos, sin, strength, left, above, weight = fields[:, cell[1], cell[0]]
            match = -(cos * np.cos(2 * angle) + sin * np.sin(2 * angle)) / strength
            edge = strength * (match**4 if match > 0 else 0.3 * match)
            swept = (direction[1] * left - direction[0] * above) / 2
            yield before, cell, np.hypot(1, slope) * (weight * (edge - TOLL) + swept)


@pytest.mark.parametrize(("seed", "first", "start"), [(0, 0, (9, 2)), (1, 12, (17, 9))])
def test_the_best_contour_is_that_of_a_plain_search(seed, first, start):
    fields = random_fields(seed)
    wanted = np.full(SHAPE[::-1], -1e9)
    wanted[start] = 0
    best = wanted.T.astype(np.float32).copy()
    for turn in range(HEADINGS + 1):
        for before, cell, gain in plain_steps(fields, (first + turn) % HEADINGS):
            wanted[cell] = max(wanted[cell], wanted[before] + gain)
    gains = np.empty((HEADINGS, best.size), np.float32)
    took = np.empty((HEADINGS + 1, best.size), np.uint8)
    step_gains(fields, fields.transpose(0, 2, 1).copy(), TOLL, gains)
    lap(best, gains, took, first, HEADINGS + 1, *POINT)
    assert np.allclose(best, wanted.T, atol=1e-3)
    path = np.empty((200, 4), np.float32)
    path = path[: trace(took, fields, first, *start, path)]
    assert abs(np.diff(path[:, :2], axis=0, append=[start])).max() == 1
    assert cv2.pointPolygonTest(path[:, :2].copy(), POINT, False) > 0


@pytest.mark.parametrize("seed", range(4))
def test_a_package_is_outlined_whole_and_without_its_neighbour(seed):
    picture = draw_room(seed)
    paste(picture, draw_package(seed + 10), 450, 250)
    box = paste(picture, draw_package(seed), 240, 240, 25 * seed)
    found = find_outline(sketch(picture), (640, 480), np.array([[250.0, 225.0]]))
    extent = rectangle(*found.polygon.min(axis=0), *found.polygon.max(axis=0))
    assert iou(extent, rectangle(*box)) > 0.8


def test_a_blank_picture_has_no_outline_inside_it():
    found = find_outline(
        sketch(np.zeros((480, 640, 3), np.uint8)), (640, 480), np.ones((1, 2)) * 99
    )
    assert found is None


def test_a_seam_is_a_whole_side_in_common():
    face = rectangle(0, 0, 100, 200)
    assert np.ptp(seam(face, rectangle(103, 0, 160, 200))[:, 1]) == 200
    assert seam(face, rectangle(130, 0, 190, 200)) is None
    assert seam(face, rectangle(103, 140, 160, 340)) is None
