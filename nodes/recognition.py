"""The recognition stage: follow what is known, search each region, and learn what is new."""

from contextlib import ExitStack, suppress
from pathlib import Path

from foveate.kernels.alignment import Pyramid
from foveate.kernels.arrays import Array
from foveate.kernels.attention.bias import describe_target
from foveate.kernels.keypoints import Keypoints
from foveate.kernels.polygons import iou
from foveate.nodes.bearing import Bearings
from foveate.nodes.database.store import Missing, NoRoom, Store
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.finder import Finder
from foveate.nodes.search.findings import Findings, Match
from foveate.nodes.search.verify import compare
from foveate.nodes.settings import StageSettings
from foveate.nodes.sightings import sighting
from foveate.nodes.video.duplicates import Duplicates
from foveate.nodes.video.follower import Follower, warm_up_following
from foveate.nodes.video.learner import Learner
from foveate.nodes.video.reporting import glance, inspection
from foveate.nodes.video.scenes import to_frame
from foveate.nodes.video.tracker import Tracker
from foveate.nodes.video.tracks import Face
from foveate.stream.messages import Described, Feedback, Frame, Recognized, Region, Request, Scene
from foveate.stream.results import Event, Outcome, Result, Sighting

_PLAIN = 8  # a region with fewer keypoints is not searched
_RETRY = 30  # frames between tries to learn while there is no room


class RecognitionStage:
    def __init__(
        self, settings: StageSettings, db: Path, *, learn: bool, first_track: int = 1
    ) -> None:
        self._settings, self._may_learn = settings, learn
        self._bearings = Bearings(settings.camera)
        with ExitStack() as opened:
            store = Store(db, settings.database, mode="create" if learn else "read")
            self._store = opened.enter_context(store)
            if learn:
                store.claim_learning()
            self.catalog = Catalog(store, settings.search)
            opened.pop_all()
        self._finder = Finder(self.catalog, settings.search)
        self._events: list[Event] = []
        self._tracker = Tracker(settings.video, self._events, first_track)
        self._duplicates = Duplicates(self.catalog, self._tracker)
        self._learner = Learner(self.catalog, self._tracker, settings.video, self._events)
        self._second_looks: list[Request] = []
        self._last = -1
        self._edition = 0
        self._no_room: str | None = None
        self._retry_in = 0
        self._target: tuple[list[int], Array | None] = ([], None)

    def warm_up(self) -> None:
        warm_up_following()
        self._finder.warm_up()

    def close(self) -> None:
        self._store.close()

    def step(self, described: Described) -> Recognized:
        frame, scene = described.frame, described.scene
        self._take_up_changes()
        learning = self._may_learn and frame.controls.learn and self._has_room()
        cut = scene.previous < 0 or scene.previous != self._last
        self._last = frame.number
        pyramid = Pyramid(scene.picture)
        self._tracker.follow(scene, pyramid, cut=cut)
        if cut or not learning:
            self._learner.candidates.clear()
        self._learner.follow(scene, pyramid)
        if learning:
            with suppress(NoRoom, Missing):
                self._duplicates.merge_sides(scene)
        glances = []
        for region in described.regions:
            outcome: Outcome = "undecided"
            try:
                outcome = self._examine(region, scene, pyramid, learning=learning)
            except NoRoom as error:
                self._no_room, self._retry_in, learning = str(error), _RETRY, False
            except Missing:
                pass  # another process has just forgotten it; the next refresh says so
            glances.append(glance(region.look, outcome, scene))
        events = self._events.copy()
        self._events.clear()
        return Recognized(
            Result(frame.number, frame.time, scene.size, self._sightings(scene), glances, events),
            self._feedback(frame, learning=learning),
            (frame.image if frame.image.size else scene.picture)
            if frame.controls.picture
            else None,
            inspection(self._tracker.in_view(), described.regions, scene),
            self._no_room,
        )

    def _take_up_changes(self) -> None:
        """What a user has just taught may be in view already, so everything gets another look."""
        newest = self.catalog.newest_view
        for change in self.catalog.refresh():
            self._tracker.take_up(change)
        if self.catalog.newest_view != newest:
            self._edition += 1
            for track in self._tracker.tracks:
                track.check_soon()

    def _has_room(self) -> bool:
        """After a refusal, wait a while and then see whether a view would fit."""
        self._retry_in -= 1
        if self._no_room and self._retry_in <= 0:
            try:
                self._learner.make_room()
                self._no_room = None
            except NoRoom:
                self._retry_in = _RETRY
        return self._no_room is None

    def _examine(
        self, region: Region, scene: Scene, pyramid: Pyramid, *, learning: bool
    ) -> Outcome:
        look, keypoints = region.look, Keypoints(region.table, region.descriptors)
        if len(keypoints) < _PLAIN:
            return "unknown" if look.purpose == "outline" else "plain"

        def search(
            points: Keypoints, only: list[int] | None = None, without: tuple[int, ...] = ()
        ) -> Findings:
            findings = self._finder.find(
                scene.picture, points, look.features, only=only, without=without
            )
            for match in findings.matches:
                self._admit(match, scene, pyramid, learning=learning)
            return findings

        if track := self._tracker.numbered(look.track):
            if track.missed or len(self.catalog.views_of(track.object_id)) > 1 or track.fading:
                search(keypoints, only=[track.object_id])
            if look.purpose == "check":
                search(keypoints, without=(track.object_id,))
                return "unknown" if track.missed else "recognized"
        rest = self._unexplained(keypoints)
        findings = search(rest) if len(rest) >= _PLAIN else Findings()
        if look.purpose == "outline" and learning:
            doubtful = any(
                iou(hint.outline, region.outline) > 0.5
                and compare(self.catalog.view(hint.view_id), scene.picture, hint.pose).same
                for hint in findings.hints
            )
            stranger = findings.finished and not doubtful
            return self._learner.consider(region, scene, pyramid, stranger=stranger)
        if findings.matches:
            rest = self._unexplained(rest)
        if look.purpose == "explore":
            self._second_looks += [Request("check", hint.outline) for hint in findings.hints[:1]]
            if learning and look.fresh:
                self._learner.candidates.sow(
                    rest.xy, scene, self._settings.video.least_keypoints // 3, moving=look.moving
                )
        if findings.matches or 2 * len(rest) < len(keypoints):
            return "recognized"
        return "unknown" if findings.finished else "undecided"

    def _unexplained(self, keypoints: Keypoints) -> Keypoints:
        for track in self._tracker.held():
            keypoints = keypoints[~track.explains(keypoints.xy)]
        return keypoints

    def _admit(self, match: Match, scene: Scene, pyramid: Pyramid, *, learning: bool) -> None:
        if match.object_id not in self.catalog:  # merged since the search
            return
        follower = Follower(self.catalog.view(match.view_id), match.pose, pyramid)
        if not follower.held:
            return
        rivals = self._tracker.rivals(match.object_id, follower)
        if all(
            self._duplicates.displaces(match.object_id, follower, r, scene.picture) for r in rivals
        ):
            self._tracker.admit(
                match.object_id, Face(match.view_id, follower, match.stored), match.confidence
            )
        if learning and rivals:
            self._duplicates.merge_if_proved(match.object_id, follower, rivals[0])

    def _sightings(self, scene: Scene) -> list[Sighting]:
        tracks = self._tracker.in_view()
        for again in (False, True):
            self._store.mark_seen(
                [t.object_id for t in tracks if t.first_visit != again], again=again
            )
        seen = (
            sighting(
                track.object_id,
                self.catalog.name(track.object_id),
                track.number,
                track.confidence,
                to_frame(scene, track.outline),
                scene.size,
                self._bearings,
            )
            for track in tracks
            if self.catalog.name(track.object_id) or not self._tracker.is_behind(track)
        )
        return [thing for thing in seen if thing]

    def _feedback(self, frame: Frame, *, learning: bool) -> Feedback:
        requests = self._tracker.requests() + self._second_looks[:1]
        self._second_looks.clear()
        if learning:
            requests += self._learner.requests()
        followed = [track.outline for track in self._tracker.held() if not track.fading]
        followed += self._learner.candidates.outlines()
        return Feedback(
            frame.number,
            followed,
            requests,
            self._edition,
            self._describe_target(frame.controls.find),
        )

    def _describe_target(self, name: str | None) -> Array | None:
        """What the object to find looks like; nothing while there is no such object."""
        if name is not None:
            with suppress(Missing):
                view_ids = self.catalog.views_of(self.catalog.resolve(name))
                if view_ids and view_ids != self._target[0]:
                    views = map(self.catalog.view, view_ids)
                    self._target = (
                        view_ids,
                        describe_target([(v.image, v.outline) for v in views]),
                    )
                return self._target[1]
        return None
