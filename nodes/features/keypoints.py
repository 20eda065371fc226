"""SIFT on one region of a frame, in the detail that it needs."""

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.resizing import shrink
from foveate.kernels.sift.detect import sift
from foveate.kernels.sift.keypoints import Keypoints
from foveate.nodes.scenes import picture_size
from foveate.stream.messages import Scene

_MARGIN = 8  # pixels of context around a region
_FINEST_AREA = 280 * 280  # pixels; a larger region is read without doubling
_CONTRAST = 0.03  # SIFT's threshold; below the usual 0.04, to keep fainter keypoints
_REAL_DETAIL = 1.5  # times the picture's size, from which the frame is read instead of doubling


def keypoints_within(
    outline: Array, scene: Scene, image: Array, limit: int, *, coarse: bool = False
) -> Keypoints:
    """At twice the picture's detail, unless `coarse` or large. `image` may be empty."""
    size = picture_size(scene)
    x0, y0 = np.clip(outline.min(axis=0) - _MARGIN, 0, size).astype(int).tolist()
    x1, y1 = np.clip(outline.max(axis=0) + _MARGIN, 0, size).astype(int).tolist()
    if len(outline) < 3 or x1 <= x0 or y1 <= y0:
        return Keypoints.empty()
    fine = not coarse and (x1 - x0) * (y1 - y0) <= _FINEST_AREA
    detail = max(image.shape[:2]) / max(size)
    zoom = 2 if fine and detail >= _REAL_DETAIL else 1
    if zoom == 2:  # the frame has real detail to offer
        u0, v0, u1, v1 = (round(edge * detail) for edge in (x0, y0, x1, y1))
        grey = cv2.cvtColor(image[v0:v1, u0:u1], cv2.COLOR_BGR2GRAY)
        grey = shrink(grey, (2 * (x1 - x0), 2 * (y1 - y0)))
    else:
        grey = cv2.cvtColor(scene.picture[y0:y1, x0:x1], cv2.COLOR_BGR2GRAY)
    mask = cv2.fillPoly(np.zeros_like(grey), [((outline - (x0, y0)) * zoom).astype(np.int32)], (1,))
    found = sift(grey, mask, upsample=fine and zoom == 1, contrast=_CONTRAST, limit=limit)
    return found.moved(1 / zoom, x0 + 0.5 / zoom - 0.5, y0 + 0.5 / zoom - 0.5)
