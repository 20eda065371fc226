"""The picture of where an object was last seen, with no person and no ignored region in it."""

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import rectangle
from foveate.kernels.network.inference import Network
from foveate.kernels.segmentation.masks import fill
from foveate.kernels.segmentation.proposals import person_map, windows
from foveate.nodes.outputs.drawing import colour_of, draw_outline
from foveate.nodes.scenes import without_ignored
from foveate.nodes.settings.camera import CameraSettings
from foveate.stream.results import Sighting

# Blanking some of a room costs little, and showing some of a person much.
_MAY_BE_PERSON = 0.25
_MARGIN = 0.03  # of the picture's side, round each place that may show one
_SURELY_PERSON = 0.6  # within the object's own outline, which is often in a hand
_GREY = 128
_QUALITY = 85


def people_in(network: Network, picture: Array) -> Array:
    """The chance that each pixel shows a person. The corners' windows find those far away."""
    chance = np.zeros(picture.shape[:2], np.float32)
    for x0, y0, x1, y1 in (window.tolist() for window in windows(picture.shape[1::-1])):
        found = cv2.resize(person_map(network, picture[y0:y1, x0:x1]), (x1 - x0, y1 - y0))
        np.maximum(chance[y0:y1, x0:x1], found, out=chance[y0:y1, x0:x1])
    return chance


def last_seen_picture(
    picture: Array, people: Array, thing: Sighting, camera: CameraSettings, zoom: float
) -> bytes:
    """A JPEG with the thing's box drawn in. `zoom` is the frame's pixels to one of the picture."""
    reach = 2 * round(_MARGIN * people.size**0.5) + 1
    near = cv2.dilate((people > _MAY_BE_PERSON).view(np.uint8), np.ones((reach, reach), np.uint8))
    # Clothes may be missed between a head and hands that are found.
    for contour in cv2.findContours(near, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        cv2.fillConvexPoly(near, cv2.convexHull(contour), (1,))
    own = fill(np.array(thing.outline, np.float32) / zoom, people.shape)
    shown = without_ignored(picture, camera, zoom).copy()
    shown[np.where(own, people > _SURELY_PERSON, near) > 0] = _GREY
    draw_outline(shown, rectangle(*thing.box) / zoom, colour_of(thing.id))
    return cv2.imencode(".jpg", shown, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1].tobytes()
