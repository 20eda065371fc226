"""The image topic of a ROS 2 bag."""

from collections.abc import Callable, Iterable
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foveate.nodes.capture.sources.dates import real_date
from foveate.nodes.capture.sources.feed import Feed, Shot, Shots
from foveate.nodes.capture.sources.images import as_bgr, decode_image
from foveate.nodes.capture.sources.ros_images import RawImages
from foveate.nodes.ros import message_types
from foveate.stream.errors import FoveateError, InputError
from foveate.stream.messages import Header

if TYPE_CHECKING:
    from rosbags.interfaces import Connection
    from rosbags.rosbag2 import Reader
    from rosbags.typesys.store import Typestore

type Messages = Iterable[tuple[Connection, int, bytes]]
type Wanted = Callable[[Reader, list[Connection]], Messages]

_RAW, _COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"


def open_bag(path: Path, name: str, topic: str | None, wanted: Wanted | None = None) -> Feed:
    """`wanted` picks the messages to read, in place of `Reader.messages`."""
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
    messages = wanted(reader, connections) if wanted else reader.messages(connections)
    return Feed(name, _shots(reader, messages, types, name), connections[0].topic, None, total)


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


def _shots(reader: Reader, messages: Messages, types: Typestore, name: str) -> Shots:
    count, raw_image = 0, RawImages(name)
    with closing(reader):
        try:
            for connection, received, data in messages:
                message: Any = types.deserialize_cdr(data, connection.msgtype)
                if connection.msgtype == _RAW:
                    image = raw_image(message)
                else:
                    image = as_bgr(decode_image(BytesIO(message.data), f"Frame {count} of {name}"))
                stamp = message.header.stamp
                header = Header(stamp.sec * 10**9 + stamp.nanosec, message.header.frame_id)
                date = real_date(header.nanoseconds / 10**9) or real_date(received / 10**9)
                yield Shot((header.nanoseconds or received) / 10**9, image, header, date=date)
                count += 1
        except FoveateError as error:
            raise FoveateError(str(error)) from None
        except Exception:
            raise FoveateError(f"{name} is damaged or cut off after {count} frames.") from None
