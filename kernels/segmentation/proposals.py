"""Boxes that may hold things, from the proposal head's maps of a window of the picture."""

from typing import NamedTuple

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.boxes import box_iou
from foveate.kernels.geometry.resizing import shrink
from foveate.kernels.network.architecture import PROPOSAL_STRIDE, STEP
from foveate.kernels.network.inference import Network, sigmoid

WINDOW_CELLS = 80  # of the backbone's coarsest layer: 320×256 pixels
_TILE = 0.56  # of the picture's width and height, so that what a tile cuts is large in the whole
_FINER = 1.3  # times the network's window that a picture must be for tiles to show more
_SAME_BOX = 0.6  # intersection over union
_EDGE = 4.0  # pixels of the window within which a box counts as cut by it


class Proposal(NamedTuple):
    box: Array
    score: float
    person: float  # the share of its middle that looks like a person


def windows(size: tuple[int, int]) -> list[Array]:
    """The boxes in which the network looks: the whole picture, and then its four corners."""
    whole = np.array([0, 0, *size])
    if size[0] * size[1] < WINDOW_CELLS * (_FINER * STEP) ** 2:
        return [whole]
    tile = np.ceil(_TILE * whole[2:]).astype(int)
    starts = [(whole[2:] - tile) * corner for corner in ((0, 0), (1, 0), (0, 1), (1, 1))]
    return [whole, *(np.r_[start, start + tile] for start in starts)]


def propose(network: Network, picture: Array, window: Array, least: float) -> list[Proposal]:
    """Those that score at least so much, best first. What the window cuts is left to another."""
    found = _propose(network, picture, window, least, WINDOW_CELLS)
    if (window == (0, 0, *picture.shape[1::-1])).all():
        # Smaller still, a thing that fills the picture is seen whole, and not as its parts.
        found += _propose(network, picture, window, least, WINDOW_CELLS // 4)
    return distinct(found)


def _propose(
    network: Network, picture: Array, window: Array, least: float, cells: int
) -> list[Proposal]:
    x0, y0, x1, y1 = window.tolist()
    size = _input_size(x1 - x0, y1 - y0, cells)
    maps = network.propose(shrink(picture[y0:y1, x0:x1], size))
    scores, people = sigmoid(maps[0]), sigmoid(maps[5])
    y, x = np.nonzero((scores >= least) & (scores == cv2.dilate(scores, np.ones((3, 3)))))
    reach = np.exp(maps[1:5, y, x].T.clip(max=5)) * (-1, -1, 1, 1)
    spans = (np.c_[x, y, x, y] + 0.5 + reach).clip(0, np.tile(scores.shape[::-1], 2))
    boxes = PROPOSAL_STRIDE * spans
    inner = window != (0, 0, *picture.shape[1::-1])
    whole = ~((abs(boxes - (0, 0, *size)) < _EDGE) & inner).any(axis=1)
    boxes = boxes * np.tile(np.divide((x1 - x0, y1 - y0), size), 2) + (x0, y0, x0, y0) - 0.5
    return [
        Proposal(boxes[n], float(scores[y[n], x[n]]), _middle_mean(people, spans[n]))
        for n in np.flatnonzero(whole)
    ]


def person_map(network: Network, picture: Array) -> Array:
    """The chance that each place shows a person, small and stretched over the picture."""
    size = _input_size(picture.shape[1], picture.shape[0], WINDOW_CELLS)
    return sigmoid(network.propose(shrink(picture, size))[5])


def _input_size(width: int, height: int, cells: int) -> tuple[int, int]:
    columns = round((cells * min(max(width / height, 0.5), 2)) ** 0.5)
    return STEP * columns, STEP * round(cells / columns)


def distinct(proposals: list[Proposal]) -> list[Proposal]:
    """Non-maximum suppression."""
    kept: list[Proposal] = []
    for proposal in sorted(proposals, key=lambda proposal: -proposal.score):
        if not kept or box_iou(np.array([k.box for k in kept]), proposal.box).max() < _SAME_BOX:
            kept.append(proposal)
    return kept


def _middle_mean(values: Array, box: Array) -> float:
    x0, y0, x1, y1 = (0.75 * box + 0.25 * np.roll(box, 2)).astype(int).tolist()
    return float(values[y0 : y1 + 1, x0 : x1 + 1].mean())
