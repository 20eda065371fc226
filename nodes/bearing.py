"""The direction in which a pixel lies, seen from the camera."""

import math
from pathlib import Path
from typing import Annotated, Literal

import cv2
import msgspec
import numpy as np
from msgspec import Meta, Struct

from foveate.nodes.settings.camera import CameraSettings
from foveate.stream.errors import InputError

_Side = Annotated[int, Meta(gt=0)]
_COEFFICIENTS = {"plumb_bob": 5, "rational_polynomial": 8, "equidistant": 4}
_SHAPE_TOLERANCE = 0.01  # between the aspect ratios of a frame and of the calibration
# OpenCV's default of five steps leaves degrees of error at the edge of a wide lens.
_CONVERGED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-6)


class _Matrix(Struct):
    data: list[Annotated[float, Meta(gt=-1e9, lt=1e9)]]


class _Calibration(Struct):
    """What ROS's camera_calibration writes."""

    image_width: _Side
    image_height: _Side
    camera_matrix: _Matrix
    distortion_coefficients: _Matrix
    distortion_model: Literal["plumb_bob", "rational_polynomial", "equidistant"] = "plumb_bob"

    def __post_init__(self) -> None:
        matrix = self.camera_matrix.data
        if len(matrix) != 9 or min(matrix[0], matrix[4]) <= 0:
            raise ValueError("camera_matrix needs nine numbers, with focal lengths above 0")
        if len(self.distortion_coefficients.data) > _COEFFICIENTS[self.distortion_model]:
            raise ValueError(f"there are too many coefficients for {self.distortion_model}")


class Bearings:
    def __init__(self, settings: CameraSettings) -> None:
        self._field_of_view = settings.field_of_view
        self._calibration = _read(Path(settings.calibration)) if settings.calibration else None

    def of(self, x: float, y: float, size: tuple[int, int]) -> tuple[float, float] | None:
        """Azimuth to the right of the optical axis and elevation above it, in degrees.

        None if the optics are unknown, or were calibrated for a picture of another shape.
        """
        if self._calibration:
            ray = _undistorted(self._calibration, x, y, size)
        elif self._field_of_view:
            focal = size[0] / 2 / math.tan(math.radians(self._field_of_view) / 2)
            ray = (x - size[0] / 2) / focal, (y - size[1] / 2) / focal
        else:
            ray = None
        if ray is None:
            return None
        right, down = ray
        azimuth, elevation = math.atan(right), math.atan2(-down, math.hypot(right, 1))
        return round(math.degrees(azimuth), 2) + 0.0, round(math.degrees(elevation), 2) + 0.0


def _read(path: Path) -> _Calibration:
    try:
        # YAML 1.1 reads 1e-05 as text, so numbers are converted from text too.
        return msgspec.yaml.decode(path.read_bytes(), type=_Calibration, strict=False)
    except OSError as error:
        raise InputError(f"Cannot read the calibration {path}: {error.strerror}.") from None
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is not a ROS camera calibration: {error}.") from None
    except msgspec.DecodeError:
        raise InputError(f"The calibration {path} is not valid YAML.") from None


def _undistorted(
    calibration: _Calibration, x: float, y: float, size: tuple[int, int]
) -> tuple[float, float] | None:
    """Where a pixel's ray meets the plane at a depth of 1."""
    zoom_x, zoom_y = calibration.image_width / size[0], calibration.image_height / size[1]
    if abs(zoom_x / zoom_y - 1) > _SHAPE_TOLERANCE:
        return None
    point = np.array([[[x * zoom_x, y * zoom_y]]])
    matrix = np.reshape(calibration.camera_matrix.data, (3, 3))
    given = calibration.distortion_coefficients.data
    distortion = np.pad(given, (0, _COEFFICIENTS[calibration.distortion_model] - len(given)))
    if calibration.distortion_model == "equidistant":
        ray = cv2.fisheye.undistortPoints(point, matrix, distortion)
    else:
        # OpenCV 5 has folded the first of these into the second.
        undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
        ray = undistort(point, matrix, distortion, R=np.eye(3), P=np.eye(3), criteria=_CONVERGED)
    right, down = ray.ravel().tolist()
    return right, down
