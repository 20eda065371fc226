"""The pixels of ROS's `sensor_msgs/Image`, as BGR."""

from typing import Any

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.nodes.capture.sources.images import as_bgr, bits_in_use
from foveate.stream.errors import FoveateError

# Channels, bytes in each, and the conversion. OpenCV names a Bayer pattern by its second row.
_ENCODINGS: dict[str, tuple[int, int, int | None]] = {
    f"{name}{8 * depth}": (channels, depth, conversion)
    for name, channels, conversion in (
        ("mono", 1, None),
        ("bgr", 3, None),
        ("rgb", 3, cv2.COLOR_RGB2BGR),
        ("bgra", 4, cv2.COLOR_BGRA2BGR),  # cameras leave anything in the fourth channel
        ("rgba", 4, cv2.COLOR_RGBA2BGR),
        ("bayer_rggb", 1, cv2.COLOR_BayerBG2BGR),
        ("bayer_bggr", 1, cv2.COLOR_BayerRG2BGR),
        ("bayer_gbrg", 1, cv2.COLOR_BayerGR2BGR),
        ("bayer_grbg", 1, cv2.COLOR_BayerGB2BGR),
    )
    for depth in (1, 2)
} | {
    "8UC1": (1, 1, None),
    "8UC3": (3, 1, None),
    "8UC4": (4, 1, cv2.COLOR_BGRA2BGR),
    "yuv422": (2, 1, cv2.COLOR_YUV2BGR_UYVY),
    "uyvy": (2, 1, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422_yuy2": (2, 1, cv2.COLOR_YUV2BGR_YUY2),
    "yuyv": (2, 1, cv2.COLOR_YUV2BGR_YUY2),
}
# A plane of brightness, and below it one of half its height for both colours.
_PLANAR = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}


class RawImages:
    """Converts the messages of one topic."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._bits = 8  # the most that any picture has used, so that a dark one stays dark

    def __call__(self, message: Any) -> Array:
        if message.encoding in _PLANAR:
            return as_bgr(cv2.cvtColor(_planes(message), _PLANAR[message.encoding]))
        if message.encoding not in _ENCODINGS:
            raise FoveateError(
                f"{self._name} has the encoding {message.encoding}, which foveate does not read."
            )
        channels, depth, conversion = _ENCODINGS[message.encoding]
        rows = message.data.reshape(message.height, message.step)
        image = np.array(rows[:, : message.width * channels * depth], order="C")
        if depth == 2:
            image = image.view(">u2" if message.is_bigendian else "<u2")
        image = image.reshape(message.height, message.width, channels)
        if depth == 2:
            self._bits = max(self._bits, bits_in_use(image[..., :3]))
            image = (image >> (self._bits - 8)).astype(np.uint8)
        return as_bgr(image if conversion is None else cv2.cvtColor(image, conversion))


def _planes(message: Any) -> Array:
    """Some drivers give a `step` of one and a half widths, so that `height` steps are all data."""
    unpadded = 2 * message.data.size == 3 * message.width * message.height
    rows = message.data.reshape(-1, message.width if unpadded else message.step)
    return np.ascontiguousarray(rows[:, : message.width])
