"""A part of a photo at the size at which it is worth describing, with its keypoints."""

from dataclasses import dataclass

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import project, similarity
from foveate.kernels.geometry.resizing import reduce
from foveate.kernels.sift.detect import sift
from foveate.kernels.sift.keypoints import Keypoints

DOUBLED_BELOW = 250_000  # pixels; a smaller picture is doubled to find its finest keypoints
# So many keypoints are kept, and one more for so many pixels. Weaker ones add little but time.
LEAST_KEYPOINTS, PIXELS_A_KEYPOINT = 750, 550
CONTRAST = 0.025  # below SIFT's usual 0.04, for dark and faded print


@dataclass(frozen=True, slots=True)
class Detail:
    picture: Array
    pose: Array  # from the picture to the photo
    keypoints: Keypoints  # pixels of the picture

    @classmethod
    def of(cls, photo: Array, outline: Array, pixels: float) -> Detail:
        """The box around an outline, in at most so many pixels."""
        x0, y0, x1, y1 = _box(photo, outline)
        picture, zoom = reduce(photo[y0:y1, x0:x1], (pixels / ((x1 - x0) * (y1 - y0))) ** 0.5)
        pose = similarity(1 / zoom, x0 + 0.5 / zoom - 0.5, y0 + 0.5 / zoom - 0.5)
        limit = LEAST_KEYPOINTS + picture[..., 0].size // PIXELS_A_KEYPOINT
        return cls(picture, pose, describe(picture, limit))

    @staticmethod
    def fineness(photo: Array, outline: Array, pixels: float) -> float:
        """What `finest` would be for that detail."""
        x0, y0, x1, y1 = _box(photo, outline)
        area = (x1 - x0) * (y1 - y0)
        return _doubling(min(area, pixels)) * min(1.0, float(pixels / area) ** 0.5)

    @property
    def zoom(self) -> float:
        return float(1 / self.pose[0, 0])

    @property
    def finest(self) -> float:
        """The samples that SIFT took along one pixel of the photo."""
        return _doubling(self.picture[..., 0].size) * self.zoom

    def to_photo(self, points: Array) -> Array:
        return project(self.pose, points)


def describe(picture: Array, limit: int | None = None) -> Keypoints:
    """The keypoints of a BGR picture, found alike in photos that teach and photos that ask."""
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    return sift(grey, upsample=_doubling(grey.size) > 1, contrast=CONTRAST, limit=limit)


def _doubling(pixels: float) -> int:
    return 2 if pixels < DOUBLED_BELOW else 1


def _box(photo: Array, outline: Array) -> tuple[int, int, int, int]:
    """At least one pixel of the photo."""
    size = np.array(photo.shape[1::-1])
    low = np.clip(outline.min(axis=0), 0, size - 1).astype(int)
    x1, y1 = np.clip(outline.max(axis=0) + 1, low + 1, size).astype(int).tolist()
    return int(low[0]), int(low[1]), x1, y1
