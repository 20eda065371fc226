"""From the upright picture's axes to those of the camera as it is mounted, for ROS."""

import numpy as np
from msgspec.structs import replace

from foveate.nodes.capture.upright import from_upright
from foveate.nodes.position.rotations import Quaternion, quaternion_of, rotation_of
from foveate.nodes.settings.camera import CameraSettings
from foveate.stream.results import Sighting


def in_camera_frame(
    thing: Sighting, camera: CameraSettings
) -> tuple[tuple[float, float, float] | None, Quaternion | None]:
    """A sighting's position and orientation in the camera's optical frame.

    Only `rotate` is undone. `mirror` corrects the picture, and does not move the camera.
    """
    if not camera.quarter_turns:
        return thing.position, thing.orientation
    mount = replace(camera, mirror=False)
    turn = np.eye(3)
    turn[:2, 0], turn[:2, 1] = from_upright(1, 0, mount), from_upright(0, 1, mount)
    orientation = thing.orientation and quaternion_of(turn @ rotation_of(thing.orientation))
    if thing.position is None:
        return None, orientation
    x, y, z = (turn @ thing.position).tolist()
    return (x, y, z), orientation
