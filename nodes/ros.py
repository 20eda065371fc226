"""ROS 2's message types, from the optional rosbags package."""

from functools import cache
from typing import TYPE_CHECKING

from foveate.stream.errors import InputError

if TYPE_CHECKING:
    from rosbags.typesys.store import Typestore

# The fields of vision_msgs 4 (Humble and later), which rosbags does not know.
_VISION_MSGS = {
    "Point2D": "float64 x, float64 y",
    "Pose2D": "vision_msgs/Point2D position, float64 theta",
    "BoundingBox2D": "vision_msgs/Pose2D center, float64 size_x, float64 size_y",
    "ObjectHypothesis": "string class_id, float64 score",
    "ObjectHypothesisWithPose": (
        "vision_msgs/ObjectHypothesis hypothesis, geometry_msgs/PoseWithCovariance pose"
    ),
    "Detection2D": (
        "std_msgs/Header header, vision_msgs/ObjectHypothesisWithPose[] results, "
        "vision_msgs/BoundingBox2D bbox, string id"
    ),
    "Detection2DArray": "std_msgs/Header header, vision_msgs/Detection2D[] detections",
}


@cache
def message_types() -> Typestore:
    try:
        from rosbags.typesys import Stores, get_types_from_msg, get_typestore
    except ModuleNotFoundError:
        raise InputError("ROS 2 bags need the `ros` extra: pip install rosbags") from None
    types = get_typestore(Stores.ROS2_HUMBLE)
    for name, fields in _VISION_MSGS.items():
        types.register(get_types_from_msg(fields.replace(", ", "\n"), f"vision_msgs/msg/{name}"))
    return types
