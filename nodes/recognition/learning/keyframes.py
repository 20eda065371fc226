"""What an outlined region has to do with the tracks that it overlaps."""

import numpy as np

from foveate.kernels.geometry.homography import local_map
from foveate.kernels.geometry.polygons import area, inside, iou, overlap
from foveate.nodes.recognition.tracking.planar import PlanarTracker
from foveate.nodes.recognition.tracking.tracks import Track
from foveate.stream.messages import Region

YOUNG = 75  # frames after it was learned in which a thing at rest may outgrow its outline
_AS_CLEAR = 0.8  # share of the first outline's merit that the larger then needs
_GROWTH = (1.3, 3.5)  # times the area, for an outline to be the whole of a stored part
_BULGE = 0.12  # share of an outline, beyond its track's, that must then prove itself
_AS_TEXTURED = 0.35  # by having this share of its due of keypoints
_CORNER_ON = 1.6  # times the area that a turning thing may come to cover
_SHARPER = 1.5  # times the keypoints, for a view to follow one that motion had blurred
_POOR_FIT = 0.65  # support below which a view no longer shows the object as it is
_TURNED, _FAR_TURNED = 1.12, 1.5  # stretch of one axis against the other
_STIRRING = 0.25  # pixels a frame
_ZOOMS = (0.6, 1.6)  # within which one view serves


def owners(region: Region, tracks: list[Track]) -> list[Track]:
    """The tracks that the region is part of, or that it takes in."""
    return [track for track in tracks if _owns(track, region)]


def _owns(track: Track, region: Region) -> bool:
    if track.missed:  # it may have turned faster than it could gain views
        return iou(track.outline, region.outline) > 0.5
    return overlap(track.outline, region.outline) > 0 and bool(
        _held_share(track, region) > 0.4 or track.explains(region.table[:, :2]).mean() > 0.25
    )


def _held_share(track: Track, region: Region) -> float:
    return float(inside(region.outline, track.planar.held_points()).mean())


def shown_anew(region: Region, tracks: list[Track]) -> Track | None:
    """Of its owners, the one that the region shows more of, or from a new side or distance."""
    if not tracks or any(track.missed for track in tracks):
        return None
    track = max(tracks, key=lambda track: area(track.outline))
    if _adds_plain_ground(track, region):
        return None
    if len(tracks) == 1 and _has_turned(track, region):
        return track
    if all(_is_part(owner, region) for owner in tracks):
        return (
            track if region.moving or (len(tracks) == 1 and _grows_at_rest(track, region)) else None
        )
    return track if len(tracks) == 1 and _looks_new(track, region) else None


def is_strained(planar: PlanarTracker) -> bool:
    """Whether the object has come so far from a view that another would help."""
    return planar.inlier_ratio < _POOR_FIT or _out_of_range(planar)


def _adds_plain_ground(track: Track, region: Region) -> bool:
    """An arm moves with what it holds, but has hardly any keypoints."""
    added = 1 - overlap(region.outline, track.outline) / area(region.outline)
    textured = 1 - inside(track.outline, region.table[:, :2]).mean()
    return bool(added > _BULGE and textured < _AS_TEXTURED * added)


def _has_turned(track: Track, region: Region) -> bool:
    """Whether the known side is rolling out of sight, within an outline of the old size."""
    planar = track.planar
    lost = planar.lost_points()
    # What is lost inside the outline is covered by something, and that must not be stored.
    rolled = planar.inlier_ratio < _POOR_FIT and inside(region.outline, lost).mean() < 0.5
    return bool(
        planar.speed > _STIRRING
        and (rolled or _stretch(planar) > _FAR_TURNED)
        and _held_share(track, region) > 0.8
        and 1.2 * area(planar.core()) < area(region.outline) < _CORNER_ON * track.bulk
    )


def _is_part(track: Track, region: Region) -> bool:
    own = area(track.outline)
    return (
        _GROWTH[0] < area(region.outline) / own < _GROWTH[1]
        and overlap(region.outline, track.outline) > 0.85 * own
    )


def _grows_at_rest(track: Track, region: Region) -> bool:
    """What lies beside a thing may share its contour, but is seldom as richly textured."""
    added = 1 - inside(track.outline, region.table[:, :2]).mean()
    return bool(
        track.first_visit
        and track.age < YOUNG
        and region.merit >= _AS_CLEAR * track.learned_merit
        and added > 0.75 * (1 - area(track.outline) / area(region.outline))
    )


def _looks_new(track: Track, region: Region) -> bool:
    planar = track.planar
    agreement = iou(region.outline, planar.outline)
    if agreement < 0.4 or _held_share(track, region) < 0.8:
        return False
    sharper = len(region.table) > _SHARPER * len(planar.view.keypoints) * planar.zoom**2
    if agreement > 0.7 and (_out_of_range(planar) or (sharper and not planar.view.taught)):
        return True
    # A poor fit alone may be something in front, which must not be stored as this object.
    return planar.inlier_ratio < _POOR_FIT and (region.moving or _stretch(planar) > _TURNED)


def _out_of_range(planar: PlanarTracker) -> bool:
    small = planar.zoom < _ZOOMS[0] and not planar.view.taught
    return small or planar.zoom > _ZOOMS[1] or _stretch(planar) > _FAR_TURNED


def _stretch(planar: PlanarTracker) -> float:
    a, b, c, d = local_map(planar.pose, *planar.centre)
    turn, shear = np.hypot(a + d, c - b), np.hypot(a - d, c + b)
    return float((turn + shear) / max(turn - shear, 1e-9))
