"""The pixels of ROS's `sensor_msgs/Image`, as BGR or as depth, and its `CameraInfo`."""

from io import BytesIO
from pathlib import PurePosixPath
from typing import Any

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.nodes.capture.depth import as_millimetres
from foveate.nodes.capture.sources.images import as_bgr, bits_in_use, decode_image
from foveate.stream.errors import FoveateError, InputError
from foveate.stream.messages import CameraInfo, Header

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
_DEPTHS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_PNG = b"\x89PNG"


class RawImages:
    """Converts the messages of one topic: each an `Image` or a `CompressedImage`."""

    def __init__(self, name: str) -> None:
        self._name, self._count = name, -1
        self._bits = 8  # the most that any picture has used, so that a dark one stays dark

    def __call__(self, message: Any) -> Array:
        self._count += 1
        if not hasattr(message, "encoding"):
            subject = f"Frame {self._count} of {self._name}"
            return as_bgr(decode_image(BytesIO(message.data), subject))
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


def depth_image(message: Any, name: str) -> Array:
    """Millimetres, from an `Image` or from image_transport's `compressedDepth`."""
    if not hasattr(message, "encoding"):
        return _compressed_depth(message, name)
    if message.encoding not in _DEPTHS:
        raise InputError(f"{name} has the encoding {message.encoding}; depth is 16UC1 or 32FC1.")
    kind = np.dtype(_DEPTHS[message.encoding]).newbyteorder(">" if message.is_bigendian else "<")
    rows = message.data.reshape(message.height, message.step)
    return as_millimetres(np.array(rows[:, : message.width * kind.itemsize], order="C").view(kind))


def camera_info(message: Any, image_topic: str) -> CameraInfo | None:
    """The calibration in a message, or None if the camera was never calibrated.

    By ROS's convention an `image_rect` topic is rectified, so its projection matrix applies.
    """
    k, d, model = message.k, message.d, message.distortion_model or "plumb_bob"
    if "image_rect" in image_topic and message.p[0]:
        k, d, model = np.reshape(message.p, (3, 4))[:, :3], (), "plumb_bob"
    if not k[0]:
        return None
    return CameraInfo(int(message.width), int(message.height), k, d, model)


def header_of(message: Any) -> Header:
    stamp = message.header.stamp
    return Header(stamp.sec * 10**9 + stamp.nanosec, message.header.frame_id)


def camera_info_topic(image_topic: str) -> str:
    """Where image_transport puts a topic's calibration."""
    return str(PurePosixPath(image_topic.removesuffix("/compressed")).parent / "camera_info")


def _compressed_depth(message: Any, name: str) -> Array:
    """Decode `compressedDepth`: a header, then a 16-bit PNG.

    For 32FC1 the PNG holds inverse depth, and the header its scale and offset.
    """
    start = bytes(message.data[:32]).find(_PNG)
    pixels = cv2.imdecode(message.data[start:], cv2.IMREAD_UNCHANGED) if start >= 0 else None
    if pixels is None or pixels.dtype != np.uint16 or pixels.ndim != 2:
        raise InputError(f"{name} is compressed as `{message.format}`, and is no 16-bit PNG.")
    if not (start and message.format.startswith("32FC1")):
        return as_millimetres(pixels)
    scale, offset = np.frombuffer(bytes(message.data[4:12]), "<f4")
    return as_millimetres(
        np.divide(scale, pixels - offset, np.zeros(pixels.shape), where=pixels > 0)
    )


def _planes(message: Any) -> Array:
    """The rows of an NV12 or NV21 image, without padding.

    Some drivers give a `step` of 1.5 widths, which is not the length of a row.
    """
    unpadded = 2 * message.data.size == 3 * message.width * message.height
    rows = message.data.reshape(-1, message.width if unpadded else message.step)
    return np.ascontiguousarray(rows[:, : message.width])
