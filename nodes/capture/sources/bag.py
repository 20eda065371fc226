"""The image topic of a ROS 2 bag."""

from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

lazy from rosbags.interfaces import Connection
lazy from rosbags.rosbag2 import Reader
lazy from rosbags.typesys.store import Typestore

from foveate.nodes.capture.sources.dates import real_date
from foveate.nodes.capture.sources.feed import Feed, Shot, Shots
from foveate.nodes.capture.sources.ros_images import (
    RawImages,
    camera_info,
    camera_info_topic,
    header_of,
)
from foveate.nodes.ros import message_types
from foveate.stream.errors import FoveateError, InputError
from foveate.stream.messages import CameraInfo

type Messages = Iterable[tuple[Connection, int, bytes]]
type Wanted = Callable[[Reader, list[Connection]], Messages]

_RAW, _COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
_INFO = "sensor_msgs/msg/CameraInfo"


def open_bag(
    path: Path, name: str, topic: str | None, wanted: Wanted | None = None, depth: str | None = None
) -> Feed:
    """Open a bag's image topic. `topic` is needed only if it has several besides `depth`.

    `wanted` picks the messages to read, in place of `Reader.messages`.
    """
    types, reader = message_types(), open_reader(path, name)
    try:
        connections = image_connections(reader, name, topic, besides=depth)
        info = _camera_info(reader, connections, name)
    except InputError:
        reader.close()
        raise
    total = sum(connection.msgcount for connection in connections)
    messages = wanted(reader, connections) if wanted else reader.messages(connections)
    shots = _shots(reader, messages, types, name, info)
    return Feed(name, shots, connections[0].topic, None, total)


def open_reader(path: Path, name: str) -> Reader:
    try:
        reader = Reader(path)
        reader.open()
    except Exception as error:  # rosbags lets SQLite's, YAML's and struct's errors through
        cause = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"{name} is not a whole ROS 2 bag: {cause}.") from None
    return reader


def image_connections(
    reader: Reader, name: str, topic: str | None, besides: str | None = None, setting: str = "topic"
) -> list[Connection]:
    images = [c for c in reader.connections if c.msgtype in (_RAW, _COMPRESSED) and c.msgcount]
    topics = sorted({c.topic for c in images if topic or not _is_named(c.topic, besides)})
    if not topics:
        raise InputError(f"{name} holds no pictures.")
    chosen = [t for t in topics if topic is None or _is_named(t, topic)]
    if len(chosen) != 1:
        problem = f"no image topic {topic}" if topic else "several image topics"
        choice = ", ".join(topics)
        raise InputError(f"{name} has {problem}; set source.{setting} to one of {choice}.")
    return [connection for connection in images if connection.topic == chosen[0]]


def _is_named(topic: str, name: str | None) -> bool:
    return name is not None and topic.lstrip("/") == name.lstrip("/")


def _camera_info(reader: Reader, images: list[Connection], name: str) -> CameraInfo | None:
    """The calibration beside the image topic, or else one of the same optical frame."""
    topic = images[0].topic
    infos = [c for c in reader.connections if c.msgtype == _INFO and c.msgcount]
    beside = camera_info_topic(topic)

    def first(connection: Connection) -> Any:
        data = next(reader.messages([connection]))[2]
        return message_types().deserialize_cdr(data, connection.msgtype)

    try:
        for connection in sorted(infos, key=lambda c: c.topic != beside):
            info = first(connection)
            same_frame = info.header.frame_id == first(images[0]).header.frame_id != ""
            if same_frame or connection.topic == beside:
                return camera_info(info, topic)
    except Exception:
        raise InputError(f"{name} is damaged or cut off.") from None
    return None


def _shots(
    reader: Reader, messages: Messages, types: Typestore, name: str, info: CameraInfo | None
) -> Shots:
    count, picture_of = 0, RawImages(name)
    with closing(reader):
        try:
            for connection, received, data in messages:
                message: Any = types.deserialize_cdr(data, connection.msgtype)
                image, header = picture_of(message), header_of(message)
                date = real_date(header.nanoseconds / 10**9) or real_date(received / 10**9)
                stamp = (header.nanoseconds or received) / 10**9
                yield Shot(stamp, image, header, date=date, camera_info=info)
                count += 1
        except FoveateError as error:
            raise FoveateError(str(error)) from None
        except Exception:
            raise FoveateError(f"{name} is damaged or cut off after {count} frames.") from None
