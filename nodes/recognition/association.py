"""Searches each region, and hands what it finds to the tracker and the learner."""

from collections.abc import Collection
from dataclasses import dataclass

from foveate.kernels.geometry.polygons import iou
from foveate.kernels.motion.alignment import Pyramid
from foveate.kernels.sift.keypoints import Keypoints
from foveate.nodes.recognition.learning.learner import Learner
from foveate.nodes.recognition.learning.merging import Duplicates
from foveate.nodes.recognition.tracking.planar import PlanarTracker
from foveate.nodes.recognition.tracking.tracker import Tracker
from foveate.nodes.recognition.tracking.tracks import Face
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.finder import PLAIN, Finder
from foveate.nodes.search.findings import Findings, Match
from foveate.nodes.search.photometric import compare
from foveate.stream.messages import Region, Request, Scene
from foveate.stream.results import Outcome


@dataclass(slots=True)
class Examiner:
    """Serves one frame. `learner` is None while nothing may be stored."""

    catalog: Catalog
    finder: Finder
    tracker: Tracker
    duplicates: Duplicates
    learner: Learner | None
    scene: Scene
    pyramid: Pyramid
    second_look: Request | None = None  # where a partial match points

    def examine(self, region: Region) -> Outcome:
        look, keypoints = region.look, Keypoints(region.table, region.descriptors)
        if len(keypoints) < PLAIN:
            return "unknown" if look.purpose == "outline" else "plain"
        if track := self.tracker.numbered(look.track):
            if track.missed or track.fading or len(self.catalog.views_of(track.object_id)) > 1:
                self._search(region, keypoints, only=[track.object_id])
            if look.purpose == "check":  # for a duplicate, or a look-alike that fits better
                self._search(region, keypoints, without=[track.object_id])
                return "unknown" if track.missed else "recognized"
        rest = self._unexplained(keypoints)
        findings = self._search(region, rest)
        if look.purpose == "outline" and self.learner:
            stranger = findings.finished and not any(
                self._may_be(h, region) for h in findings.hints
            )
            return self.learner.consider(region, self.scene, self.pyramid, stranger=stranger)
        if look.purpose == "explore":
            if findings.hints and look.fresh and not self.second_look:
                self.second_look = Request("check", findings.hints[0].outline)
            if self.learner and look.fresh:
                points = (self._unexplained(rest) if findings.matches else rest).xy
                self.learner.sow(points, self.scene, moving=look.moving)
        if findings.matches or 2 * len(rest) < len(keypoints):
            return "recognized"
        return "unknown" if findings.finished else "undecided"

    def _unexplained(self, keypoints: Keypoints) -> Keypoints:
        for track in self.tracker.held():
            keypoints = keypoints[~track.explains(keypoints.xy)]
        return keypoints

    def _may_be(self, hint: Match, region: Region) -> bool:
        return (
            iou(hint.outline, region.outline) > 0.5
            and compare(self.catalog.view(hint.view_id), self.scene.picture, hint.pose).same
        )

    def _search(
        self,
        region: Region,
        keypoints: Keypoints,
        only: Collection[int] | None = None,
        without: Collection[int] = (),
    ) -> Findings:
        picture, look = self.scene.picture, region.look
        brief = look.purpose == "explore"
        findings = self.finder.find(
            picture, keypoints, look.features, only=only, without=without, brief=brief
        )
        for match in findings.matches:
            if match.object_id in self.catalog:  # else an earlier match has just merged it
                self._admit(match)
        return findings

    def _admit(self, match: Match) -> None:
        object_id, picture = match.object_id, self.scene.picture
        planar = PlanarTracker(self.catalog.view(match.view_id), match.pose, self.pyramid)
        if not planar.held:
            return
        rivals = self.tracker.rivals(object_id, planar)
        if all(self.duplicates.displaces(object_id, planar, r, picture) for r in rivals):
            self.tracker.admit(object_id, Face(match.view_id, planar), match.confidence)
        if self.learner and rivals:
            self.duplicates.merge_if_proved(object_id, planar, rivals[0])
