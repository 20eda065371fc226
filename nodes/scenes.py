"""The working picture, and conversions between its pixels and the frame's."""

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import rectangle, similarity
from foveate.kernels.geometry.resizing import halve, shrink
from foveate.nodes.settings import StageSettings
from foveate.nodes.settings.camera import CameraSettings
from foveate.nodes.settings.video import VideoSettings
from foveate.stream.messages import Fixation, Scene
from foveate.stream.results import Glance, Outcome

_CLIPPED = 0.06  # share of an outline's length that may lie on the picture's border
_BORDER = 3  # pixels from the picture's edge that count as its border
NO_IMAGE = np.zeros((0, 0, 3), np.uint8)


def working_picture(image: Array, size: tuple[int, int], settings: StageSettings) -> Array:
    """Of a frame that was taken at `size`, with the ignored boxes grey."""
    image = working_size(image, settings.video)
    return without_ignored(image, settings.camera, max(size) / max(image.shape[:2]))


def working_size(image: Array, video: VideoSettings) -> Array:
    image = halve(image, video.finest_pixels)  # as capture may have
    height, width = image.shape[:2]
    zoom = (video.working_pixels / (width * height)) ** 0.5
    if zoom >= 1:
        return image
    return shrink(image, (max(round(width * zoom), 1), max(round(height * zoom), 1)))


def is_cut(scene: Scene, last: int) -> bool:
    """Whether nothing carries over from the frame `last`. A lost frame counts as a cut."""
    return scene.previous < 0 or scene.previous != last


def is_clipped(outline: Array, picture: Array) -> bool:
    """Whether much of the outline runs along the picture's border, so that the thing goes on."""
    rim = np.minimum(outline, np.array(picture.shape[1::-1]) - 1 - outline) < _BORDER
    lengths = np.hypot(*(outline - np.roll(outline, 1, axis=0)).T)
    along = (rim & np.roll(rim, 1, axis=0)).any(axis=1)
    return bool(lengths[along].sum() > _CLIPPED * lengths.sum())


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


def frame_pose(scene: Scene) -> Array:
    """`to_frame`, as a homography."""
    zoom = frame_zoom(scene)
    return similarity(zoom, (zoom - 1) / 2, (zoom - 1) / 2)


def ignored_outlines(scene: Scene, camera: CameraSettings) -> list[Array]:
    return [rectangle(*box) / np.float32(frame_zoom(scene)) for box in camera.ignore]


def glance(fixation: Fixation, outcome: Outcome, scene: Scene) -> Glance:
    x, y = to_frame(scene, np.array([fixation.x, fixation.y])).tolist()
    return Glance(round(x, 1), round(y, 1), round(fixation.radius * frame_zoom(scene), 1), outcome)


def without_ignored(picture: Array, camera: CameraSettings, zoom: float = 1.0) -> Array:
    """A copy in which the ignored boxes are grey. `zoom` is the frame's pixels to one of its."""
    if camera.ignore:
        picture = picture.copy()
    for box in camera.ignore:
        edges = np.divide(box, zoom).clip(0, 1e6)
        (x0, y0), (x1, y1) = np.floor(edges[:2]).astype(int), np.ceil(edges[2:]).astype(int)
        picture[y0:y1, x0:x1] = 128
    return picture
