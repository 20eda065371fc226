"""The recognition stage: follow what is known, search each region, and learn what is new."""

from contextlib import ExitStack, suppress
from pathlib import Path

from foveate.kernels.arrays import Array
from foveate.kernels.attention.bias import describe_target
from foveate.kernels.motion.alignment import Pyramid
from foveate.nodes.bearing import Bearings
from foveate.nodes.budget import Budget
from foveate.nodes.database.errors import Missing, NoRoom
from foveate.nodes.database.store import Store
from foveate.nodes.recognition.association import Examiner
from foveate.nodes.recognition.inspection import inspect
from foveate.nodes.recognition.learning.learner import Learner
from foveate.nodes.recognition.learning.merging import Duplicates
from foveate.nodes.recognition.tracking.planar import warm_up_following
from foveate.nodes.recognition.tracking.tracker import Tracker
from foveate.nodes.scenes import glance, is_cut, to_frame
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.finder import Finder
from foveate.nodes.settings import StageSettings
from foveate.nodes.sightings import sighting
from foveate.stream.messages import Described, Feedback, Frame, Recognized, Region, Request, Scene
from foveate.stream.results import Event, Outcome, Result, Sighting

_SECOND_LOOKS = (0.08, 4, 4)  # each frame, saved up, and at first; a look-alike asks for ever
_RETRY = 30  # frames between tries to learn while there is no room


class RecognitionStage:
    def __init__(
        self, settings: StageSettings, db: Path, *, learn: bool, first_track: int = 1
    ) -> None:
        self._may_learn = learn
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
        self._second_looks = Budget(*_SECOND_LOOKS)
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
        pyramid = Pyramid(scene.picture)
        self._follow(frame, scene, pyramid, learning=learning)
        learner = self._learner if learning else None
        examiner = Examiner(
            self.catalog, self._finder, self._tracker, self._duplicates, learner, scene, pyramid
        )
        glances = [glance(r.look, self._examine(examiner, r), scene) for r in described.regions]
        result = Result(
            frame.number,
            frame.time,
            scene.size,
            self._sightings(scene),
            glances,
            self._events.copy(),
        )
        self._events.clear()
        picture = frame.image if frame.image.size else scene.picture
        return Recognized(
            result,
            self._feedback(frame, examiner),
            picture if frame.controls.picture else None,
            inspect(described, self._tracker.in_view()),
            self._no_room,
        )

    def _follow(self, frame: Frame, scene: Scene, pyramid: Pyramid, *, learning: bool) -> None:
        cut = is_cut(scene, self._last)
        self._last = frame.number
        self._tracker.follow(scene, pyramid, cut=cut)
        if cut or not learning:
            self._learner.candidates.clear()
        if learning:
            self._learner.follow(scene, pyramid)
            with suppress(NoRoom, Missing):
                self._duplicates.merge_sides(scene)

    def _examine(self, examiner: Examiner, region: Region) -> Outcome:
        try:
            return examiner.examine(region)
        except NoRoom as error:
            self._no_room, self._retry_in, examiner.learner = str(error), _RETRY, None
        except Missing:
            pass  # another process has just forgotten it; the next refresh says so
        return "undecided"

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
        )
        return [thing for thing in seen if thing]

    def _requests(self, examiner: Examiner) -> list[Request]:
        self._second_looks.advance()
        # An outline fills its frame. The next frame has none, so checks wait no longer.
        if examiner.learner and (outline := examiner.learner.request()):
            return [outline]
        second_look = examiner.second_look if self._second_looks.left >= 1 else None
        self._second_looks.left -= second_look is not None
        return [request for request in (self._tracker.request(), second_look) if request]

    def _feedback(self, frame: Frame, examiner: Examiner) -> Feedback:
        requests = self._requests(examiner)
        followed = [track.outline for track in self._tracker.held() if not track.fading]
        followed += self._learner.candidates.outlines()
        target = self._describe_target(frame.controls.find)
        return Feedback(frame.number, followed, requests, self._edition, target)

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
