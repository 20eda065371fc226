import cv2
import numpy as np
import pytest

from foveate.nodes.bearing import Bearings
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


def calibrated(tmp_path, text):
    (tmp_path / "eye.yaml").write_text(text)
    return Bearings(CameraSettings(calibration=str(tmp_path / "eye.yaml")))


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
    ],
)
def test_a_bad_calibration_is_named_with_its_fault(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"eye.yaml.*{cause}"):
        calibrated(tmp_path, text)
