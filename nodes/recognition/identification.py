"""Searches each region, and has the tracker apply what is found."""

from collections.abc import Collection
from dataclasses import dataclass, field

from foveate.kernels.geometry.polygons import iou
from foveate.kernels.sift.keypoints import Keypoints
from foveate.nodes.features.segmentation import MOST_PERSON
from foveate.nodes.recognition.association import (
    continued_by_mask,
    continued_by_view,
    is_taken,
    is_worse,
)
from foveate.nodes.recognition.learning.learner import Learner
from foveate.nodes.recognition.scheduler import Scheduler
from foveate.nodes.recognition.tracking.planar import PlanarTracker
from foveate.nodes.recognition.tracking.tracker import Tracker
from foveate.nodes.recognition.tracking.tracks import Pictures, Track
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.finder import PLAIN, Finder
from foveate.nodes.search.findings import Findings, Match
from foveate.nodes.search.photometric import compare
from foveate.nodes.search.retrieval import SURE, Candidate, retrieve
from foveate.stream.messages import Region, Request
from foveate.stream.results import Outcome

_WORTH_FOLLOWING = 0.5  # objectness
_HOPE = 0.1  # the confidence from which another look may well name a thing
_WHOLE = 0.55  # the inlier ratio at which even a doubtful match begins a track
_CLEARLY_BETTER = 0.03  # of the photometric score
_DRIFTED = 0.55  # the similarity to its object below which a track is in doubt


@dataclass(slots=True)
class Identifier:
    """Serves one frame. `learner` is None while nothing may be stored."""

    catalog: Catalog
    finder: Finder
    tracker: Tracker
    scheduler: Scheduler
    learner: Learner | None
    pictures: Pictures
    hints: list[Request] = field(default_factory=list)  # places that are worth a second look

    def examine(self, region: Region) -> Outcome:
        keypoints, asked = Keypoints(region.table, region.descriptors), region.fixation.track
        if region.fixation.purpose == "segment":
            return self._examine_mask(region, keypoints, self.tracker.keyed(asked))
        if len(keypoints) < PLAIN:
            return "plain"
        if track := self.tracker.keyed(asked):
            self._search_track(region, keypoints, track)
            return "unknown" if track.missed else "recognized"
        rest = self._unexplained(keypoints)
        findings = self._search(region, rest, brief=region.fixation.purpose == "explore")
        if region.fixation.purpose == "explore" and region.fixation.fresh:
            self.hints += [Request("check", hint.outline) for hint in findings.hints[:1]]
            if self.learner and not findings.matches:
                self.hints += self.learner.suggest(rest.xy, self.pictures)
        if findings.matches or 2 * len(rest) < len(keypoints):
            return "recognized"
        return "unknown" if findings.finished else "undecided"

    def _examine_mask(self, region: Region, keypoints: Keypoints, asked: Track | None) -> Outcome:
        track = None
        if region.embeddings:
            track = continued_by_mask(region, self.tracker.tracks, self.pictures.now)
        if asked and asked is not track and not asked.firm:
            if not asked.missed:  # a lost track is looked for less and less often
                self.scheduler.hasten(asked)
            asked.doubt()
        if track is None:
            if not region.embeddings:
                return "plain"
            wholeness = (region.objectness + (region.fixation.proposal or region.objectness)) / 2
            doubtful = wholeness < _WORTH_FOLLOWING or region.person > MOST_PERSON
            velocity = self.pictures.velocity(region.outline)
            if doubtful or is_taken(region.outline, velocity, self.tracker.tracks):
                found = self._search(region, self._unexplained(keypoints)).matches
                return "recognized" if found else "unknown"
            track = self.tracker.start(region.outline)
            track.velocity = velocity
        elif is_worse(region, track):
            return "recognized" if track.object_id else "candidate"
        track.take_mask(region, self.pictures)
        findings = self._search_track(region, keypoints, track)
        if track not in self.tracker.tracks:
            return "recognized"
        candidates = retrieve(
            self.catalog,
            region.embeddings,
            len(keypoints),
            findings,
            region.outline,
            track.object_id,
        )
        if not track.firm:
            self._weigh(track, candidates)
        if self.learner and (
            outcome := self.learner.consider(
                track, region, candidates, findings, self.pictures, self.scheduler
            )
        ):
            return outcome
        if not (track.object_id or self.learner or any(c.confidence > _HOPE for c in candidates)):
            self.tracker.end(track)  # a stranger is worth following only to learn it
        return "recognized" if track.object_id else "unknown" if findings.finished else "undecided"

    def _weigh(self, track: Track, candidates: list[Candidate]) -> None:
        """What a track's look says of its id, where no print does."""
        own = next((c for c in candidates if c.object_id == track.object_id), None)
        if own and own.similarity < _DRIFTED:
            track.doubt()
            self.scheduler.hasten(track)
        else:
            track.doubts = 0
        if not candidates or (best := candidates[0]).confidence < SURE:
            return
        if best is own:
            track.sureness = max(track.sureness, best.confidence)
        elif own is None and (best.is_copy or not self._is_in_view(best.object_id)):
            self.tracker.name(track, best.object_id, best.confidence)
        if track.object_id == best.object_id and not track.planar:
            track.view_id = best.view_id

    def _is_in_view(self, object_id: int) -> bool:
        return any(track.object_id == object_id for track in self.tracker.held())

    def _unexplained(self, keypoints: Keypoints) -> Keypoints:
        for track in self.tracker.held():
            keypoints = keypoints[~track.explains(keypoints.xy)]
        return keypoints

    def _search_track(self, region: Region, keypoints: Keypoints, track: Track) -> Findings:
        """For a view of its own that fits better, and then for a duplicate or a look-alike."""
        own = [track.object_id] if track.object_id else []
        if own and (track.strained or not track.firm):
            self._search(region, keypoints, only=own)
        return self._search(region, keypoints, without=own, brief=track.firm)

    def _search(
        self,
        region: Region,
        keypoints: Keypoints,
        only: Collection[int] | None = None,
        without: Collection[int] = (),
        brief: bool = False,
    ) -> Findings:
        if len(keypoints) < PLAIN:
            return Findings()
        picture, fixation = self.pictures.scene.picture, region.fixation
        findings = self.finder.find(
            picture, keypoints, fixation.features, only=only, without=without, brief=brief
        )
        for match in findings.matches:
            if match.object_id in self.catalog:  # else an earlier match has just merged it
                self._admit(match)
        return findings

    def _admit(self, match: Match) -> None:
        object_id, tracker = match.object_id, self.tracker
        planar = PlanarTracker(self.catalog.view(match.view_id), match.pose, self.pictures.grey)
        if not planar.held:
            return
        track = continued_by_view(object_id, planar, tracker.tracks, self.pictures.now)
        if not track or track.object_id != object_id:
            # A panel that two packages share is a match too, and a wrong name is worse than none.
            if match.confidence < SURE and planar.inlier_ratio < _WHOLE:
                return
            if track is None:
                if not self.catalog.name(object_id) and self._is_part(planar):
                    return
                track = tracker.start(planar.outline)
            elif track.object_id and not self._displaces(match, planar, track):
                return
            if track.object_id != object_id:
                tracker.name(track, object_id, match.confidence)
        track.sureness = max(track.sureness, match.confidence)
        track.take_view(match.view_id, planar, self.pictures)

    def _is_part(self, planar: PlanarTracker) -> bool:
        """Whether another track accounts for the very pixels that fit."""
        points = planar.held_points()
        return any(track.explains(points).mean() > 0.5 for track in self.tracker.held())

    def _displaces(self, match: Match, planar: PlanarTracker, rival: Track) -> bool:
        """Whether a match takes over a track that has another id."""
        picture, held = self.pictures.scene.picture, rival.planar
        twice = iou(planar.outline, rival.outline) > 0.5
        twice = twice and self.catalog.may_merge(match.object_id, rival.object_id)
        if held and rival.firm:
            twice = twice and planar.shows_the_same(held)
            scores = [compare(p.view, picture, p.pose).score for p in (planar, held)]
            better = scores[0] > scores[1] + _CLEARLY_BETTER
        else:
            better = planar.inlier_ratio >= _WHOLE
            twice = twice and better and rival.first_visit
        if twice and self.learner:
            self.scheduler.hasten(rival)
            self.learner.merging.prove(match.object_id, rival.object_id, self.pictures.now)
            return rival.object_id == match.object_id
        return bool(self.catalog.name(match.object_id)) if twice else better
