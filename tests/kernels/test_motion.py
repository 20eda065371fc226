import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from foveate.kernels.geometry.homography import project
from foveate.kernels.motion.detector import MotionDetector, advect
from foveate.kernels.motion.flow import estimate_flow, prepare
from foveate.nodes.capture.sources.drawn import draw_package, paste

SIZE = (640, 480)


def wallpaper(seed):
    cells = np.random.default_rng(seed).integers(40, 200, (45, 60, 3), np.uint8)
    return cv2.resize(cells, (760, 570), interpolation=cv2.INTER_CUBIC)


def film(pan, travel, frames=5):
    """A camera pans over wallpaper, while a package travels against it."""
    detector, room, package = MotionDetector(SIZE), wallpaper(0), draw_package(0)
    for t in range(frames):
        picture = room[:480, pan * t : pan * t + 640].copy()
        paste(picture, package, 300 + (travel - pan) * t, 240)
        yield picture, detector.step(picture)


def test_carrying_is_bilinear_interpolation():
    rng = np.random.default_rng(0)
    flow = rng.normal(size=(30, 40, 2)).astype(np.float32)
    points = rng.uniform(-20, 660, (200, 2)).astype(np.float32)
    start, cells = points.copy(), ((points + 0.5) / 16 - 0.5).T[::-1]
    wanted = [ndimage.map_coordinates(flow[..., k], cells, order=1, mode="nearest") for k in (0, 1)]
    assert np.allclose(advect(flow, SIZE, points), start + np.transpose(wanted), atol=0.01)
    assert np.array_equal(points, start)


def test_the_camera_is_told_from_what_moves_before_it():
    *_, (_, movement) = film(pan=4, travel=9)
    assert project(movement.camera, np.array([100, 100]))[0] == pytest.approx((96, 100), abs=0.6)
    stirring = np.maximum(movement.flicker, movement.motion)
    assert stirring[11:19, 17:23].mean() > 0.7
    assert stirring[:, 2:12].mean() < 0.02


def test_a_new_scene_is_a_cut_and_a_new_light_is_nothing():
    detector = MotionDetector(SIZE)
    first, other = (wallpaper(seed)[:480, :640].copy() for seed in (0, 1))
    _, dimmed, changed = (
        detector.step(p) for p in (first, cv2.convertScaleAbs(first, alpha=0.6), other)
    )
    assert not dimmed.cut
    assert not dimmed.flicker.any()
    assert changed.cut


@given(st.floats(-14, 14), st.floats(-10, 10), st.floats(0.8, 1.2))
def test_flow_finds_a_known_shift_under_a_change_of_exposure(dx, dy, gain):
    grey = ndimage.gaussian_filter(wallpaper(2)[::4, ::4, 0].astype(np.float32), 0.8)
    moved = np.float32(gain) * ndimage.shift(grey, (dy, dx), mode="reflect")
    flow = estimate_flow(prepare(grey[:120, :160]), prepare(moved[:120, :160]))
    assert np.percentile(abs(flow[5:-5, 5:-5] - (dx, dy)), 90) < 0.3
