"""The ray that a calibrated lens sends to a pixel.

A distortion polynomial holds only out to where it was fitted. Further out it folds back, so that a
pixel has no ray or a false one, and OpenCV's `undistortPoints` returns a number all the same. Here
the model is inverted only as far as it keeps rising, and the ray is checked by projecting it.
"""

import math

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.nodes.calibration import Calibration

_ANGLES = np.radians(np.linspace(0, 89.9, 4000))  # from the axis; neither model looks backwards
_RADIAL = [0, 1, 4, 5, 6, 7]  # the places of k1 to k6 among a pinhole's coefficients
_STEPS = 10  # of Newton's method, before a pixel counts as having no ray
_TOLERANCE = 0.01  # pixels by which a ray's projection may miss
_NO_MOTION, _UNIT_CAMERA = np.zeros(3), np.eye(3)


class Lens:
    def __init__(self, calibration: Calibration) -> None:
        self.size = calibration.image_width, calibration.image_height
        self._is_fisheye = calibration.is_fisheye
        self._matrix = calibration.camera_matrix.data
        self._coefficients = np.array(calibration.coefficients)
        radii = self._radii_of(_ANGLES)
        rising = int(np.argmin(np.append(np.diff(radii) > 0, False))) + 1
        self._angles, self._radii = _ANGLES[:rising], radii[:rising]

    def ray(self, x: float, y: float) -> tuple[float, float] | None:
        """Where a pixel's ray meets the plane at a depth of 1. None beyond the model's reach."""
        focal_x, skew, centre_x, _, focal_y, centre_y = self._matrix[:6]
        down = (y - centre_y) / focal_y
        seen = np.array([(x - centre_x - skew * down) / focal_x, down])
        radius = math.hypot(*seen)
        if radius > self._radii[-1]:
            return None
        ray = seen * math.tan(np.interp(radius, self._radii, self._angles)) / (radius or 1)
        return (ray[0], ray[1]) if self._is_fisheye else self._refined(ray, seen)

    def _radii_of(self, angles: Array) -> Array:
        """How far from the centre rays land, in focal lengths, by the radial terms alone."""
        polynomial = np.polynomial.polynomial.polyval
        if self._is_fisheye:
            return np.asarray(angles * polynomial(angles**2, [1, *self._coefficients]))
        k = np.pad(self._coefficients, (0, 3))[_RADIAL]
        slopes = np.tan(angles)
        gain = polynomial(slopes**2, [1, *k[:3]]) / polynomial(slopes**2, [1, *k[3:]])
        return np.asarray(slopes * gain)

    def _refined(self, ray: Array, seen: Array) -> tuple[float, float] | None:
        """Newton's method, for the terms that are not radial."""
        for _ in range(_STEPS):
            if math.hypot(*ray) > math.tan(self._angles[-1]):
                break
            landed, slopes = cv2.projectPoints(
                np.array([[*ray, 1.0]]), _NO_MOTION, _NO_MOTION, _UNIT_CAMERA, self._coefficients
            )
            miss = seen - landed.ravel()
            if math.hypot(*miss) * self._matrix[0] < _TOLERANCE:
                return ray[0], ray[1]
            ray = ray + np.linalg.lstsq(slopes[:, 3:5], miss)[0]  # by the translation's x and y
        return None
