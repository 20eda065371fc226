"""Why an object was not reported in a photo: its best candidate, and what spoke against that."""

from collections.abc import Iterator
from typing import NamedTuple

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.polygons import shared_share
from foveate.nodes.features.segmentation import Segment
from foveate.nodes.photos.detail import Detail
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.findings import Findings, Match
from foveate.nodes.search.photometric import compare
from foveate.nodes.search.retrieval import SAME_THING, SURE, retrieve_segment

_FAINT = 0.45  # the similarity below which a thing is no candidate at all


class Objection(NamedTuple):
    reason: str
    outline: Array | None = None
    confidence: float = 0.0


def explain(
    object_id: int,
    catalog: Catalog,
    whole: Detail,
    alone: Findings,
    reported: Findings,
    things: Iterator[Segment],
) -> Objection:
    """`alone` is a search for just this object. All places are in the pixels of `whole`."""

    def rival(outline: Array) -> str | None:
        owners = (
            m.object_id for m in reported.matches if shared_share(m.outline, outline) > SAME_THING
        )
        return next((f"{_label(catalog, i)} fits that place better" for i in owners), None)

    printed = [*alone.matches, *alone.refuted, *alone.hints]
    if match := max(printed, key=lambda match: len(match.live), default=None):
        reason = rival(match.outline) or _against_print(match, catalog, whole, reported)
        return Objection(reason, match.outline, match.confidence)
    similar = []
    for thing in things:
        candidates = retrieve_segment(catalog, thing, whole.keypoints.xy, reported, object_id)
        similar += [(c, candidates[0], thing) for c in candidates if c.object_id == object_id]
    if not similar or max(own.similarity for own, _, _ in similar) < _FAINT:
        if object_id in catalog.exclusions.denied:
            return Objection("nothing resembles it, besides what a user has said is not it")
        return Objection("nothing in the photo resembles it")
    own, best, thing = max(similar, key=lambda each: each[0].similarity)
    if best is not own:
        against = f"that is more like {_label(catalog, best.object_id)} ({best.similarity:.2f})"
    elif catalog.is_flat(object_id):
        against = "it is known by its print, and no print matches"
    elif own.confidence >= SURE:
        against = "that was passed over in the search, as too faint or part of another thing"
    else:
        against = f"that gives a confidence of {own.confidence:.2f}, where {SURE} is needed"
    reason = f"a thing has a similarity of {own.similarity:.2f} to it, but "
    return Objection(reason + (rival(thing.outline) or against), thing.outline, own.confidence)


def _against_print(match: Match, catalog: Catalog, whole: Detail, reported: Findings) -> str:
    score = compare(catalog.view(match.view_id), whole.picture, match.pose)
    if score.differs:
        against = "a word or a panel differs" if score.altered else "the colours differ"
    elif not score.same:
        needed = score.standard.share
        against = f"only {score.share:.0%} of its picture agrees, where {needed:.0%} is needed"
    elif any(shared_share(m.outline, match.outline) > SAME_THING for m in reported.refuted):
        against = "a look-alike fits as well"
    else:
        against = "it agrees too loosely to rule out a sibling"
    return f"{len(match.live)} keypoints match, but {against}"


def _label(catalog: Catalog, object_id: int) -> str:
    return catalog.name(object_id) or f"object {object_id}"
