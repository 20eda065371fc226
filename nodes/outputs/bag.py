"""Results as a ROS 2 bag of vision_msgs/Detection2DArray."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final

import numpy as np

from foveate.nodes.outputs.sink import Sink
from foveate.nodes.outputs.writable import check_writable
from foveate.nodes.position.mounting import in_camera_frame
from foveate.nodes.ros import message_types
from foveate.nodes.settings.camera import CameraSettings
from foveate.stream.errors import FoveateError, InputError
from foveate.stream.messages import Header, Recognized
from foveate.stream.results import Sighting

if TYPE_CHECKING:
    from rosbags.rosbag2 import Writer

TOPIC = "/foveate/detections"
_TYPE = "vision_msgs/msg/Detection2DArray"
_BAG_VERSION: Final = 8  # ROS 2 Humble cannot read 9


class BagOut(Sink):
    def __init__(self, path: Path | str, camera: CameraSettings | None = None) -> None:
        self._path, self._camera = Path(path), camera or CameraSettings()
        self._types = message_types()
        if self._path.exists():
            raise InputError(f"{path} exists, and a bag needs a new folder.")
        check_writable(self._path)
        self._writer: Writer | None = None
        self._logged, self._time = -1, 0  # the last message's time in the bag, and in its result

    def write(self, recognized: Recognized) -> None:
        result = recognized.result
        time = round(result.time * 1e6) * 1000
        given = recognized.header or Header(time)
        # A bag plays in the order of its own times, so those must rise even where stamps do not.
        rises = given.nanoseconds > max(self._logged, 0)
        self._logged = given.nanoseconds if rises else max(self._logged, 0) + time - self._time
        self._time = time
        stamp = self._make("builtin_interfaces/Time", *divmod(given.nanoseconds, 10**9))
        header = self._make("std_msgs/Header", stamp, given.frame_id)
        detections = [self._detection(header, thing) for thing in result.objects]
        message = self._make("vision_msgs/Detection2DArray", header, detections)
        with self._writing():
            writer = self._writer or self._open()
            writer.write(self._topic, self._logged, self._types.serialize_cdr(message, _TYPE))

    def close(self) -> None:
        if self._writer:
            with self._writing():
                self._writer.close()
            self._writer = None

    def _open(self) -> Writer:
        from rosbags.rosbag2 import Writer

        writer = Writer(self._path, version=_BAG_VERSION)
        writer.open()
        self._writer = writer
        self._topic = writer.add_connection(TOPIC, _TYPE, typestore=self._types)
        return writer

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise FoveateError(f"Cannot write to {self._path}: {error}.") from None

    def _detection(self, header: object, thing: Sighting) -> object:
        make = self._make
        x0, y0, x1, y1 = thing.box
        middle = make("vision_msgs/Point2D", (x0 + x1) / 2, (y0 + y1) / 2)
        centre = make("vision_msgs/Pose2D", middle, 0.0)
        box = make("vision_msgs/BoundingBox2D", centre, x1 - x0, y1 - y0)
        return make("vision_msgs/Detection2D", header, self._results(thing), box, str(thing.track))

    def _results(self, thing: Sighting) -> list[object]:
        make = self._make
        pose = make("geometry_msgs/PoseWithCovariance", self._pose(thing), np.zeros(36))
        guess = make("vision_msgs/ObjectHypothesis", thing.name or str(thing.id), thing.confidence)
        return [make("vision_msgs/ObjectHypothesisWithPose", guess, pose)]

    def _pose(self, thing: Sighting) -> object:
        """At the origin, where the position is unknown."""
        position, orientation = in_camera_frame(thing, self._camera)
        return self._make(
            "geometry_msgs/Pose",
            self._make("geometry_msgs/Point", *position or (0.0, 0.0, 0.0)),
            self._make("geometry_msgs/Quaternion", *orientation or (0.0, 0.0, 0.0, 1.0)),
        )

    def _make(self, kind: str, *fields: Any) -> object:
        return self._types.types[kind.replace("/", "/msg/")](*fields)
