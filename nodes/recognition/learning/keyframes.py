"""Which masks are fit to be stored, and which of those show something new."""

import numpy as np

from foveate.kernels.geometry.boxes import box_of, box_overlap
from foveate.kernels.geometry.polygons import area, centre_of, overlap, scaled
from foveate.kernels.motion.detector import advect
from foveate.nodes.features.segmentation import MOST_PERSON
from foveate.nodes.recognition.tracking.tracks import Track
from foveate.nodes.scenes import is_clipped, picture_side, picture_size
from foveate.nodes.search.retrieval import PRINTED, Candidate
from foveate.nodes.settings.video import VideoSettings
from foveate.stream.messages import Region, Scene

_SMALLEST = 0.045  # a thing's length, as a share of the picture's side
_LARGEST = 0.75  # share of the picture; more is a scene, not a thing
_SMEAR = 0.45  # of the picture's side, each second: an ordinary shutter blurs what is faster
_TOUCH, _MUCH_LARGER = 1.3, 3.0  # times an outline's size, and its area
_SHARED = 0.15  # share of a neighbour that a mask may take in
_MOST = 0.7  # the same for a first view, whose thing may be in front of its neighbour
_COVERED = 0.84  # the similarity from which a stored view serves
_ALIKE = 0.92  # the same, where there is print that no view places
_CERTAIN = 0.8  # the sureness from which a track may teach its object
_CERTAIN_NAME = 0.9  # the same for a name that only looks have given, as a wrong name costs more


def is_whole_thing(region: Region, scene: Scene, settings: VideoSettings) -> bool:
    outline, side = region.outline, picture_side(scene)
    return bool(
        region.objectness >= settings.least_objectness
        and region.person < MOST_PERSON
        and np.hypot(*np.ptp(outline, axis=0)) >= _SMALLEST * side
        and area(outline) <= _LARGEST * side**2
        and not is_clipped(outline, scene.picture)
    )


def is_smeared(region: Region, scene: Scene) -> bool:
    centre = centre_of(region.outline)
    step = np.hypot(*(advect(scene.flow, picture_size(scene), centre)[0] - centre))
    return bool(step > _SMEAR * picture_side(scene) * scene.elapsed)


def takes_in_neighbour(region: Region, track: Track, tracks: list[Track]) -> bool:
    box = box_of(region.outline)
    return any(
        overlap(region.outline, other.outline)
        > _SHARED * min(area(other.outline), area(region.outline))
        for other in tracks
        if other is not track and other.object_id and box_overlap(other.box, box) > 0
    )


def is_group(track: Track, tracks: list[Track]) -> bool:
    """Whether it takes in a known thing that is still in sight, and too large to be its part."""
    return any(
        overlap(track.outline, other.outline) > _MOST * area(other.outline)
        for other in tracks
        if other.object_id and _MUCH_LARGER * other.bulk > track.bulk
    )


def is_appendage(track: Track, tracks: list[Track]) -> bool:
    """Whether it may be the cap or the handle of a much larger thing, until they are seen apart."""
    reach = scaled(track.outline, _TOUCH)
    larger = (other for other in tracks if other.bulk > _MUCH_LARGER * track.bulk)
    return any(overlap(reach, other.outline) >= 1 for other in larger if other.object_id)


def is_keyframe(track: Track, region: Region, candidates: list[Candidate], *, named: bool) -> bool:
    """Whether the track's id is certain, and yet its object's views do not cover this look."""
    own = next((c for c in candidates if c.object_id == track.object_id), None)
    sure = track.sureness >= (_CERTAIN_NAME if named and not track.planar else _CERTAIN)
    if track.doubts or not (track.first_visit or (sure and (not own or own is candidates[0]))):
        return False
    if own is None:  # there is no network
        return not track.firm
    unplaced = len(region.table) >= PRINTED and not track.firm
    return own.similarity < (_ALIKE if unplaced else _COVERED)
