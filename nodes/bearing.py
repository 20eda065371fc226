"""The direction in which a pixel lies, seen from the camera."""

import logging
import math
from itertools import product
from pathlib import Path

from foveate.nodes.calibration import from_camera_info, read_calibration
from foveate.nodes.capture.upright import from_upright, to_upright
from foveate.nodes.lens import Lens
from foveate.nodes.settings.camera import CameraSettings
from foveate.stream.messages import CameraInfo

# share by which the aspect ratios of a frame and its calibration may differ, for rounded sizes
_SHAPE_TOLERANCE = 0.01


class Bearings:
    """Turns pixels into directions.

    Pixels and sizes are those of the upright picture. A calibration describes the picture as the
    camera gives it, before any mirror and rotation.
    """

    def __init__(self, settings: CameraSettings, info: CameraInfo | None = None) -> None:
        """`info` came with the frames, and counts where the settings name no optics."""
        self._camera = settings
        self._lens = None
        if settings.calibration:
            self._lens = Lens(read_calibration(Path(settings.calibration)))
        elif info and any(info.k) and not settings.field_of_view:
            self._lens = Lens(from_camera_info(info))
        self.known = bool(self._lens or settings.field_of_view)

    def of(self, x: float, y: float, size: tuple[int, int]) -> tuple[float, float] | None:
        """Azimuth to the right of the optical axis and elevation above it, in degrees."""
        ray = self.ray(x, y, size)
        if ray is None:
            return None
        right, down = ray
        azimuth, elevation = math.atan(right), math.atan2(-down, math.hypot(right, 1))
        return round(math.degrees(azimuth), 2) + 0.0, round(math.degrees(elevation), 2) + 0.0

    def ray(self, x: float, y: float, size: tuple[int, int]) -> tuple[float, float] | None:
        """Where a pixel's ray meets the plane at a depth of 1, to the right and down.

        None if the optics are unknown, or their calibration does not hold for this pixel.
        """
        right, down = x - size[0] / 2, y - size[1] / 2
        if self._camera.field_of_view:
            focal = size[0] / 2 / math.tan(math.radians(self._camera.field_of_view) / 2)
            return right / focal, down / focal
        if self._lens is None or not self._fits(self._lens, size):
            return None
        right, down = from_upright(right, down, self._camera)
        (width, height), own = self._lens.size, self._own_size(size)
        ray = self._lens.ray((right / own[0] + 0.5) * width, (down / own[1] + 0.5) * height)
        return ray and to_upright(*ray, self._camera)

    def misfit(self, size: tuple[int, int]) -> str | None:
        """Why some or all of a picture of this size has no bearings, despite a calibration."""
        if self._lens is None:
            return None
        subject = f"The calibration {self._camera.calibration or 'in camera_info'}"
        if not self._fits(self._lens, size):
            calibrated, own = ("{}×{}".format(*s) for s in (self._lens.size, self._own_size(size)))
            return f"{subject} is for {calibrated} and does not fit {own}, so it gives no bearing."
        if not all(self.ray(x, y, size) for x, y in product((0, size[0]), (0, size[1]))):
            return f"{subject} does not fit the picture's rim, so objects there have no bearing."
        return None

    def _own_size(self, size: tuple[int, int]) -> tuple[int, int]:
        return (size[1], size[0]) if self._camera.quarter_turns % 2 else size

    def _fits(self, lens: Lens, size: tuple[int, int]) -> bool:
        width, height = self._own_size(size)
        return abs(lens.size[0] * height / (lens.size[1] * width) - 1) <= _SHAPE_TOLERANCE


class FitCheck:
    """Says, once, where a calibration does not fit the pictures."""

    def __init__(self, settings: CameraSettings) -> None:
        self._settings = settings
        self._bearings: Bearings | None = None
        self._size: tuple[int, int] | None = None
        self._said: set[str] = set()

    def __call__(self, size: tuple[int, int]) -> None:
        if size == self._size:
            return
        self._size = size
        # Read at the first result, as a machine that gets none need not have the calibration.
        self._bearings = self._bearings or Bearings(self._settings)
        if (misfit := self._bearings.misfit(size)) and misfit not in self._said:
            self._said.add(misfit)
            logging.getLogger("foveate").warning(misfit)
