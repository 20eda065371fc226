"""`foveate.sift`."""

import cv2

from foveate.kernels.arrays import Array
from foveate.kernels.sift import detect
from foveate.kernels.sift.keypoints import Keypoints
from foveate.nodes.capture.sources.images import as_bgr
from foveate.stream.errors import InputError


def sift(image: Array, *, mask: Array | None = None, limit: int | None = None) -> Keypoints:
    """The SIFT keypoints of a grey or BGR image, strongest first.

    `mask` has the image's height and width, and is zero where no keypoint is wanted.
    `limit` keeps only that many.
    """
    grey = cv2.cvtColor(as_bgr(image), cv2.COLOR_BGR2GRAY)
    if mask is not None and mask.shape != grey.shape:
        raise InputError(f"The mask has the shape {mask.shape}, but the image {grey.shape}.")
    if limit is not None and limit < 1:
        raise InputError(f"The limit must be at least 1, not {limit}.")
    return detect.sift(grey, mask, limit=limit)
