"""Depth as the stages take it: uint16 millimetres along the optical axis, and 0 where unknown."""

import numpy as np

from foveate.kernels.arrays import Array
from foveate.stream.errors import InputError

_FARTHEST = 65_535  # millimetres; sensors give this value for what is beyond their reach
NO_OPTICS = "needs the camera's optics: give --field-of-view, --calibration or a camera_info."


def as_millimetres(depth: object) -> Array:
    """A copy of ROS's `16UC1`, which is in millimetres, or of its `32FC1`, which is in metres."""
    if not isinstance(depth, np.ndarray):
        raise InputError(f"Depth must be a NumPy array, not {type(depth).__name__}.")
    if depth.ndim < 2 or depth.shape[2:] not in ((), (1,)) or not depth.size:
        raise InputError(f"Depth must have one channel, not the shape {depth.shape}.")
    depth = depth.reshape(depth.shape[:2])
    if depth.dtype.kind == "f":
        depth = np.rint(depth.clip(0, _FARTHEST).astype(np.float32) * 1000)
    elif depth.dtype.newbyteorder("=") != np.uint16:
        raise InputError(f"Depth must be uint16 millimetres or float metres, not {depth.dtype}.")
    return np.ascontiguousarray(np.where(depth < _FARTHEST, depth, 0), np.uint16)  # NaN too


def check_aligned(depth: Array, image: Array) -> None:
    if depth.shape != image.shape[:2]:
        sizes = ("{1}×{0}".format(*array.shape) for array in (depth, image))
        raise InputError(
            "The depth is {} and the picture {}, so they are not aligned.".format(*sizes)
        )
