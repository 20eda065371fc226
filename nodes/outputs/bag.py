"""Results as a ROS 2 bag of vision_msgs' 2-D and 3-D detections."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Final

lazy from rosbags.interfaces import Connection
lazy from rosbags.rosbag2 import Writer

from foveate.nodes.outputs.sink import Sink
from foveate.nodes.outputs.writable import check_writable
from foveate.nodes.ros import detections_2d, detections_3d, message_types, serialized
from foveate.nodes.settings.camera import CameraSettings
from foveate.stream.errors import FoveateError, InputError
from foveate.stream.messages import Header, Recognized

TOPIC = "/foveate/detections"
TOPIC_3D = "/foveate/detections_3d"  # from the first position on
_BAG_VERSION: Final = 8  # ROS 2 Humble cannot read 9


class BagOut(Sink):
    def __init__(self, path: Path | str, camera: CameraSettings | None = None) -> None:
        self._path, self._camera = Path(path), camera or CameraSettings()
        self._types = message_types()
        if self._path.exists():
            raise InputError(f"{path} exists, and a bag needs a new folder.")
        check_writable(self._path)
        self._writer: Writer | None = None
        self._topics: dict[str, Connection] = {}
        self._logged, self._time = -1, 0  # the last message's time in the bag, and in its result

    def write(self, recognized: Recognized) -> None:
        result = recognized.result
        time = round(result.time * 1e6) * 1000
        given = recognized.header or Header(time)
        # A bag plays in the order of its own times, so those must rise even where stamps do not.
        rises = given.nanoseconds > max(self._logged, 0)
        self._logged = given.nanoseconds if rises else max(self._logged, 0) + time - self._time
        self._time = time
        self._put(TOPIC, detections_2d(result, given, self._camera))
        if TOPIC_3D in self._topics or any(thing.position for thing in result.objects):
            self._put(TOPIC_3D, detections_3d(result, given, self._camera))

    def close(self) -> None:
        if self._writer:
            with self._writing():
                self._writer.close()
            self._writer = None

    def _put(self, topic: str, message: Any) -> None:
        with self._writing():
            writer = self._writer or self._open()
            if topic not in self._topics:
                kind = message.__msgtype__
                self._topics[topic] = writer.add_connection(topic, kind, typestore=self._types)
            writer.write(self._topics[topic], self._logged, serialized(message))

    def _open(self) -> Writer:
        writer = Writer(self._path, version=_BAG_VERSION)
        writer.open()
        self._writer = writer
        return writer

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise FoveateError(f"Cannot write to {self._path}: {error}.") from None
