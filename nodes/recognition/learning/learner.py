"""Decides what is stored: new objects, and new views of the objects in view."""

from functools import partial

from foveate.kernels.arrays import Array
from foveate.kernels.motion.alignment import Pyramid
from foveate.nodes.recognition.learning import keyframes
from foveate.nodes.recognition.learning.candidates import Candidate, Candidates, is_smeared
from foveate.nodes.recognition.learning.face_linking import Hinges
from foveate.nodes.recognition.tracking.tracker import Tracker
from foveate.nodes.recognition.tracking.tracks import Face
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.settings.video import VideoSettings
from foveate.stream.messages import Region, Request, Scene
from foveate.stream.results import Event, Outcome

_CLEAR_MERIT = 8.0
_REVIEW_REST = 6  # frames between outlines of a track that fits poorly, at first
_SURENESS = 0.9


class Learner:
    def __init__(
        self, catalog: Catalog, tracker: Tracker, settings: VideoSettings, events: list[Event]
    ) -> None:
        self.candidates = Candidates()
        self._catalog = catalog
        self._tracker = tracker
        self._settings = settings
        self._events = events
        self._hinges = Hinges()
        self._reviews: dict[Face, tuple[int, int]] = {}  # age at the last outline, and the rest
        self._asked = False

    def follow(self, scene: Scene, pyramid: Pyramid) -> None:
        """Move the candidates on, and notice any that is the next side of a turning object."""
        self._hinges.follow(scene)
        for candidate in self.candidates.follow(scene, pyramid, self._tracker.tracks):
            candidate.attached = False
            for track in [] if candidate.parent else self._tracker.held():
                for face in track.faces:
                    verdict = self._hinges.judge(face.planar, candidate.planar, scene)
                    candidate.attached |= verdict == "open"
                    if verdict == "joined":
                        candidate.parent = track

    def sow(self, points: Array, scene: Scene, *, moving: bool) -> None:
        """Note keypoints that nothing known accounts for."""
        self.candidates.sow(points, scene, self._settings.least_keypoints // 3, moving=moving)

    def consider(
        self, region: Region, scene: Scene, pyramid: Pyramid, *, stranger: bool
    ) -> Outcome:
        """Weigh an outlined region. `stranger` says that a full search found nothing like it."""
        owners = keyframes.owners(region, self._tracker.tracks)
        fallback: Outcome = "recognized" if owners else "unknown" if stranger else "undecided"
        # Nothing but its contour sets a thing at rest apart, so a faint one needs more texture.
        doubt = 1 if region.moving or owners else max(_CLEAR_MERIT / region.merit, 1)
        if len(region.table) < self._settings.least_keypoints * doubt:
            return fallback if owners else "plain"
        parent = None if is_smeared(region, scene) else keyframes.shown_anew(region, owners)
        candidate = self.candidates.agreeing(region)
        if candidate and candidate.parent and (not owners or candidate.parent in owners):
            parent = candidate.parent
        if not parent and (owners or not stranger):
            if candidate:
                self.candidates.drop(candidate.planar.outline)
            return fallback
        candidate = self.candidates.vote(region, scene, pyramid, parent)
        if not candidate or not candidate.planar.held:
            return fallback
        # A flawed view may yet be bettered. A further view has its track's word besides.
        needed = (self._settings.confirmations - bool(parent)) * (2 if candidate.flawed else 1)
        if candidate.votes < needed or (candidate.attached and not parent):
            return "candidate"
        self.candidates.drop(candidate.planar.outline)
        if parent and len(self._catalog.views_of(parent.object_id)) >= self._settings.most_views:
            return "recognized"
        self._store(candidate)
        return "learned"

    def make_room(self) -> None:
        """Raises `NoRoom` if the database is full of objects that must be kept."""
        for object_id in self._catalog.make_room({t.object_id for t in self._tracker.tracks}):
            self._tracker.take_up(Event("forgotten", object_id))

    def _store(self, candidate: Candidate) -> None:
        self.make_room()
        planar = candidate.planar
        if track := candidate.parent:
            view_id = self._catalog.add_view(track.object_id, planar.view)
            track.offer(Face(view_id, planar), insist=True)
            return
        object_id, view_id = self._catalog.add_object(planar.view)
        self._events.append(Event("learned", object_id))
        track = self._tracker.start(object_id, Face(view_id, planar), _SURENESS)
        track.learned_merit = candidate.merit

    def request(self) -> Request | None:
        """At most one outline every other frame: each costs as much as several fixations."""
        request = None
        if not self._asked:
            taken = [track.outline for track in self._tracker.held() if not track.fading]
            ask = partial(self.candidates.request, taken)
            request = ask(urgent=True) or self._review() or ask(urgent=False)
        self._asked = request is not None
        return request

    def _review(self) -> Request | None:
        """Outline a track that is new or strained, ever more rarely while nothing comes of it."""
        tracks = self._tracker.held()
        self._reviews = {
            t.faces[0]: self._reviews.get(t.faces[0], (t.age, _REVIEW_REST)) for t in tracks
        }
        for track in tracks:
            last, rest = self._reviews[track.faces[0]]
            if track.age - last < rest:
                continue
            young = track.first_visit and 2 * _REVIEW_REST < track.age < keyframes.YOUNG
            if young or keyframes.is_strained(track.planar):
                self._reviews[track.faces[0]] = (track.age, 2 * rest)
                return Request("outline", track.planar.core(), track.number)
            self._reviews[track.faces[0]] = (last, _REVIEW_REST)
        return None
