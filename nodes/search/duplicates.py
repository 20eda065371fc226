"""Whether two views were cut from one picture, and are not merely of look-alikes."""

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import project, similarity
from foveate.kernels.matching.appearance import rectify
from foveate.kernels.segmentation.masks import fill
from foveate.nodes.database.view import View

_SIDE = 200  # pixels at which they are compared, at most
_SLACK = np.ones((3, 3), np.uint8)  # a pose may be a pixel off
_LEVELS = 14  # grey levels by which compression and resampling change a pixel
_SHARED = 0.7  # share of the smaller outline that both must cover


def is_same_picture(first: View, second: View, pose: Array) -> bool:
    """Whether no spot differs where both outlines lie. `pose` takes the first to the second."""
    step = max(max(first.image.shape[:2]) / _SIDE, 1.0)
    height, width = (max(int(side / step), 1) for side in first.image.shape[:2])
    pictures, masks = [], []
    for view, to_view in (first, similarity(step, 0, 0)), (second, pose @ similarity(step, 0, 0)):
        pictures.append(cv2.GaussianBlur(rectify(view.image, to_view, (width, height)), (0, 0), 1))
        masks.append(fill(project(np.linalg.inv(to_view), view.outline), (height, width)))
    shared = cv2.bitwise_and(masks[0], masks[1])
    if np.count_nonzero(shared) <= _SHARED * min(map(np.count_nonzero, masks)):
        return False
    inner = cv2.erode(shared, _SLACK, iterations=3, borderValue=(0,)) > 0
    excess = [cv2.subtract(a, cv2.dilate(b, _SLACK)) for a, b in (pictures, pictures[::-1])]
    return bool(inner.any() and np.maximum(*excess)[inner].max() <= _LEVELS)
