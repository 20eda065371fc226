"""The things in a photo, as the segmenter finds them."""

from collections.abc import Callable, Iterator
from itertools import islice

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.boxes import box_area, box_iou, box_of, box_overlap
from foveate.kernels.geometry.homography import rectangle
from foveate.kernels.geometry.polygons import area, shared_share
from foveate.kernels.network.architecture import STEP
from foveate.kernels.segmentation.proposals import WINDOW_CELLS, distinct, propose, windows
from foveate.nodes.features.alignment import tilt
from foveate.nodes.features.segmentation import NO_THING, Segment, Segmenter, colours_of
from foveate.nodes.photos.detail import Detail
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.findings import Findings, Match
from foveate.nodes.search.retrieval import SURE, retrieve_segment

_LEAST_SCORE = 0.2  # of a proposal
_PLAIN_TO_SEE = 0.45  # the score from which a proposal is segmented, whatever its colours
_LIKE_COLOURS = 0.72  # their similarity to a view's, for a fainter one
_PROMISING = 0.5  # a rough mask's similarity to any view, below which a better one gets no name
_LEAST_OBJECTNESS = 0.4
_EXPLAINED = 0.4  # share of a photo that keypoints may account for, for it to be searched further
_WITHIN, _SAME_PLACE = 0.7, 0.5  # shares of a proposal, and of the smaller outline, in a match
_MOST_THINGS = 60
_SUBJECTS = 6  # proposals that are tried for the subject of a photo
_INSET = 0.1  # of each side: where the subject of a tight crop ends
_SETTLED = 0.8  # intersection over union of a box and its mask's, from which the box was right
_LEAST_SUBJECT = 0.5  # objectness
_SMALLEST = 0.015  # share of the bounds
_OFF_CENTRE = 0.25  # σ of where people put what they teach, in widths and heights


def match_by_embeddings(
    segmenter: Segmenter, catalog: Catalog, whole: Detail, findings: Findings
) -> list[Match]:
    """The things that keypoints have not explained, and that look like known objects.

    `findings` and the matches are in the pixels of `whole`.
    """
    taken = [match.outline for match in findings.matches]
    if (
        sum(map(area, taken)) > _EXPLAINED * whole.picture[..., 0].size
        or not catalog.needs_embeddings()
    ):
        return []
    matches, none = [], np.zeros((0, 2), np.float32)
    for thing in things_in(whole.picture, segmenter, catalog, taken):
        for best in retrieve_segment(catalog, thing, whole.keypoints.xy, findings)[:1]:
            place = np.eye(3), thing.outline, best.confidence, none, none
            matches += [Match(best.object_id, best.view_id, *place)] * (best.confidence >= SURE)
    kept = []
    for match in sorted(matches, key=lambda match: -match.confidence):
        if all(shared_share(match.outline, other) < _SAME_PLACE for other in taken):
            kept.append(match)
            taken.append(match.outline)
    return kept


def things_in(
    picture: Array, segmenter: Segmenter, catalog: Catalog, taken: list[Array]
) -> Iterator[Segment]:
    """Those outside the `taken` outlines that are plain to see, or have known colours."""
    if not (network := segmenter.network):
        return
    every = windows((picture.shape[1], picture.shape[0]))
    proposals = distinct([p for w in every for p in propose(network, picture, w, _LEAST_SCORE)])
    boxes = (
        box
        for box, score, _ in proposals
        if not any(box_overlap(box, box_of(other)) > _WITHIN * box_area(box) for other in taken)
        and (score >= _PLAIN_TO_SEE or _has_known_colours(catalog, picture, box))
    )
    found = np.zeros((0, 4))

    def is_promising(rough: Segment) -> bool:
        new = box_iou(found, box_of(rough.outline)).max(initial=0) < _SETTLED
        return bool(new and catalog.similarities(rough.embeddings).max() >= _PROMISING)

    for box in islice(boxes, _MOST_THINGS):
        thing = settled_segment(segmenter, picture, box, is_promising)
        if thing and thing.objectness >= _LEAST_OBJECTNESS:
            found = np.vstack([found, box_of(thing.outline)])
            yield thing


def _has_known_colours(catalog: Catalog, picture: Array, box: Array) -> bool:
    """Top-down attention: a faint proposal is worth the network if its middle might be known."""
    x0, y0, x1, y1 = (0.8 * box + 0.2 * np.roll(box, 2) + 0.5).astype(int).tolist()
    middle = cv2.resize(picture[y0 : y1 + 1, x0 : x1 + 1], (32, 32))
    colours = colours_of(picture, middle, np.ones((32, 32), np.uint8))
    return not colours or catalog.similarities(colours).max() >= _LIKE_COLOURS


def settled_segment(
    segmenter: Segmenter, picture: Array, box: Array, is_promising: Callable[[Segment], bool] = bool
) -> Segment | None:
    """A box that fitted badly, or hid a tilt, is replaced by its mask, once, if that may pay."""
    found = segmenter.segment(picture, rectangle(*box))
    if not found or found.objectness <= NO_THING:
        return found
    unsettled = tilt(found.outline) or box_iou(box, box_of(found.outline)) < _SETTLED
    again = unsettled and is_promising(found)
    return segmenter.segment(picture, found.outline) if again else found


def find_subject(segmenter: Segmenter, picture: Array, bounds: Array) -> Segment | None:
    """The thing that a photo, or a box in it, is of: whole, large and near the middle."""
    if not (network := segmenter.network):
        return None
    x0, y0, x1, y1 = bounds.tolist()
    sides, middle = bounds[2:] - bounds[:2], (bounds[:2] + bounds[2:]) / 2

    def prominence(box: Array) -> float:
        off = ((box[:2] + box[2:]) / 2 - middle) / sides
        within = box_overlap(box, bounds) / box_area(box)
        return float(
            np.exp(-(off @ off) / (2 * _OFF_CENTRE**2)) * box_area(box) ** 0.45 * within**3
        )

    boxes = [bounds + np.r_[sides, -sides] * _INSET]
    if picture[..., 0].size > WINDOW_CELLS * STEP**2:  # else it is a crop already
        part, offset = picture[y0:y1, x0:x1], np.tile(bounds[:2], 2)
        found = propose(network, part, np.array([0, 0, *sides]), _LEAST_SCORE / 2)
        ranked = sorted(found, key=lambda p: -p.score * prominence(p.box + offset))
        boxes += [proposal.box + offset for proposal in ranked[:_SUBJECTS]]
    things = (settled_segment(segmenter, picture, box) for box in boxes)
    return max(
        (
            thing
            for thing in things
            if thing
            and thing.objectness >= _LEAST_SUBJECT
            and area(thing.outline) >= _SMALLEST * sides.prod()
        ),
        key=lambda thing: thing.objectness**2 * prominence(box_of(thing.outline)),
        default=None,
    )
