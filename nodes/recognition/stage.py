"""The recognition stage: follow what is known, search each region, and learn what is new."""

import time
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.attention.bias import describe_target
from foveate.kernels.attention.models import look
from foveate.kernels.geometry.homography import rectangle
from foveate.kernels.geometry.polygons import warm_up_outlines
from foveate.nodes.database.errors import Missing, NoRoom
from foveate.nodes.database.location import Mode
from foveate.nodes.database.store import Store
from foveate.nodes.features.weights import weights_file
from foveate.nodes.recognition.identification import Identifier
from foveate.nodes.recognition.inspection import inspect
from foveate.nodes.recognition.learning.learner import Learner
from foveate.nodes.recognition.pacing import Pacing
from foveate.nodes.recognition.recorder import VisitRecorder
from foveate.nodes.recognition.reporting import Reporter
from foveate.nodes.recognition.scheduler import Scheduler
from foveate.nodes.recognition.tracking.mask import warm_up_masks
from foveate.nodes.recognition.tracking.planar import warm_up_following
from foveate.nodes.recognition.tracking.tracker import Tracker
from foveate.nodes.recognition.tracking.tracks import Pictures, Track
from foveate.nodes.scenes import glance, is_cut
from foveate.nodes.search.backfill import fill_embeddings
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.finder import Finder
from foveate.nodes.settings import StageSettings
from foveate.stream.messages import Described, Feedback, Frame, Recognized, Region, Scene
from foveate.stream.results import Event, Glance, Outcome

_RETRY = 1.0  # seconds between tries to learn while there is no room


class RecognitionStage:
    def __init__(
        self, settings: StageSettings, db: Path, *, learn: bool, first_track: int = 1
    ) -> None:
        self._may_learn = learn
        self._settings, self._first_track = settings, first_track
        recording = (learn or settings.database.history) and settings.database.history_days > 0
        mode: Mode = "create" if learn else "write" if recording else "read"
        with ExitStack() as opened:
            store = Store(db, settings.database, mode=mode)
            self._store = opened.enter_context(store)
            if learn:
                store.claim_learning(settings.camera.name)
            self.catalog = Catalog(store, settings.search)
            fill_embeddings(self.catalog, store, settings, learn=learn)
            self._network = weights_file(settings.weights) is not None
            self.rewind()
            opened.pop_all()
        self._finder = Finder(self.catalog, settings.search)
        self._recorder = VisitRecorder(store, settings) if recording else None
        self._edition = 0
        self._target: tuple[list[int], Array | None] = ([], None)

    def rewind(self) -> None:
        """Start afresh, for unrelated frames, with the catalog that is loaded already."""
        video = self._settings.video
        self._events: list[Event] = []
        self.tracker = Tracker(video, self._events, self._first_track)
        self._reporter = Reporter(self._settings.camera, self.catalog)
        self._learner = Learner(
            self.catalog, self.tracker, video, self._events, network=self._network
        )
        self._scheduler, self._pacing = Scheduler(network=self._network), Pacing()
        self._identifier: Identifier | None = None
        self._glances: list[Glance] = []  # like the events, they go out with the next result
        self._now = 0.0
        self._last = -1
        self._no_room: str | None = None
        self._retry_at = 0.0

    def warm_up(self) -> None:
        warm_up_following()
        warm_up_masks()
        warm_up_outlines()
        look(np.zeros((64, 64, 3), np.uint8), "itti").features_within(rectangle(8, 8, 56, 56))
        self._finder.warm_up()

    def close(self) -> None:
        with self._store:
            if self._recorder:
                self._recorder.close()

    def step(self, described: Described) -> Recognized:
        """For a whole frame, or an early one. `finish` takes an early frame's regions."""
        frame, scene = described.frame, described.scene
        self._take_up_changes()
        cut, self._last = is_cut(scene, self._last), frame.number
        self._identifier = self._follow(frame, scene, cut=cut) if cut or not scene.resting else None
        feedback = None if described.part == "early" else self.finish(described)
        tracks = self.tracker.in_view()
        result = self._reporter.result(described, tracks, self._glances, self._events)
        self._glances = []
        self._events.clear()
        if self._recorder:
            self._recorder.note(frame, scene, result)
        if self._may_learn:
            self._mark_seen(tracks)
        picture = frame.image if frame.image.size else scene.picture
        return Recognized(
            result,
            feedback,
            picture if frame.controls.picture else None,
            inspect(described, tracks),
            self._no_room,
            notices=self._reporter.notices(),
        )

    def finish(self, described: Described) -> Feedback:
        """Examine the regions of the frame that was last followed, and plan the next looks."""
        followed, requests, elapsed = None, [], described.scene.elapsed
        if identifier := self._identifier:
            for region in described.regions:
                start, outcome = time.perf_counter(), self._examine(identifier, region)
                self._pacing.note(region.seconds + time.perf_counter() - start)
                self._glances.append(glance(region.fixation, outcome, identifier.pictures.scene))
        room = None if described.frame.captured is None else self._pacing.room(elapsed)
        if identifier:
            self.tracker.drop_doubles()
            learning = identifier.learner is not None
            requests = self._scheduler.plan(
                self.tracker.tracks,
                identifier.hints,
                self._now,
                elapsed,
                learning=learning,
                room=room,
            )
            followed = [track.outline for track in self.tracker.tracks if not track.strained]
        target = self._describe_target(described.frame.controls.find)
        objects = len(self.tracker.in_view())
        return Feedback(self._last, followed, requests, self._edition, target, objects, room)

    def _follow(self, frame: Frame, scene: Scene, *, cut: bool) -> Identifier:
        self._now += scene.elapsed
        learning = self._may_learn and frame.controls.learn and self._has_room()
        pictures = Pictures(scene, self._now)
        if cut:
            self._scheduler, self._pacing = Scheduler(network=self._network), Pacing()
        self.tracker.follow(pictures, cut=cut)
        learner = self._learner if learning else None
        if learner:
            with suppress(NoRoom, Missing):
                learner.merging.link_faces(scene)
        return Identifier(
            self.catalog, self._finder, self.tracker, self._scheduler, learner, pictures
        )

    def _examine(self, identifier: Identifier, region: Region) -> Outcome:
        try:
            return identifier.examine(region)
        except NoRoom as error:
            self._no_room, self._retry_at = str(error), self._now + _RETRY
            identifier.learner = None
        except Missing:
            pass  # another process has just changed it; the next refresh says so
        return "undecided"

    def _take_up_changes(self) -> None:
        """What a user has just taught may be in view already, so everything gets another look."""
        newest = self.catalog.newest_view
        for change in self.catalog.refresh():
            self.tracker.take_up(change)
        if self._end_corrected_tracks() or self.catalog.newest_view != newest:
            self._edition += 1
            for track in self.tracker.tracks:
                self._scheduler.hasten(track)

    def _end_corrected_tracks(self) -> bool:
        """A track's id is in doubt once its object has lost a view, or a user has denied it."""
        corrected, self.catalog.corrected = self.catalog.corrected, set()
        for track in list(self.tracker.tracks):
            if track.object_id in corrected:
                self.tracker.end(track)
        return bool(corrected)

    def _has_room(self) -> bool:
        """After a refusal, wait a while and then see whether a view would fit."""
        if self._no_room and self._now >= self._retry_at:
            try:
                self._learner.make_room()
                self._no_room = None
            except NoRoom:
                self._retry_at = self._now + _RETRY
        return self._no_room is None

    def _mark_seen(self, tracks: list[Track]) -> None:
        for again in (False, True):
            self._store.mark_seen(
                [t.object_id for t in tracks if t.first_visit != again], again=again
            )

    def _describe_target(self, name: str | None) -> Array | None:
        """What the object to find looks like; nothing while there is no such object."""
        if name is not None:
            with suppress(Missing):
                view_ids = self.catalog.views_of(self.catalog.resolve(name))
                if view_ids and view_ids != self._target[0]:
                    views = map(self.catalog.view, view_ids)
                    pictures = [(view.image, view.outline) for view in views]
                    self._target = view_ids, describe_target(pictures)
                return self._target[1]
        return None
