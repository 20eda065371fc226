"""Which track a mask or a match belongs to. Nothing here changes a track."""

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.boxes import box_area, box_iou, box_of, box_overlap
from foveate.kernels.geometry.polygons import area, iou, overlap, scaled, shared_share
from foveate.nodes.features.embedding import similarity
from foveate.nodes.recognition.tracking.planar import PlanarTracker
from foveate.nodes.recognition.tracking.tracks import STRAINED, Track
from foveate.nodes.search.grouping import adjoin, repeat
from foveate.stream.messages import Region

# A mask continues a track if their boxes' intersection over union and their similarity together
# reach this. So a thing may change its look or its place between two masks, but not both.
_CONTINUES = 1.05
_NESTED = 0.5  # what lying wholly within the other counts as
_LEAST_SIMILARITY = 0.45
_RETURNS = 0.7  # the similarity at which a lost track is taken up near where it was
_GROWTH = 1.6  # times its area that a thing may gain between two masks, by turning
_REACH = 6.0  # its own sizes that a lost thing may travel in a second
_SAME_PLACE = 0.5
_MOST = 0.72  # share of a track's area, and of its objectness, that a mask of all of it has
_PART = 0.5  # share of an outline that lies in a track's


def continued_by_mask(region: Region, tracks: list[Track], now: float) -> Track | None:
    box, best, most = box_of(region.outline), None, _CONTINUES
    places = box_iou(np.reshape([track.box for track in tracks], (-1, 4)), box).tolist()
    for track, place in zip(tracks, places, strict=True):
        if track.refuted or not (place or track.missed):
            continue
        if place:  # a part and its whole are in one place too
            place = max(place, _NESTED * shared_share(region.outline, track.outline))
        if track.firm or not track.embeddings:
            holds = overlap(region.outline, track.outline) > _SAME_PLACE * area(track.outline)
            score = 1 + place if holds and area(region.outline) < _GROWTH * track.bulk else 0
        elif (
            alike := float(similarity(region.embeddings, track.embeddings))
        ) < _LEAST_SIMILARITY or (track.missed and alike < _RETURNS):
            continue
        else:
            returns = track.missed and _could_reach(track, box, now)
            score = max(place + alike, _CONTINUES + alike / 100 if returns else 0)
        if score >= most:
            best, most = track, score
    return best


def continued_by_view(
    object_id: int, planar: PlanarTracker, tracks: list[Track], now: float
) -> Track | None:
    """Its own object's track there, or else any other track that has just that place."""
    outline = planar.outline
    own = [track for track in tracks if track.object_id == object_id]
    near = [t for t in own if shared_share(t.outline, outline) > _SAME_PLACE or _adjoins(t, planar)]
    near = near or [t for t in own if t.missed and _could_reach(t, box_of(outline), now)]
    near = near or [t for t in tracks if not t.missed and iou(t.outline, outline) > _SAME_PLACE]
    return max(near, key=lambda t: (not t.missed, iou(t.outline, outline)), default=None)


def is_worse(region: Region, track: Track) -> bool:
    """Whether a mask is much smaller or vaguer than that of a thing which is still there."""
    least = 0 if track.missed else _MOST * min(track.fit / STRAINED, 1)
    return (
        area(region.outline) < least * area(track.outline)
        or region.objectness < least * track.objectness
    )


def is_taken(outline: Array, velocity: Array, tracks: list[Track]) -> bool:
    """Whether an outline is mostly what is followed already: a part of a thing, or a group.

    Where a track's print is missing, or something passes, that is in front of it.
    """
    box, taken = box_of(outline), 0.0
    inner = scaled(outline, 0.5)
    for track in tracks:
        if not box_overlap(box, track.box) or track.is_passed_by(velocity):
            continue
        if track.firm:
            there = bool(not track.covers(inner).all() or track.explains(inner).any())
        else:
            there = not track.strained
        if there:
            taken += overlap(outline, track.outline)
    return taken > _PART * area(outline)


def _could_reach(track: Track, box: Array, now: float) -> bool:
    distance = np.hypot(*(box[:2] + box[2:] - track.box[:2] - track.box[2:])) / 2
    reach = min(0.5 + _REACH * (now - track.seen), 2)
    return bool(distance <= reach * box_area(box) ** 0.5)


def _adjoins(track: Track, new: PlanarTracker) -> bool:
    """Whether a view is the next side of the track's own copy."""
    own = track.planar
    return bool(
        own
        and own.held
        and adjoin(own.outline, new.outline, agreed=new.view.agreed)
        and not repeat(new.view, new.pose, own.view, own.pose)
    )
