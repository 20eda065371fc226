"""Starts, continues and ends the tracks, and announces each."""

from foveate.kernels.geometry.polygons import area, overlap, shared_share
from foveate.kernels.motion.alignment import Pyramid
from foveate.nodes.recognition.tracking.planar import PlanarTracker
from foveate.nodes.recognition.tracking.tracks import Face, Track
from foveate.nodes.scenes import picture_outline
from foveate.nodes.settings.video import VideoSettings
from foveate.stream.messages import Request, Scene
from foveate.stream.results import Event

_COAST = 3  # frames for which a track that is not found is still reported, where it should be
_GONE = 0.25  # a track that is not found has left once less than this of it is in the picture
_SURE, _WHOLE = 0.5, 0.55  # the confidence, or else the support, that begins a track
_ADJOIN_EVERY = 5  # frames
_BOTH_SEEN = 0.25  # share of each one's anchors
_DOUBLE = 0.85  # share of the smaller outline


def _same_pixels(first: Track, second: Track) -> bool:
    """Unlike one copy in front of another, where each pixel shows only one of them."""
    shared = shared_share(first.outline, second.outline)
    return shared > _DOUBLE or (
        shared > _BOTH_SEEN
        and first.explains(second.planar.held_points()).mean() > _BOTH_SEEN
        and second.explains(first.planar.held_points()).mean() > _BOTH_SEEN
    )


class Tracker:
    def __init__(self, settings: VideoSettings, events: list[Event], first: int) -> None:
        self.tracks: list[Track] = []
        self._settings = settings
        self._events = events
        self._next_number = first

    def in_view(self) -> list[Track]:
        return [track for track in self.tracks if track.missed <= _COAST]

    def held(self) -> list[Track]:
        return [track for track in self.tracks if not track.missed]

    def numbered(self, number: int) -> Track | None:
        return next((track for track in self.tracks if track.number == number), None)

    def follow(self, scene: Scene, pyramid: Pyramid, *, cut: bool) -> None:
        for track in list(self.tracks):
            if not cut:
                track.follow(scene, pyramid)
            if cut or (track.missed and self._is_gone(track, scene)):
                self.end(track)
        held = self.held()
        for index, younger in reversed(list(enumerate(held))):
            for older in held[:index]:
                if older.object_id == younger.object_id and (
                    _same_pixels(older, younger)
                    or (younger.age % _ADJOIN_EVERY == 0 and older.adjoins(younger.faces[0]))
                ):
                    self.join(older, younger)
                    break

    def _is_gone(self, track: Track, scene: Scene) -> bool:
        shown = overlap(track.outline, picture_outline(scene))
        return track.missed > self._settings.patience or shown < _GONE * area(track.outline)

    def join(self, track: Track, other: Track) -> None:
        """Make one of two tracks that have turned out to follow the same copy."""
        for face in other.faces:
            track.offer(face)
        self.end(other)

    def rivals(self, object_id: int, planar: PlanarTracker) -> list[Track]:
        """Tracks of other objects that claim the same pixels."""
        return [
            track
            for track in self.held()
            if track.object_id != object_id
            and shared_share(track.outline, planar.outline) > 0.5
            and track.explains(planar.held_points()).mean() > 0.5
        ]

    def admit(self, object_id: int, face: Face, sureness: float) -> None:
        """Give a verified match to the track that it continues, or to a new one."""
        own = [track for track in self.tracks if track.object_id == object_id]
        near = [t for t in own if t.covers(face) or t.missed or t.adjoins(face)]
        if not near:
            # A panel that two packages share is a match too, and a wrong name is worse than none.
            if sureness >= _SURE or face.planar.inlier_ratio >= _WHOLE:
                self.start(object_id, face, sureness)
            return
        track = max(near, key=lambda t: (shared_share(t.outline, face.planar.outline), -t.missed))
        track.sureness = max(track.sureness, sureness)
        track.offer(face)

    def start(self, object_id: int, face: Face, sureness: float) -> Track:
        track = Track(
            self._next_number, object_id, [face], sureness, best_support=face.planar.inlier_ratio
        )
        self._next_number += 1
        self.tracks.append(track)
        self._events.append(Event("appeared", object_id, track.number))
        return track

    def end(self, track: Track) -> None:
        self.tracks.remove(track)
        self._events.append(Event("lost", track.object_id, track.number))

    def take_up(self, change: Event) -> None:
        """Announce that an object was merged or forgotten, and bring its tracks into line."""
        for track in [track for track in self.tracks if track.object_id == change.id]:
            if change.into is None:
                self.end(track)
            else:
                track.object_id, track.learned_merit = change.into, 0.0
        self._events.append(change)

    def request(self) -> Request | None:
        """A second look at the most pressing of the tracks that are due for one."""
        due = [track for track in self.tracks if track.age - track.checked_at >= track.check_rest]
        if not due:
            return None
        track = min(due, key=lambda track: track.check_rest)
        track.note_check()
        return Request("check", track.outline, track.number)
