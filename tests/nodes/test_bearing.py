from itertools import product

import cv2
import numpy as np
import pytest

from foveate.nodes.bearing import Bearings
from foveate.nodes.capture.upright import upright
from foveate.nodes.settings.camera import CameraSettings
from foveate.stream.errors import InputError

CALIBRATION = """\
image_width: 640
image_height: 480
camera_name: eye
camera_matrix:
  rows: 3
  cols: 3
  data: [400., 0, 331.5, 0, 410, 228, 0, 0, 1]
distortion_model: {model}
distortion_coefficients:
  rows: 1
  cols: 5
  data: {coefficients}
"""
MATRIX = np.array([[400, 0, 331.5], [0, 410, 228], [0, 0, 1]])


def calibrated(tmp_path, text, **mounting):
    (tmp_path / "eye.yaml").write_text(text)
    return Bearings(CameraSettings(calibration=str(tmp_path / "eye.yaml"), **mounting))


def test_the_field_of_view_spans_the_pictures_width():
    bearings = Bearings(CameraSettings(field_of_view=90))
    assert bearings.of(320, 240, (640, 480)) == (0, 0)
    assert bearings.of(0, 240, (640, 480)) == (-45, 0)
    assert bearings.of(320, 0, (640, 480)) == (0, 36.87)
    assert Bearings(CameraSettings()).of(0, 0, (640, 480)) is None


@pytest.mark.parametrize(
    ("model", "coefficients"),
    [
        ("plumb_bob", [-0.35, 0.12, 1e-05, -0.002, -0.015]),
        ("rational_polynomial", [0.2, -0.05, 0, 0, 0.01, 0.5, -0.02, 0.01]),
        ("equidistant", [-0.04, 0.01, 0.0, 0.002]),
    ],
)
def test_a_calibration_undoes_the_lens_at_any_scale(tmp_path, model, coefficients):
    bearings = calibrated(tmp_path, CALIBRATION.format(model=model, coefficients=coefficients))
    right, up = np.radians([38, -22])
    ray = np.array([[[np.sin(right) * np.cos(up), -np.sin(up), np.cos(right) * np.cos(up)]]])
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    x, y = project(ray, np.zeros(3), np.zeros(3), MATRIX, np.array(coefficients))[0].ravel()
    assert bearings.of(x, y, (640, 480)) == pytest.approx((38, -22), abs=0.02)
    assert bearings.of(2 * x, 2 * y, (1280, 960)) == pytest.approx((38, -22), abs=0.02)
    assert bearings.of(x, y, (1280, 720)) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image_width: 640", "image_height"),
        ("[unclosed", "not valid YAML"),
        (CALIBRATION.format(model="unheard", coefficients=[]), "unheard"),
        (CALIBRATION.format(model="plumb_bob", coefficients=[]).replace("400.", "0"), "focal"),
        (CALIBRATION.format(model="plumb_bob", coefficients=[]).replace("640", "320"), "centre"),
        (CALIBRATION.format(model="", coefficients=[0.1, 0, 0, 0]), "two models"),
    ],
)
def test_a_bad_calibration_is_named_with_its_fault(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"eye.yaml.*{cause}"):
        calibrated(tmp_path, text)


@pytest.mark.parametrize(
    ("model", "focal", "coefficients", "reach"),
    [
        ("equidistant", 215, [-0.007, 0.043, -0.04, 0.007], 300),
        ("plumb_bob", 420, [-0.41, 0.2, 0, 0, -0.05], 345),
        ("plumb_bob", 420, [-0.41, 0.2, 0.002, -0.003, -0.05], 330),
    ],
)
def test_a_wide_lens_gives_the_right_bearing_or_none(tmp_path, model, focal, coefficients, reach):
    matrix = np.array([[focal, 0, 320], [0, focal, 240], [0, 0, 1.0]])
    text = CALIBRATION.format(model=model, coefficients=coefficients)
    text = text.replace("400., 0, 331.5, 0, 410, 228", f"{focal}, 0, 320, 0, {focal}, 240")
    bearings = calibrated(tmp_path, text)
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    for x, y in product([*range(0, 641, 20), 635], range(0, 481, 40)):
        if bearing := bearings.of(x, y, (640, 480)):
            right, up = np.radians(bearing)
            ray = np.array([[[np.tan(right), -np.tan(up) / np.cos(right), 1]]])
            landed = project(ray, np.zeros(3), np.zeros(3), matrix, np.array(coefficients))[0]
            assert landed.ravel() == pytest.approx((x, y), abs=0.5)
        else:
            assert np.hypot(x - 320, y - 240) > reach
    assert "does not fit the picture's rim" in bearings.misfit((640, 480))


@pytest.mark.parametrize(("mirror", "rotate"), list(product([False, True], [0, 90, 180, 270])))
def test_a_calibration_is_of_the_picture_before_it_is_put_upright(tmp_path, mirror, rotate):
    text = CALIBRATION.format(model="plumb_bob", coefficients=[])
    bearings = calibrated(tmp_path, text, mirror=mirror, rotate=rotate)
    picture = np.zeros((480, 640), np.uint8)
    picture[228, 331], picture[228, 531] = 1, 2  # on the axis, and half a focal length off it
    picture = upright(picture, CameraSettings(mirror=mirror, rotate=rotate))
    axis, spot = (np.argwhere(picture == mark)[0, ::-1] + 0.5 for mark in (1, 2))
    assert bearings.ray(*spot, picture.shape[::-1]) == pytest.approx((spot - axis) / 400, abs=0.002)
    assert bearings.misfit(picture.shape[::-1]) is None


@pytest.mark.parametrize("start", ["%YAML 1.2\n---\n", "%YAML:1.0\n---\n", "%YAML:1.0\n"])
@pytest.mark.parametrize(
    ("model", "coefficients"),
    [
        ("plumb_bob", [-0.2, 0.05, 1e-5, 0, 0]),
        ("rational_polynomial", [0.2, -0.05, 0, 0, 0.01, 0.5, -0.02, 0.01, 0, 0, 0, 0, 0, 0]),
        ("equidistant", [-0.04, 0.01, 0.0, 0.002]),
    ],
)
def test_opencvs_files_mean_what_ross_do(tmp_path, start, model, coefficients):
    file = cv2.FileStorage(".yaml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    file.write("image_width", 640)
    file.write("image_height", 480)
    file.write("fisheye_model", int(model == "equidistant"))
    file.write("camera_matrix", MATRIX)
    file.write("distortion_coefficients", np.array([coefficients]))
    opencv = calibrated(tmp_path, start + file.releaseAndGetString().partition("---\n")[2])
    ros = calibrated(tmp_path, CALIBRATION.format(model=model, coefficients=coefficients))
    assert opencv.of(500, 100, (640, 480)) == pytest.approx(ros.of(500, 100, (640, 480)))
