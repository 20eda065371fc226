"""Candidates: unknown things that are outlined again and again until the outlines agree."""

from dataclasses import dataclass

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.polygons import inside, iou, shared_share
from foveate.kernels.motion.alignment import Pyramid
from foveate.kernels.motion.detector import advect
from foveate.kernels.sift.keypoints import Keypoints
from foveate.nodes.database.view import cut_view
from foveate.nodes.recognition.learning.proposals import Seeds
from foveate.nodes.recognition.tracking.planar import PlanarTracker
from foveate.nodes.recognition.tracking.tracks import Track
from foveate.nodes.scenes import picture_side, picture_size
from foveate.nodes.settings.video import FEEDBACK_LAG
from foveate.stream.messages import Region, Request, Scene

_RIGID = 0.55  # support below which a candidate is not one solid thing
_RIGID_VIEW = 0.4  # the same for a view, which may take in two faces of a turning box
_AGREE = 0.75  # intersection over union of two outlines of one thing
_MOST_MISSES = 4  # outlines asked for a candidate that did not agree with it
_MOST_CANDIDATES = 6
_DISSENT = 0.93  # what an outline that disagrees leaves of a candidate's merit
_SMEAR = 0.012  # of the picture's side, each frame
_SEED_WORTH = 25  # keypoints under a seed that promise as much as one point of merit


@dataclass(eq=False, slots=True)
class Candidate:
    planar: PlanarTracker
    merit: float
    flawed: bool  # its view is cut by the picture's border, or smeared
    moving: bool
    parent: Track | None  # it would be a new view of this track's object
    votes: int = 1
    tries: int = 0
    wait: int = 1
    attached: bool = False  # it moves with a track, and may prove to be a side of it

    @property
    def alive(self) -> bool:
        rigid = self.planar.inlier_ratio >= (_RIGID_VIEW if self.parent else _RIGID)
        hopeful = self.tries - self.votes < _MOST_MISSES or self.wait > 0
        return self.planar.held and rigid and hopeful


def is_smeared(region: Region, scene: Scene) -> bool:
    """Whether it crosses the picture fast enough for an ordinary shutter to blur it."""
    centre = region.outline.mean(axis=0)
    speed = np.hypot(*(advect(scene.flow, picture_size(scene), centre)[0] - centre))
    return bool(speed > _SMEAR * picture_side(scene))


class Candidates:
    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._candidates: list[Candidate] = []
        self._seeds = Seeds()

    def follow(self, scene: Scene, pyramid: Pyramid, tracks: list[Track]) -> list[Candidate]:
        """Move on one frame. Returns the candidates that are left."""
        self._seeds.follow(scene)
        for candidate in self._candidates:
            candidate.planar.follow(scene, pyramid)
            candidate.wait -= 1
        self._candidates = [c for c in self._candidates if c.alive and c.parent in [None, *tracks]]
        return self._candidates

    def outlines(self) -> list[Array]:
        return [candidate.planar.outline for candidate in self._candidates]

    def sow(self, points: Array, scene: Scene, least: int, *, moving: bool) -> None:
        for outline in self.outlines():
            points = points[~inside(outline, points)]
        self._seeds.sow(points, scene, least, moving=moving)

    def request(self, taken: list[Array], *, urgent: bool) -> Request | None:
        """The next point to outline, outside `taken`. What moves is urgent, as it may not stay."""
        waiting = [c for c in self._candidates if c.wait <= 0 and (c.moving or not urgent)]
        candidate = max(waiting, key=lambda candidate: candidate.merit, default=None)
        rival = _SEED_WORTH * candidate.merit if candidate else 0
        if (seed := self._seeds.take(taken + self.outlines(), rival, moving=urgent)) is not None:
            return Request("outline", seed)
        if not candidate:
            return None
        candidate.tries, candidate.wait = candidate.tries + 1, FEEDBACK_LAG + 2
        if candidate.parent:
            return Request("outline", candidate.planar.core(), candidate.parent.number)
        # Another point each time, so that agreement says more than that nothing has changed.
        corners = candidate.planar.outline
        point = 0.7 * corners.mean(axis=0) + 0.3 * corners[3 * candidate.tries % len(corners)]
        return Request("outline", point[None])

    def vote(
        self, region: Region, scene: Scene, pyramid: Pyramid, parent: Track | None
    ) -> Candidate | None:
        """Count an outline for the candidate that it agrees with, or let it replace worse ones."""

        def planar() -> PlanarTracker:
            keypoints = Keypoints(region.table, region.descriptors)
            return PlanarTracker(
                *cut_view(scene.picture, region.outline, keypoints, region.look.features), pyramid
            )

        flawed = region.clipped or is_smeared(region, scene)
        if (candidate := self.agreeing(region)) and candidate.parent is parent:
            candidate.votes += 1
            sharpness = len(region.table) / max(len(candidate.planar.view.keypoints), 1)
            # A new follower would start the watch on its hinge afresh.
            better = (not flawed, region.merit * sharpness**0.5) > (
                not candidate.flawed,
                candidate.merit,
            )
            if better and not candidate.attached:
                candidate.planar = planar()
                candidate.merit, candidate.flawed = region.merit, flawed
            return candidate
        rivals = [
            c for c in self._candidates if shared_share(c.planar.outline, region.outline) > 0.5
        ]
        for rival in rivals:
            rival.merit *= _DISSENT
        if any(rival.merit >= region.merit for rival in rivals):
            return None
        candidate = Candidate(planar(), region.merit, flawed, region.moving, parent)
        kept = [c for c in self._candidates if c not in rivals] + [candidate]
        self._candidates = sorted(kept, key=lambda c: -c.merit)[:_MOST_CANDIDATES]
        return candidate

    def agreeing(self, region: Region) -> Candidate | None:
        agree = (c for c in self._candidates if iou(c.planar.outline, region.outline) > _AGREE)
        return next(agree, None)

    def drop(self, outline: Array) -> None:
        """Forget the candidates in a place that has turned out to be known."""
        self._candidates = [c for c in self._candidates if iou(c.planar.outline, outline) < 0.5]
