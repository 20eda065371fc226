"""The working picture, and the way between its pixels and the frame's."""

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import rectangle
from foveate.kernels.geometry.resizing import halve, shrink
from foveate.nodes.settings.camera import CameraSettings
from foveate.nodes.settings.video import VideoSettings
from foveate.stream.messages import Look, Scene
from foveate.stream.results import Glance, Outcome

NO_IMAGE = np.zeros((0, 0, 3), np.uint8)


def working_picture(image: Array, video: VideoSettings) -> Array:
    image = halve(image, video.finest_pixels)  # as capture may have
    height, width = image.shape[:2]
    zoom = (video.working_pixels / (width * height)) ** 0.5
    if zoom >= 1:
        return image
    return shrink(image, (max(round(width * zoom), 1), max(round(height * zoom), 1)))


def is_cut(scene: Scene, last: int) -> bool:
    """Whether nothing carries over from the frame `last`. A lost frame counts as a cut."""
    return scene.previous < 0 or scene.previous != last


def picture_size(scene: Scene) -> tuple[int, int]:
    return scene.picture.shape[1], scene.picture.shape[0]


def picture_outline(scene: Scene) -> Array:
    width, height = picture_size(scene)
    return rectangle(-0.5, -0.5, width - 0.5, height - 0.5)


def picture_side(scene: Scene) -> float:
    """The root of the picture's area, which lengths are measured against."""
    return float((scene.picture.shape[0] * scene.picture.shape[1]) ** 0.5)


def frame_zoom(scene: Scene) -> float:
    """Pixels of the frame to one of the picture."""
    return max(scene.size) / max(picture_size(scene))


def to_frame(scene: Scene, points: Array) -> Array:
    return (points + 0.5) * frame_zoom(scene) - 0.5


def ignored_outlines(scene: Scene, camera: CameraSettings) -> list[Array]:
    return [rectangle(*box) / np.float32(frame_zoom(scene)) for box in camera.ignore]


def glance(look: Look, outcome: Outcome, scene: Scene) -> Glance:
    x, y = to_frame(scene, np.array([look.x, look.y])).tolist()
    return Glance(round(x, 1), round(y, 1), round(look.radius * frame_zoom(scene), 1), outcome)
