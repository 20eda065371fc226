"""Decides what is stored: new objects, and new views of the objects in view."""

import numpy as np

from foveate.kernels.alignment import Pyramid
from foveate.kernels.geometry import area, inside, local_map, overlap
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.settings.video import VideoSettings
from foveate.nodes.video.candidates import Candidate, Candidates, merit
from foveate.nodes.video.scenes import picture_outline
from foveate.nodes.video.tracks import Track, Tracker, iou
from foveate.stream.messages import Region, Request, Scene
from foveate.stream.results import Event, Outcome

_LARGEST = 0.75  # share of the picture; more is a scene, not an object
_LEAST_MERIT = 1.6
_CLEAR_CLOSURE, _CLEAR_MERIT = 0.62, 3.0  # for a thing at rest to outgrow its first outline
_YOUNG = 75  # frames after it was learned in which it may
_SHARPER = 1.5  # times the keypoints, for a view to follow one that motion had blurred
_MOVING_CLOSURE = 0.8  # times the usual, for what common motion has already set apart
_POOR_FIT = 0.6  # support below which a view no longer shows the object as it is
_TURNED = 1.12  # stretch of one axis against the other
_ZOOMS = (0.6, 1.6)  # within which one view serves
_GROWTH = (1.3, 3.5)  # times the area, for an outline to be the whole of a stored part
_REVIEW_REST = 8  # frames between outlines of a track that fits poorly
_EVIDENCE = 40  # keypoints shown for an object just learned


class Learner:
    def __init__(
        self, catalog: Catalog, tracker: Tracker, settings: VideoSettings, events: list[Event]
    ) -> None:
        self.candidates = Candidates()
        self._catalog = catalog
        self._tracker = tracker
        self._settings = settings
        self._events = events
        self._reviews: dict[Track, tuple[int, int]] = {}  # age at the last outline, and the rest
        self._asked = False

    def consider(
        self, region: Region, scene: Scene, pyramid: Pyramid, *, stranger: bool
    ) -> Outcome:
        """Weigh an outlined region. `stranger` says that a full search found nothing like it."""
        owners = self._owners(region)
        fallback: Outcome = "recognized" if owners else "unknown" if stranger else "undecided"
        if not self._is_object(region, scene):
            return fallback
        parent = self._parent(region, owners)
        if not parent and (owners or not stranger):
            self.candidates.drop(region.outline)
            return fallback
        if len(region.table) < self._settings.least_keypoints:
            return "plain"
        candidate = self.candidates.vote(region, scene, pyramid, parent)
        if not candidate or not candidate.follower.held:
            return fallback
        # What the border cuts may yet come in whole. A view has its track's word besides.
        needed = (self._settings.confirmations - bool(parent)) * (2 if candidate.clipped else 1)
        if candidate.votes < needed:
            return "candidate"
        self.candidates.drop(candidate.follower.outline)
        self._store(candidate)
        return "learned"

    def _is_object(self, region: Region, scene: Scene) -> bool:
        closure = self._settings.least_closure * (_MOVING_CLOSURE if region.moving else 1)
        return (
            region.closure >= closure
            and merit(region, scene) >= _LEAST_MERIT
            and area(region.outline) <= _LARGEST * area(picture_outline(scene))
        )

    def _owners(self, region: Region) -> list[Track]:
        """The tracks that the region is part of, or that it takes in."""
        owners = []
        for track in self._tracker.tracks:
            follower = track.follower
            if track.missed:  # it may have turned faster than it could gain views
                owns = iou(follower.outline, region.outline) > 0.5
            else:
                owns = overlap(follower.outline, region.outline) > 0 and (
                    inside(region.outline, follower.held_points()).mean() > 0.4
                    or follower.explains(region.table[:, :2]).mean() > 0.25
                )
            if owns:
                owners.append(track)
        return owners

    def _parent(self, region: Region, owners: list[Track]) -> Track | None:
        """The track whose object the region shows more of, or from a new side or distance."""
        if not owners or any(track.missed for track in owners):
            return None
        track = max(owners, key=lambda track: area(track.follower.outline))
        if len(self._catalog.views_of(track.object_id)) >= self._settings.most_views:
            return None
        if all(self._is_part(owner, region) for owner in owners):
            # At rest, two known things side by side are no proof of one.
            young = track.first_visit and track.age < _YOUNG and len(owners) == 1
            clear = region.closure >= _CLEAR_CLOSURE and region.merit >= _CLEAR_MERIT
            return track if region.moving or (young and clear) else None
        return track if len(owners) == 1 and self._looks_new(track, region) else None

    def _is_part(self, track: Track, region: Region) -> bool:
        own = area(track.follower.outline)
        return (
            not track.follower.view.taught
            and _GROWTH[0] < area(region.outline) / own < _GROWTH[1]
            and overlap(region.outline, track.follower.outline) > 0.85 * own
        )

    def _looks_new(self, track: Track, region: Region) -> bool:
        follower = track.follower
        agreement = iou(region.outline, follower.outline)
        if agreement < 0.55:
            return False
        sharper = len(region.table) > _SHARPER * len(follower.view.keypoints) * follower.zoom**2
        if self._resized(track) or (sharper and agreement > 0.75 and not follower.view.taught):
            return True
        # A poor fit alone may be something in front, which must not be stored as this object.
        stretch = np.reshape(local_map(follower.pose, *follower.view.outline.mean(axis=0)), (2, 2))
        longer, shorter = np.linalg.svd(stretch, compute_uv=False)
        return follower.support < _POOR_FIT and bool(region.moving or longer > _TURNED * shorter)

    def _resized(self, track: Track) -> bool:
        zoom = track.follower.zoom
        return zoom > _ZOOMS[1] or (zoom < _ZOOMS[0] and not track.follower.view.taught)

    def make_room(self) -> None:
        """Raises `NoRoom` if the database is full of objects that must be kept."""
        for object_id in self._catalog.make_room({t.object_id for t in self._tracker.tracks}):
            self._tracker.take_up(Event("forgotten", object_id))

    def _store(self, candidate: Candidate) -> None:
        self.make_room()
        follower = candidate.follower
        view, evidence = follower.view, follower.view.keypoints.xy[:_EVIDENCE].copy()
        if track := candidate.parent:
            view_id = self._catalog.add_view(track.object_id, view)
            self._tracker.change_view(track, view_id, follower, evidence)
            self._reviews.pop(track, None)
            return
        object_id, view_id = self._catalog.add_object(view)
        self._events.append(Event("learned", object_id))
        self._tracker.start(object_id, view_id, follower, evidence, 0.9).first_visit = True

    def requests(self) -> list[Request]:
        """At most one outline every other frame: each costs as much as several fixations."""
        request = None
        if not self._asked:
            taken = [track.follower.outline for track in self._tracker.held() if not track.fading]
            request = (
                self.candidates.request(taken, urgent=True)
                or self._review()
                or self.candidates.request(taken, urgent=False)
            )
        self._asked = request is not None
        return [request] if request else []

    def _review(self) -> Request | None:
        """Outline a track that is new or fits poorly, ever more rarely while nothing comes of it."""
        self._reviews = {
            t: self._reviews.get(t, (t.age, _REVIEW_REST)) for t in self._tracker.tracks
        }
        for track in self._tracker.held():
            last, rest = self._reviews[track]
            poor = track.follower.support < _POOR_FIT or self._resized(track)
            young = track.first_visit and track.age < _YOUNG
            if track.age - last >= rest * (1 if poor else 2) and (poor or young):
                self._reviews[track] = (track.age, 2 * rest)
                points = track.follower.held_points()
                return Request("outline", points.mean(axis=0)[None], track.number)
            if not poor and not young and track.age - last >= rest:
                self._reviews[track] = (last, _REVIEW_REST)
        return None
