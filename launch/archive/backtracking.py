"""Following a thing that has just been named backwards, to where it came into view."""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace

from foveate.archive.recordings import PERIOD
from foveate.kernels.arrays import Array
from foveate.kernels.motion.detector import MotionDetector, Movement
from foveate.kernels.motion.pyramids import Pyramid
from foveate.nodes.bearing import Bearings
from foveate.nodes.recognition.tracking.planar import PlanarTracker
from foveate.nodes.recognition.tracking.tracks import Pictures, Track
from foveate.nodes.scenes import to_frame
from foveate.nodes.settings.camera import CameraSettings
from foveate.nodes.sightings import sighting
from foveate.stream.messages import Scene
from foveate.stream.results import Sighting


@dataclass(slots=True)
class Moment:
    """A sample, which also stands for the unchanged ones after it."""

    picture: Array  # at the working size
    size: tuple[int, int]  # of the frame
    times: list[tuple[float, float | None]]  # the time and date of its first and its last sample
    sightings: list[Sighting] = field(default_factory=list)
    back: Movement | None = None  # from the next moment to this one, once it has been needed

    def shows(self, object_id: int) -> bool:
        return any(thing.id == object_id for thing in self.sightings)


def follow_back(tracks: list[Track], moments: Sequence[Moment]) -> None:
    """Add what the last moment shows to those before it, for as long as its tracks hold."""
    seen = {thing.track: thing for thing in moments[-1].sightings}
    new = [t for t in tracks if t.number in seen and len(moments) > 1]
    followed = [_turned(t, moments[-1]) for t in new if not moments[-2].shows(t.object_id)]
    bearings = Bearings(CameraSettings())
    for steps in range(1, len(moments)):
        moment, after = moments[-1 - steps], moments[-steps]
        followed = [track for track in followed if not moment.shows(track.object_id)]
        if not followed or not (scene := _scene_before(moment, after)):
            return
        pictures = Pictures(scene, steps * PERIOD)
        for track in followed:
            track.follow(pictures)
        followed = [track for track in followed if _holds(track)]
        for track in followed:
            later, outline = seen[track.number], to_frame(scene, track.outline)
            confidence = min(track.confidence, later.confidence)
            if thing := sighting(
                later.id, later.name, later.track, confidence, outline, scene.size, bearings
            ):
                moment.sightings.append(thing)


def _holds(track: Track) -> bool:
    """No look will check it, so colours alone must fit well."""
    return not (track.missed if track.planar and track.planar.held else track.strained)


def _turned(track: Track, moment: Moment) -> Track:
    """A copy that can run backwards, and leaves the track as it is."""
    planar, mask = track.planar, copy(track.mask)
    if planar:
        planar = PlanarTracker(planar.view, planar.pose, Pyramid(moment.picture))
    if mask:
        mask.velocity = -mask.velocity
    return replace(track, planar=planar, mask=mask, velocity=-track.velocity, compared=-math.inf)


def _scene_before(moment: Moment, after: Moment) -> Scene | None:
    """None across a cut."""
    if moment.size != after.size:
        return None
    if moment.back is None:
        detector = MotionDetector((moment.picture.shape[1], moment.picture.shape[0]))
        detector.step(after.picture)
        moment.back = detector.step(moment.picture)
    if moment.back.cut:
        return None
    return Scene(moment.picture, moment.size, 0, moment.back.flow, moment.back.camera, PERIOD)
