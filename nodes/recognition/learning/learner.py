"""Decides what is stored: new objects, and new views of the objects in view."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary, WeakSet

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.attention.models import look
from foveate.kernels.geometry.homography import rectangle
from foveate.kernels.geometry.polygons import area
from foveate.kernels.sift.keypoints import Keypoints
from foveate.nodes.database.view import cut_view
from foveate.nodes.features.embedding import VECTOR, similarity
from foveate.nodes.recognition.learning import keyframes
from foveate.nodes.recognition.learning.merging import Merging
from foveate.nodes.recognition.scheduler import Scheduler
from foveate.nodes.recognition.tracking.planar import PlanarTracker
from foveate.nodes.recognition.tracking.tracker import Tracker
from foveate.nodes.recognition.tracking.tracks import Pictures, Track
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.findings import Findings
from foveate.nodes.search.retrieval import PRINTED, Candidate
from foveate.nodes.settings.video import VideoSettings
from foveate.stream.messages import Region, Request
from foveate.stream.results import Event, Outcome

_SURENESS = 0.9  # of a track that its object was learned from
_AGREE = 0.75  # the similarity of two masks of one look, and the ratio of their areas


@dataclass(slots=True)
class _Votes:
    """The masks in a row that agree on something to store."""

    region: Region
    count: int = 1


class Learner:
    def __init__(
        self,
        catalog: Catalog,
        tracker: Tracker,
        settings: VideoSettings,
        events: list[Event],
        *,
        network: bool,
    ) -> None:
        self.merging = Merging(catalog, tracker)
        self._catalog, self._tracker = catalog, tracker
        self._settings, self._events, self._network = settings, events, network
        self._votes: WeakKeyDictionary[Track, _Votes] = WeakKeyDictionary()
        self._refused: WeakSet[Track] = WeakSet()

    def suggest(self, points: Array, pictures: Pictures) -> list[Request]:
        """With no network to propose things, keypoints that nothing accounts for do."""
        for track in self._tracker.held():
            points = points[~track.covers(points)]
        if self._network or 2 * len(points) < self._settings.least_keypoints:
            return []
        return [Request("segment", rectangle(*np.quantile(points, (0.35, 0.65), axis=0).ravel()))]

    def consider(
        self,
        track: Track,
        region: Region,
        candidates: list[Candidate],
        findings: Findings,
        pictures: Pictures,
        scheduler: Scheduler,
    ) -> Outcome | None:
        """Count a track's new mask towards storing it. None if there is nothing to store."""
        if track.object_id:
            self._seek_duplicate(track, candidates, pictures.now)
        elif self._is_refused(track, region):
            return None
        last = self._votes.pop(track, None)
        if not self._is_worth_storing(track, region, candidates, findings, pictures):
            return None
        votes = _Votes(region, last.count + 1 if last and _agree(last.region, region) else 1)
        # A view of a tracked object needs one mask less, because the track is evidence too.
        needed = self._settings.confirmations - bool(track.object_id)
        if votes.count < needed * (2 if keyframes.is_smeared(region, pictures.scene) else 1):
            self._votes[track] = votes
            scheduler.hasten(track)
            return "recognized" if track.object_id else "candidate"
        self._store(track, region, pictures)
        return "learned"

    def make_room(self) -> None:
        """Raises `NoRoom` if the database is full of objects that must be kept."""
        for object_id in self._catalog.make_room({t.object_id for t in self._tracker.tracks}):
            self._tracker.take_up(Event("forgotten", object_id))

    def _is_refused(self, track: Track, region: Region) -> bool:
        """A track stays refused, so that turning the thing does not get its other side learned."""
        exclusions = self._catalog.exclusions
        if not exclusions.never:
            self._refused.clear()
        elif track not in self._refused and exclusions.refuses(
            region.embeddings, region.descriptors
        ):
            self._refused.add(track)
        return track in self._refused

    def _is_worth_storing(
        self,
        track: Track,
        region: Region,
        candidates: list[Candidate],
        findings: Findings,
        pictures: Pictures,
    ) -> bool:
        if not keyframes.is_whole_thing(region, pictures.scene, self._settings):
            return False
        if VECTOR not in region.embeddings and len(region.table) < self._settings.least_keypoints:
            return False  # nothing could find it again
        if not track.object_id:
            return (
                findings.finished
                and track.wholeness >= self._settings.least_objectness
                and not keyframes.is_group(track, self._tracker.held())
                and not keyframes.is_appendage(track, self._tracker.held())
            )
        named = self._catalog.name(track.object_id) is not None
        return (
            len(self._catalog.views_of(track.object_id)) < self._settings.most_views
            and not keyframes.takes_in_neighbour(region, track, self._tracker.tracks)
            and keyframes.is_keyframe(track, region, candidates, named=named)
        )

    def _seek_duplicate(self, track: Track, candidates: list[Candidate], now: float) -> None:
        other = next((c for c in candidates if c.object_id != track.object_id), None)
        if other and other.is_copy and not other.printed:
            self.merging.prove(track.object_id, other.object_id, now)

    def _store(self, track: Track, region: Region, pictures: Pictures) -> None:
        self.make_room()
        keypoints, none = Keypoints(region.table, region.descriptors), np.zeros(0)
        view, pose = cut_view(
            pictures.scene.picture, region.outline, keypoints, none, embeddings=region.embeddings
        )
        view = replace(view, features=look(view.image, "itti").features_within(view.outline))
        if track.object_id:
            view_id = self._catalog.add_view(track.object_id, view)
        else:
            object_id, view_id = self._catalog.add_object(view)
            self._events.append(Event("learned", object_id))
            self._tracker.name(track, object_id, _SURENESS)
            track.first_visit = True
        track.view_id, track.planar = view_id, None
        if len(view.keypoints) >= PRINTED // 2:
            track.take_view(view_id, PlanarTracker(view, pose, pictures.grey), pictures)


def _agree(first: Region, second: Region) -> bool:
    small, large = sorted(area(region.outline) for region in (first, second))
    return min(small / large, float(similarity(first.embeddings, second.embeddings))) >= _AGREE
