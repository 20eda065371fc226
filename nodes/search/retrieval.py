"""The known objects whose embeddings are nearest to a mask's, each with a confidence.

The confidence is a logistic function of the evidence. Similarity counts for less where other
objects are nearly as alike, since a stranger of their kind would be too. Keypoints that should have
matched and have not count against it, a partial match counts for it, and a match that proved to be
a look-alike rules it out.
"""

import math
from typing import NamedTuple

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.polygons import inside, shared_share
from foveate.nodes.features.embedding import VECTOR
from foveate.nodes.features.segmentation import Segment
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.findings import Findings

SURE = 0.5  # the confidence from which an id is reported
PRINTED = 60  # keypoints from which a thing should be found by them
_RIVALS = 3  # the next objects, whose mean similarity is what a stranger would reach
_UNRELATED = 0.3  # the similarity of things that have nothing in common
_UNSEEN = 0.45  # the similarity assumed for a missing rival, while few objects are known
_CROWDED = 0.5  # the cap on the rivals' similarity; more only shows that its kind is well known
_RIVALRY = 0.55  # how much of the rivals' similarity is taken off
_MORE_VIEWS = 0.025  # the similarity that chance gains with each e-fold of an object's views
_EVEN_ODDS = 0.457  # the similarity, less chance and the rivals, that gives a confidence of 0.5
_SLOPE = 21.0  # log odds for one unit of similarity
_UNMATCHED = 0.2  # log odds against, for each e-fold of unmatched keypoints
_PARTIAL = 12.0  # log odds for one unit of a partial match's confidence
_EVEN_ODDS_UNNAMED = 0.685  # the same for an unnamed object, with nothing taken off
SAME_THING = 0.5  # share of the smaller of two outlines that they must share to be on one thing
_COPY = 0.82  # the similarity from which nothing tells two things apart


class Candidate(NamedTuple):
    object_id: int
    view_id: int  # the most similar of its views
    similarity: float
    confidence: float
    printed: bool  # both have so many keypoints that those should decide

    @property
    def is_copy(self) -> bool:
        return self.confidence >= SURE and self.similarity >= _COPY


def retrieve(
    catalog: Catalog,
    embeddings: dict[str, Array],
    keypoints: int,
    findings: Findings,
    outline: Array,
    own: int = 0,
) -> list[Candidate]:
    """The likeliest objects, best first, and then `own` if it is not among them.

    `findings` is what the search made of the mask's `keypoints`.
    """
    if VECTOR not in embeddings:  # colour alone can follow a thing, but cannot name it
        return []
    nearest = catalog.most_similar(embeddings, _RIVALS + 1, own)
    refuted = any(shared_share(match.outline, outline) > SAME_THING for match in findings.refuted)
    hints = [hint for hint in findings.hints if shared_share(hint.outline, outline) > SAME_THING]
    candidates = []
    for object_id, view_id, alike in nearest:
        others = [other for rival, _, other in nearest if rival != object_id]
        rivals = np.maximum([*others, *[_UNSEEN] * _RIVALS][:_RIVALS], _UNRELATED).mean()
        unmatched = min(keypoints, catalog.keypoint_count(view_id))
        # One odd view may resemble a stranger, which the mean of them all seldom does.
        steady = (alike + catalog.similarity_to_mean(embeddings, object_id)) / 2
        if catalog.name(object_id):
            chance = _MORE_VIEWS * math.log(len(catalog.views_of(object_id)))
            odds = _SLOPE * (steady - chance - _RIVALRY * min(rivals, _CROWDED) - _EVEN_ODDS)
            odds -= _UNMATCHED * math.log1p(2 * unmatched / PRINTED)
        else:  # its rivals may be its own duplicates, and one more is a small error, soon merged
            odds = _SLOPE * (steady - _EVEN_ODDS_UNNAMED) - (unmatched / PRINTED) ** 2
        odds += _PARTIAL * max((m.confidence for m in hints if m.object_id == object_id), default=0)
        confidence = (
            0.0 if refuted or catalog.is_flat(object_id) else 0.5 + 0.5 * math.tanh(odds / 2)
        )
        candidates.append(Candidate(object_id, view_id, alike, confidence, unmatched >= PRINTED))
    return candidates


def retrieve_segment(
    catalog: Catalog, thing: Segment, points: Array, findings: Findings, own: int = 0
) -> list[Candidate]:
    """`retrieve` for one mask in a picture whose keypoints lie at `points`."""
    count = int(inside(thing.outline, points).sum())
    return retrieve(catalog, thing.embeddings, count, findings, thing.outline, own)
