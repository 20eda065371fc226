"""The one segmenter, for video, photos and teaching: from a rough outline to the thing in it."""

from typing import NamedTuple

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.boxes import box_of
from foveate.kernels.geometry.homography import project
from foveate.kernels.matching.colour import is_grey
from foveate.kernels.network.architecture import CROP
from foveate.kernels.network.crops import crop_pose, cut_crop
from foveate.kernels.network.inference import Network, Reading, load_network
from foveate.kernels.segmentation.masks import fill, trace
from foveate.kernels.segmentation.outlining import find_outline, sketch
from foveate.kernels.segmentation.proposals import person_map
from foveate.nodes.features.alignment import stand_upright
from foveate.nodes.features.embedding import COLOUR, VECTOR, colour_vector, network_vector
from foveate.nodes.features.weights import weights_file
from foveate.nodes.settings import StageSettings

NO_THING = 0.2  # objectness below which a mask means nothing
MOST_PERSON = 0.35  # the chance of being part of a person from which a mask is never learned
_PERSON_IN_REGION = MOST_PERSON / 4  # the same for a region, whose mean takes in much else
_LEAST_MERIT = 1.5  # that `find_outline` must give a contour for it to be a thing
_SKIN = np.array([[40, 135, 85], [255, 175, 127]], np.uint8)  # bounds in YCrCb


class Segment(NamedTuple):
    outline: Array
    objectness: float  # the expected overlap of the outline with one whole thing
    person: float  # the chance that it is part of a person
    embeddings: dict[str, Array]


def network_of(settings: StageSettings) -> Network | None:
    weights = weights_file(settings.weights)
    return load_network(weights) if weights else None


class Segmenter:
    def __init__(self, settings: StageSettings) -> None:
        self.network = network_of(settings)
        self._least_closure = settings.video.least_closure

    def segment(self, picture: Array, prompt: Array) -> Segment | None:
        """The thing that roughly fills a polygon."""
        if not self.network:
            return self._contour(picture, box_of(prompt))
        upright, pose = stand_upright(picture, prompt)
        reading = self.network.read(upright, box_of(project(pose, prompt)))
        traced = trace((cv2.resize(reading.logits, (CROP, CROP)) > 0).view(np.uint8))
        if traced is None:
            return None
        outline = project(np.linalg.solve(pose, reading.pose), traced).clip(
            -0.5, np.array(picture.shape[1::-1], "f") - 0.5
        )
        embeddings = _embed(picture, reading, fill(traced, (CROP, CROP)))
        return Segment(outline, reading.objectness, reading.person, embeddings)

    def embed(self, picture: Array, outline: Array) -> dict[str, Array]:
        """For an outline that is already known."""
        upright, turn = stand_upright(picture, outline)
        outline = project(turn, outline)
        box = box_of(outline)
        pose = crop_pose(box)
        mask = fill(project(np.linalg.inv(pose), outline), (CROP, CROP))
        if self.network:
            return _embed(picture, self.network.read(upright, box), mask)
        return colours_of(picture, cut_crop(upright, pose), mask)

    def shows_person(self, picture: Array, outline: Array) -> bool:
        """For a region that is no mask, and so may hold part of a person beside much else."""
        if not self.network:
            return _skin(picture, outline) > MOST_PERSON
        people = person_map(self.network, picture)
        cells = fill(outline * people.shape[::-1] / picture.shape[1::-1], people.shape)
        return bool(cv2.mean(people, cells)[0] > _PERSON_IN_REGION)

    def _contour(self, picture: Array, box: Array) -> Segment | None:
        """With no network, a thing is a clear convex contour, and a person is skin-coloured."""
        size, middle = (picture.shape[1], picture.shape[0]), (box[:2] + box[2:]) / 2
        found = find_outline(sketch(picture), size, middle[None])
        if found is None or found.closure < self._least_closure or found.merit < _LEAST_MERIT:
            return None
        person = _skin(picture, found.polygon)
        return Segment(found.polygon, 1.0, person, self.embed(picture, found.polygon))


def _skin(picture: Array, outline: Array) -> float:
    """The share of an outline that has the colour of skin, squared since many things have some."""
    skin = cv2.inRange(cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb), *_SKIN)
    return float(cv2.mean(skin, fill(outline, skin.shape))[0] / 255) ** 2


def _embed(picture: Array, reading: Reading, mask: Array) -> dict[str, Array]:
    return {VECTOR: network_vector(reading.features, mask)} | colours_of(
        picture, reading.crop, mask
    )


def colours_of(picture: Array, crop: Array, mask: Array) -> dict[str, Array]:
    """Nothing where the camera shows no colour, so that colour then counts for nothing."""
    own = crop[::4, ::4][mask[::4, ::4] > 0].reshape(-1, 1, 3)
    grey = is_grey(picture, own if len(own) else crop)
    return {} if grey else {COLOUR: colour_vector(crop, mask)}
