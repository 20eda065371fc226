import json
from pathlib import Path

import numpy as np
import pytest
from rosbags.typesys import Stores, get_typestore

from foveate.nodes.capture.upright import upright
from foveate.nodes.ros import detections_2d, detections_3d, message_types
from foveate.nodes.settings.camera import CameraSettings
from foveate.ros.asking import upright_box
from foveate.ros.messages import markers, transforms
from foveate.stream.messages import Header
from foveate.stream.results import Result, Sighting

HEADER = Header(5, "optical")
# The hashes of the released definitions (REP 2011), which cover each nested field.
RELEASED = {
    "vision_msgs/msg/Detection2DArray": (
        "RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968"
    ),
    "vision_msgs/msg/Detection3DArray": (
        "RIHS01_793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018"
    ),
    "tf2_msgs/msg/TFMessage": (
        "RIHS01_e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087"
    ),
}
CORE = [
    "diagnostic_msgs/msg/DiagnosticArray",
    "sensor_msgs/msg/CameraInfo",
    "sensor_msgs/msg/CompressedImage",
    "sensor_msgs/msg/Image",
    "std_msgs/msg/String",
    "visualization_msgs/msg/MarkerArray",
]


def hash_in(ros, kind):
    described = json.loads(Path(ros, "jazzy", "share", f"{kind}.json").read_text())
    return {each["type_name"]: each["hash_string"] for each in described["type_hashes"]}[kind]


def seen(*things, size=(640, 480)):
    return Result(0, 0.0, size, list(things), [], [])


def thing(object_id, name, track, position=(0.1, 0.2, 1.0), box=(0, 0, 9, 9)):
    return Sighting(object_id, name, track, 0.9, box, [], position=position)


@pytest.mark.parametrize("kind", RELEASED)
def test_the_types_that_have_no_wheel_are_the_released_ones(kind):
    assert message_types().hash_rihs01(kind) == RELEASED[kind]


def test_the_tests_own_ros_has_the_released_types_too(ros):
    for kind, released in RELEASED.items():
        assert hash_in(ros, kind) == released


def test_the_other_types_are_the_same_on_humble_and_on_jazzy(ros):
    humble = get_typestore(Stores.ROS2_HUMBLE)
    for kind in CORE:
        assert hash_in(ros, kind) == humble.hash_rihs01(kind)


def test_only_named_objects_with_a_position_get_frames_and_copies_do_not_share_one():
    result = seen(
        thing(1, "tea", 9),
        thing(1, "tea", 4),
        thing(2, None, 5),
        thing(3, "keys", 6, position=None),
        thing(4, "base_link", 7),
    )
    found = transforms(result, HEADER, CameraSettings(), "/foveate").transforms
    frames = [frame.child_frame_id for frame in found]
    assert frames == ["foveate/tea", "foveate/base_link", "foveate/tea/9"]
    placed = detections_3d(result, HEADER, CameraSettings()).detections
    assert [detection.id for detection in placed] == ["9", "4", "5", "7"]
    shown = markers(result, HEADER, CameraSettings()).markers
    assert len({(marker.ns, marker.id) for marker in shown}) == len(shown) == 9


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
def test_boxes_in_ros_are_in_the_pixels_of_the_camera_however_it_is_mounted(mirror, rotate):
    camera, own = CameraSettings(mirror=mirror, rotate=rotate), np.zeros((48, 64), np.uint8)
    own[4:10, 30:50] = 1
    rows, columns = np.nonzero(turned := upright(own, camera))
    box = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    result = seen(thing(1, "tea", 1, box=box), size=turned.shape[::-1])
    bbox = detections_2d(result, HEADER, camera).detections[0].bbox
    middle = bbox.center.position
    assert (middle.x, middle.y, bbox.size_x, bbox.size_y) == pytest.approx((40, 7, 20, 6))
    assert upright_box(bbox, own, camera) == pytest.approx(box)
