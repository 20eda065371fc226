"""What the node publishes besides detections: frames, markers, pictures and diagnostics."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from foveate.kernels.arrays import Array
from foveate.nodes.outputs.drawing import colour_of
from foveate.nodes.position.mounting import in_camera_frame
from foveate.nodes.ros import box_3d, header_message, make, pose_message
from foveate.nodes.settings.camera import CameraSettings
from foveate.stream.health import Health
from foveate.stream.messages import Controls, Header
from foveate.stream.results import Result

OK, WARN, ERROR = range(3)
_CUBE, _TEXT = 1, 9  # types of marker
_ADD, _DELETE_ALL = 0, 3
_THINNEST = 0.01  # metres; RViz refuses a marker without thickness
_TEXT_HEIGHT = 0.04  # metres


def transforms(result: Result, header: Header, camera: CameraSettings, node: str) -> Any:
    """A frame `NODE/NAME` for each named object, so that no name can displace a robot's own frame.

    The oldest track of an object has that frame. Further copies have `NODE/NAME/TRACK`.
    """
    found, seen = [], set()
    for thing in sorted(result.objects, key=lambda thing: thing.track):
        frame = f"{node.lstrip('/')}/{thing.name}" + f"/{thing.track}" * (thing.id in seen)
        seen.add(thing.id)
        position, orientation = in_camera_frame(thing, camera)
        if thing.name and position:
            shift = make("geometry_msgs/Vector3", *position)
            turn = pose_message(position, orientation).orientation
            transform = make("geometry_msgs/Transform", shift, turn)
            stamped = header_message(header), frame, transform
            found.append(make("geometry_msgs/TransformStamped", *stamped))
    return make("tf2_msgs/TFMessage", found)


def markers(result: Result, header: Header, camera: CameraSettings) -> Any:
    """A box and a label for each object that has a position, in place of the last frame's."""
    shared = header_message(header)
    found = [_marker(shared, action=_DELETE_ALL)]
    for thing in result.objects:
        if not thing.position:
            continue
        box = box_3d(thing, camera)
        size = [max(side, _THINNEST) for side in (box.size.x, box.size.y, box.size.z)]
        rgb = [level / 255 for level in reversed(colour_of(thing.id))]
        common: dict[str, Any] = {"number": thing.track, "pose": box.center}
        found += [
            _marker(shared, "boxes", _CUBE, size=size, colour=(*rgb, 0.6), **common),
            _marker(shared, "names", _TEXT, text=thing.name or f"#{thing.id}", **common),
        ]
    return make("visualization_msgs/MarkerArray", found)


def _marker(
    header: Any,
    group: str = "",
    shape: int = _CUBE,
    *,
    action: int = _ADD,
    number: int = 0,
    pose: Any = None,
    size: Sequence[float] = (0.0, 0.0, _TEXT_HEIGHT),
    colour: Sequence[float] = (1.0, 1.0, 1.0, 1.0),
    text: str = "",
) -> Any:
    nothing = np.empty(0, np.uint8)
    return make(
        "visualization_msgs/Marker",
        header=header,
        ns=group,
        id=number,
        type=shape,
        action=action,
        pose=pose or pose_message(None, None),
        scale=make("geometry_msgs/Vector3", *size),
        color=make("std_msgs/ColorRGBA", *colour),
        lifetime=make("builtin_interfaces/Duration", 1, 0),  # they go when the camera stops
        frame_locked=False,
        points=[],
        colors=[],
        texture_resource="",
        texture=make("sensor_msgs/CompressedImage", header, "", nothing),
        uv_coordinates=[],
        text=text,
        mesh_resource="",
        mesh_file=make("visualization_msgs/MeshFile", "", nothing),
        mesh_use_embedded_materials=False,
    )


def image(picture: Array, header: Header) -> Any:
    height, width = picture.shape[:2]
    layout = height, width, "bgr8", 0, 3 * width
    return make("sensor_msgs/Image", header_message(header), *layout, picture.ravel())


def status(level: int, name: str, sentence: str, values: Mapping[str, object]) -> Any:
    pairs = [
        make("diagnostic_msgs/KeyValue", key, "" if value is None else str(value))
        for key, value in values.items()
    ]
    sentence = sentence.encode(errors="replace").decode()  # it may quote a file's name
    return make("diagnostic_msgs/DiagnosticStatus", level, name, sentence, "foveate", pairs)


def diagnostics(
    health: Health, controls: Controls, warnings: Sequence[str], node: str, now: int
) -> Any:
    """An error while no frames come, and a warning while results lack something."""
    unready = [f"The {s.name} stage is {s.state}." for s in health.stages if s.state != "running"]
    notes = [*filter(None, [health.trouble, *warnings, health.learning_paused]), *unready]
    values = {
        "rate": health.rate,
        "latency_ms": health.latency_ms,
        "dropped": health.dropped,
        "restarts": sum(stage.restarts for stage in health.stages),
        "mode": health.mode,
        "learn": controls.learn,
        "find": controls.find,
    }
    level = ERROR if health.trouble else WARN if notes else OK
    report = status(level, f"{node.lstrip('/')}: recognition", " ".join(notes) or "OK", values)
    return make("diagnostic_msgs/DiagnosticArray", header_message(Header(now, "")), [report])
