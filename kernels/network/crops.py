"""How a box is shown to the mask head."""

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.resizing import shrink
from foveate.kernels.network.architecture import CROP, INNER, MASK_STRIDE


def crop_pose(box: Array) -> Array:
    """The affine pose from the crop to the picture. A long box is widened halfway to a square."""
    sides = np.maximum(box[2:] - box[:2], 2.0)
    steps = np.sqrt(sides * sides.max()) / INNER
    origin = (box[:2] + box[2:]) / 2 - steps * (CROP - 1) / 2
    return np.array([[steps[0], 0, origin[0]], [0, steps[1], origin[1]], [0, 0, 1]], np.float64)


def cut_crop(picture: Array, pose: Array) -> Array:
    """Beyond the picture's border, the border goes on."""
    steps, origin = np.diag(pose)[:2], pose[:2, 2]
    size = np.array(picture.shape[1::-1])
    low = np.clip(origin - steps, 0, size - 1).astype(int)
    high = np.clip(origin + steps * (CROP + 1), low + 1, size).astype(int)
    part = picture[low[1] : high[1], low[0] : high[0]]
    # Averaging first, as a warp alone would alias.
    smaller = np.maximum((high - low) // np.maximum(steps // 1, 1), 1).astype(int)
    zoom = smaller / (high - low)
    affine = np.c_[np.diag(steps * zoom), (origin - low + 0.5) * zoom - 0.5]
    return cv2.warpAffine(
        shrink(part, (int(smaller[0]), int(smaller[1]))),
        affine,
        (CROP, CROP),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )


def box_map(box: Array, pose: Array) -> Array:
    """The share of each of the mask's cells that the box covers."""
    cells = CROP // MASK_STRIDE
    halves = (box[2:] - box[:2]) / np.diag(pose)[:2] / MASK_STRIDE / 2
    across, down = np.clip(halves[:, None] + 0.5 - abs(np.arange(cells) - (cells - 1) / 2), 0, 1)
    return np.outer(down, across).astype(np.float32)
