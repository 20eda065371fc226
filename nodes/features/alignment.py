"""Long things are stood upright for the network, which would see each angle as another thing."""

import math

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import as_points, project

_LONG = 2.0  # the ratio of a shape's axes from which they give it a direction
_TILT = math.radians(20)  # the largest that is left as it is, since the network tolerates it
_MARGIN = 0.3  # of a thing's length, on each side; more than the network's crop takes


def tilt(outline: Array) -> float:
    """The angle of a long shape's axis from the vertical. Slight tilts and round shapes give 0."""
    moments = cv2.moments(as_points(outline))
    xx, xy, yy = moments["mu20"], moments["mu11"], moments["mu02"]
    spread, angle = math.hypot(yy - xx, 2 * xy), math.atan2(2 * xy, yy - xx) / 2
    long = xx + yy + spread > _LONG**2 * (xx + yy - spread)
    return angle if long and abs(angle) > _TILT else 0.0


def stand_upright(picture: Array, outline: Array) -> tuple[Array, Array]:
    """A picture in which the outlined thing has no tilt, and the pose from `picture` to that."""
    if not (angle := tilt(outline)):
        return picture, np.eye(3)
    cos, sin = math.cos(angle), math.sin(angle)
    pose = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    turned = project(pose, outline)
    sides = np.ptp(turned, axis=0)
    margin = _MARGIN * sides.max()
    pose[:2, 2] = margin - turned.min(axis=0)
    size = np.ceil(sides + 2 * margin).astype(int).tolist()
    return cv2.warpAffine(picture, pose[:2], size, borderMode=cv2.BORDER_REPLICATE), pose
