"""Running the two heads on pictures."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.network import architecture
from foveate.kernels.network.crops import box_map, crop_pose, cut_crop
from foveate.kernels.network.packing import Weights
from foveate.kernels.network.parameters import MEAN, read_backbone, read_trained
from foveate.kernels.network.runtime import Model, Program, Tensor


class Reading(NamedTuple):
    """What the network makes of one box."""

    pose: Array  # from the crop to the picture
    crop: Array
    logits: Array  # of the mask, stretched over the crop
    objectness: float  # the expected overlap of the mask with a whole thing
    person: float  # the chance that the box shows part of a person
    features: list[Array]  # (channels, rows, columns), each stretched over the crop


class Network:
    def __init__(self, weights: Path) -> None:
        layers = Weights(read_backbone(weights) | read_trained("proposal") | read_trained("mask"))
        self._proposals, self._masks = Model(layers, _proposals), Model(layers, _masks)

    def propose(self, window: Array) -> Array:
        """The proposal head's maps for a BGR picture whose sides are multiples of `STEP`."""
        return self._proposals(picture=_centred(window))[0]

    def read(self, picture: Array, box: Array) -> Reading:
        pose = crop_pose(box)
        crop = cut_crop(picture, pose)
        logits, scores, *features = self._masks(
            picture=_centred(crop), box=box_map(box, pose)[..., None]
        )
        objectness, person = sigmoid(scores.ravel()).tolist()
        return Reading(pose, crop, logits[0], objectness, person, features)


@cache
def load_network(weights: Path) -> Network:
    return Network(weights)


def sigmoid(logits: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def _centred(picture: Array) -> Array:
    # By whole rows, as NumPy is slow along an axis of three.
    rows: Array = picture.reshape(len(picture), -1) - np.tile(MEAN, picture.shape[1])
    return rows.reshape(picture.shape)


def _proposals(graph: Program, picture: Tensor) -> list[Tensor]:
    return [architecture.proposal_head(graph, architecture.backbone(graph, picture))]


def _masks(graph: Program, picture: Tensor, box: Tensor) -> list[Tensor]:
    features = architecture.backbone(graph, picture)
    last = architecture.semantics(graph, features)
    return [*architecture.mask_head(graph, features, box), *features[:3], last]
