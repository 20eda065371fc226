"""The image topic of a ROS 2 bag."""

from __future__ import annotations

from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.nodes.capture.sources.feed import Feed, Shots
from foveate.nodes.capture.sources.images import as_bgr, decode_image
from foveate.nodes.ros import message_types
from foveate.stream.errors import FoveateError, InputError

if TYPE_CHECKING:
    from rosbags.interfaces import Connection
    from rosbags.rosbag2 import Reader
    from rosbags.typesys.store import Typestore

_RAW, _COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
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
    "yuv422": (2, 1, cv2.COLOR_YUV2BGR_UYVY),
    "uyvy": (2, 1, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422_yuy2": (2, 1, cv2.COLOR_YUV2BGR_YUY2),
    "yuyv": (2, 1, cv2.COLOR_YUV2BGR_YUY2),
}


def open_bag(path: Path, name: str, topic: str | None) -> Feed:
    types = message_types()
    from rosbags.rosbag2 import Reader

    try:
        reader = Reader(path)
        reader.open()
    except Exception as error:  # rosbags lets SQLite's, YAML's and struct's errors through
        cause = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"{name} is not a whole ROS 2 bag: {cause}.") from None
    try:
        connections = _image_connections(reader, name, topic)
    except InputError:
        reader.close()
        raise
    total = sum(connection.msgcount for connection in connections)
    return Feed(name, _shots(reader, connections, types, name), connections[0].topic, None, total)


def _image_connections(reader: Reader, name: str, topic: str | None) -> list[Connection]:
    images = [c for c in reader.connections if c.msgtype in (_RAW, _COMPRESSED) and c.msgcount]
    topics = sorted({connection.topic for connection in images})
    if not topics:
        raise InputError(f"{name} holds no pictures.")
    chosen = [t for t in topics if topic is None or t.lstrip("/") == topic.lstrip("/")]
    if len(chosen) != 1:
        problem = f"no image topic {topic}" if topic else "several image topics"
        raise InputError(f"{name} has {problem}; set source.topic to one of {', '.join(topics)}.")
    return [connection for connection in images if connection.topic == chosen[0]]


def _shots(reader: Reader, connections: list[Connection], types: Typestore, name: str) -> Shots:
    count = 0
    with closing(reader):
        try:
            for connection, received, data in reader.messages(connections):
                message: Any = types.deserialize_cdr(data, connection.msgtype)
                if connection.msgtype == _RAW:
                    image = _raw_image(message, name)
                else:
                    image = as_bgr(decode_image(BytesIO(message.data), f"Frame {count} of {name}"))
                stamp = message.header.stamp
                yield (stamp.sec + stamp.nanosec / 1e9) or received / 1e9, image
                count += 1
        except FoveateError as error:
            raise FoveateError(str(error)) from None
        except Exception:
            raise FoveateError(f"{name} is damaged or cut off after {count} frames.") from None


def _raw_image(message: Any, name: str) -> Array:
    if message.encoding not in _ENCODINGS:
        raise FoveateError(f"{name} has the encoding {message.encoding}, which is no picture.")
    channels, depth, conversion = _ENCODINGS[message.encoding]
    rows = message.data.reshape(message.height, message.step)[:, : message.width * channels * depth]
    samples = rows.reshape(message.height, message.width, channels, depth)
    image = np.array(samples[..., 0 if message.is_bigendian else -1], order="C")  # the high bytes
    return as_bgr(image if conversion is None else cv2.cvtColor(image, conversion))
