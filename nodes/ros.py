"""ROS 2's message types, from the optional rosbags package, and results as detections."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
lazy from rosbags.typesys.store import Typestore

from foveate.nodes.capture.upright import from_upright
from foveate.nodes.extras import missing_extra
from foveate.nodes.position.mounting import in_camera_frame
from foveate.nodes.settings.camera import CameraSettings
from foveate.stream.messages import Header
from foveate.stream.results import Result, Sighting

_DETECTION = (
    "std_msgs/Header header, vision_msgs/ObjectHypothesisWithPose[] results, "
    "vision_msgs/{} bbox, string id"
)
# The fields of vision_msgs 4 (Humble and later), which rosbags does not know.
_VISION_MSGS = {
    "Point2D": "float64 x, float64 y",
    "Pose2D": "vision_msgs/Point2D position, float64 theta",
    "BoundingBox2D": "vision_msgs/Pose2D center, float64 size_x, float64 size_y",
    "BoundingBox3D": "geometry_msgs/Pose center, geometry_msgs/Vector3 size",
    "ObjectHypothesis": "string class_id, float64 score",
    "ObjectHypothesisWithPose": (
        "vision_msgs/ObjectHypothesis hypothesis, geometry_msgs/PoseWithCovariance pose"
    ),
    "Detection2D": _DETECTION.format("BoundingBox2D"),
    "Detection3D": _DETECTION.format("BoundingBox3D"),
    "Detection2DArray": "std_msgs/Header header, vision_msgs/Detection2D[] detections",
    "Detection3DArray": "std_msgs/Header header, vision_msgs/Detection3D[] detections",
}


@cache
def message_types() -> Typestore:
    """Humble's message types with vision_msgs. Raises `InputError` without rosbags."""
    try:
        from rosbags.typesys import Stores, get_types_from_msg, get_typestore
    except ModuleNotFoundError:
        raise missing_extra("ROS 2", "ros", "rosbags") from None
    types = get_typestore(Stores.ROS2_HUMBLE)
    for name, fields in _VISION_MSGS.items():
        types.register(get_types_from_msg(fields.replace(", ", "\n"), f"vision_msgs/msg/{name}"))
    return types


def make(kind: str, /, *fields: Any, **named: Any) -> Any:
    """A message of a kind such as `std_msgs/Header`."""
    return message_types().types[kind.replace("/", "/msg/")](*fields, **named)


def serialized(message: Any) -> memoryview:
    return message_types().serialize_cdr(message, message.__msgtype__)


def header_message(header: Header) -> Any:
    stamp = make("builtin_interfaces/Time", *divmod(header.nanoseconds, 10**9))
    return make("std_msgs/Header", stamp, header.frame_id)


def pose_message(position: Sequence[float] | None, orientation: Sequence[float] | None) -> Any:
    """An unknown position is the origin, and an unknown orientation is no rotation."""
    return make(
        "geometry_msgs/Pose",
        make("geometry_msgs/Point", *position or (0.0, 0.0, 0.0)),
        make("geometry_msgs/Quaternion", *orientation or (0.0, 0.0, 0.0, 1.0)),
    )


def detections_2d(result: Result, header: Header, camera: CameraSettings) -> Any:
    """A `Detection2DArray`. Boxes are in the camera's own pixels, before mirror and rotation."""
    shared, detections = header_message(header), []
    width, height = result.size
    turn = -1 if camera.quarter_turns % 2 else 1
    own_width, own_height = result.size[::turn]
    for thing in result.objects:
        x0, y0, x1, y1 = thing.box
        x, y = from_upright((x0 + x1 - width) / 2, (y0 + y1 - height) / 2, camera)
        middle = make("vision_msgs/Point2D", x + own_width / 2, y + own_height / 2)
        centre = make("vision_msgs/Pose2D", middle, 0.0)
        box = make("vision_msgs/BoundingBox2D", centre, *(x1 - x0, y1 - y0)[::turn])
        results = _results(thing, camera)
        detections.append(make("vision_msgs/Detection2D", shared, results, box, str(thing.track)))
    return make("vision_msgs/Detection2DArray", shared, detections)


def detections_3d(result: Result, header: Header, camera: CameraSettings) -> Any:
    """A `Detection3DArray` of the objects that have a position."""
    shared, detections = header_message(header), []
    for thing in result.objects:
        if thing.position:
            given = shared, _results(thing, camera), box_3d(thing, camera), str(thing.track)
            detections.append(make("vision_msgs/Detection3D", *given))
    return make("vision_msgs/Detection3DArray", shared, detections)


def box_3d(thing: Sighting, camera: CameraSettings) -> Any:
    """A `BoundingBox3D` without thickness, as a camera sees only the front."""
    width, height = thing.extent or (0.0, 0.0)
    if camera.quarter_turns % 2 and not thing.orientation:
        width, height = height, width
    size = make("geometry_msgs/Vector3", width, height, 0.0)
    return make("vision_msgs/BoundingBox3D", pose_message(*in_camera_frame(thing, camera)), size)


def _results(thing: Sighting, camera: CameraSettings) -> list[Any]:
    pose = pose_message(*in_camera_frame(thing, camera))
    placed = make("geometry_msgs/PoseWithCovariance", pose, np.zeros(36))
    guess = make("vision_msgs/ObjectHypothesis", thing.name or str(thing.id), thing.confidence)
    return [make("vision_msgs/ObjectHypothesisWithPose", guess, placed)]
