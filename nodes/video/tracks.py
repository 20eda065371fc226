"""Tracks: the copies of known objects that are in view."""

from dataclasses import dataclass

from foveate.kernels.alignment import Pyramid
from foveate.kernels.arrays import Array
from foveate.kernels.geometry import area, overlap
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.findings import Match
from foveate.nodes.search.verify import compare
from foveate.nodes.settings.video import FEEDBACK_LAG, VideoSettings
from foveate.nodes.video.follower import Follower
from foveate.nodes.video.scenes import picture_outline
from foveate.stream.messages import Request, Scene
from foveate.stream.results import Event

_COAST = 3  # frames for which a track that is not found is still reported, where it should be
_FADING = 0.7  # share of its best support below which a track is sought by SIFT again
_CHECK_RESTS = (FEEDBACK_LAG + 1, 240)  # frames between those searches: the least and the most
_COMPARE_EVERY = 10  # frames between tests of colour and detail
_DOUBTS = 3  # such tests that must fail in a row to end a track
_SAME_PLACE = 0.5  # share of the smaller outline


@dataclass(eq=False, slots=True)
class Track:
    number: int
    object_id: int
    view_id: int
    follower: Follower
    evidence: Array  # the view's keypoints that were matched
    sureness: float  # of that match
    first_visit: bool = False  # it is the track that the object was learned from
    age: int = 0
    missed: int = 0  # frames since it was last found
    doubts: int = 0
    best_support: float = 0.0
    checked_at: int = 0
    check_rest: int = 15

    @property
    def fading(self) -> bool:
        return not self.follower.held or self.follower.support < _FADING * self.best_support

    @property
    def confidence(self) -> float:
        return self.sureness * min(0.5 + self.follower.support, 1)

    def check_soon(self) -> None:
        self.check_rest = _CHECK_RESTS[0]


def shared_share(first: Array, second: Array) -> float:
    """The share of the smaller polygon that lies in the other."""
    return overlap(first, second) / max(min(area(first), area(second)), 1)


def iou(first: Array, second: Array) -> float:
    shared = overlap(first, second)
    return shared / max(area(first) + area(second) - shared, 1)


class Tracker:
    def __init__(
        self, catalog: Catalog, settings: VideoSettings, events: list[Event], first: int
    ) -> None:
        self.tracks: list[Track] = []
        self._catalog = catalog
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
            if cut or not self._follow(track, scene, pyramid):
                self.end(track)
        self._drop_doubles()

    def _follow(self, track: Track, scene: Scene, pyramid: Pyramid) -> bool:
        follower, was_fading = track.follower, track.fading
        follower.follow(scene, pyramid)
        track.age += 1
        found = follower.held
        if found and (track.missed or track.doubts or track.age % _COMPARE_EVERY == 0):
            same = compare(follower.view, scene.picture, follower.pose).same
            track.doubts = 0 if same else track.doubts + 1
            # What comes out from behind something may be a look-alike.
            found = same or not (track.missed or track.doubts >= _DOUBTS)
        track.missed = 0 if found else track.missed + 1
        track.best_support = max(0.99 * track.best_support, follower.support)
        if (track.fading and not was_fading) or track.missed == 1:
            track.check_soon()
        shown = overlap(follower.outline, picture_outline(scene)) / max(area(follower.outline), 1)
        return found or (track.missed <= self._settings.patience and shown > 0.25)

    def _drop_doubles(self) -> None:
        """Two tracks of one object in one place, as after a merge, become the older."""
        for index, younger in reversed(list(enumerate(self.tracks))):
            for older in self.tracks[:index]:
                if older.object_id == younger.object_id and not (older.missed or younger.missed):
                    if shared_share(older.follower.outline, younger.follower.outline) > 0.85:
                        self._offer(older, younger.view_id, younger.follower, younger.evidence)
                        self.end(younger)
                        break

    def rivals(self, match: Match, follower: Follower) -> list[Track]:
        """Tracks of other objects that claim the same pixels."""
        return [
            track
            for track in self.held()
            if track.object_id != match.object_id
            and shared_share(track.follower.outline, follower.outline) > _SAME_PLACE
            and track.follower.explains(follower.held_points()).mean() > 0.5
        ]

    def admit(self, match: Match, follower: Follower) -> None:
        """Give a verified match to the track that it continues, or to a new one."""
        own = [track for track in self.tracks if track.object_id == match.object_id]
        shares = {track: shared_share(track.follower.outline, follower.outline) for track in own}
        near = [track for track in own if track.missed or shares[track] > _SAME_PLACE]
        if not near:
            self.start(match.object_id, match.view_id, follower, match.stored, match.confidence)
            return
        track = max(near, key=shares.__getitem__)
        track.sureness = max(track.sureness, match.confidence)
        self._offer(track, match.view_id, follower, match.stored)

    def _offer(self, track: Track, view_id: int, follower: Follower, evidence: Array) -> None:
        """Change to another view if it fits better; of two that fit, the more whole."""

        def worth(f: Follower) -> float:
            return f.support * area(f.outline)

        if track.missed or worth(follower) > 1.05 * worth(track.follower):
            self.change_view(track, view_id, follower, evidence)

    def change_view(self, track: Track, view_id: int, follower: Follower, evidence: Array) -> None:
        track.view_id, track.follower, track.evidence = view_id, follower, evidence
        track.missed, track.doubts, track.best_support = 0, 0, follower.support

    def start(
        self, object_id: int, view_id: int, follower: Follower, evidence: Array, sureness: float
    ) -> Track:
        track = Track(self._next_number, object_id, view_id, follower, evidence, sureness)
        track.best_support = follower.support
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
                track.object_id, track.first_visit = change.into, False
        self._events.append(change)

    def requests(self) -> list[Request]:
        """A second look at the most overdue track: soon when it fades, ever more rarely if not."""
        due = [track for track in self.tracks if track.age - track.checked_at >= track.check_rest]
        if not due:
            return []
        track = min(due, key=lambda track: track.check_rest)
        track.checked_at = track.age
        track.check_rest = min(track.check_rest * (2 if track.fading else 4), _CHECK_RESTS[1])
        return [Request("check", track.follower.outline, track.number)]
