"""Candidates: unknown things that are outlined again and again until the outlines agree."""

from dataclasses import dataclass

import numpy as np

from foveate.kernels.alignment import Pyramid
from foveate.kernels.arrays import Array
from foveate.kernels.geometry import inside, project
from foveate.kernels.keypoints import Keypoints
from foveate.kernels.motion import carry
from foveate.kernels.polygons import iou, shared_share
from foveate.nodes.settings.video import FEEDBACK_LAG
from foveate.nodes.video.follower import Follower
from foveate.nodes.video.scenes import picture_side, picture_size
from foveate.nodes.video.tracks import Track
from foveate.nodes.views import cut_view
from foveate.stream.messages import Region, Request, Scene

_RIGID = 0.55  # support below which a candidate is not one solid thing
_RIGID_VIEW = 0.4  # the same for a view, which may take in two faces of a turning box
_AGREE = 0.75  # intersection over union of two outlines of one thing
_MOST_TRIES = 10  # outlines asked for one candidate
_MOST_CANDIDATES = 6
_DISSENT = 0.93  # what an outline that disagrees leaves of a candidate's merit
_SEED_WORTH = 25  # keypoints under a seed that promise as much as one point of merit
_SEED_LIFE = 24  # frames for which a seed waits, and for which its place is not tried again
_SEED_REACH = 0.05  # of the picture's side
_SEED_SPEED = 0.002  # likewise, each frame
_BORDER = 0.012  # likewise; an outline this near the border may be cut by it


@dataclass(eq=False, slots=True)
class Candidate:
    follower: Follower
    merit: float
    clipped: bool
    moving: bool
    parent: Track | None  # it would be a new view of this track's object
    votes: int = 1
    tries: int = 0
    wait: int = 1
    attached: bool = False  # it moves with a track, and may prove to be a side of it

    @property
    def alive(self) -> bool:
        rigid = self.follower.support >= (_RIGID_VIEW if self.parent else _RIGID)
        return self.follower.held and rigid and (self.tries < _MOST_TRIES or self.wait > 0)


@dataclass(eq=False, slots=True)
class _Seed:
    point: Array  # (1, 2)
    weight: float  # 0 once it has been tried
    moving: bool
    life: int = _SEED_LIFE


class Candidates:
    def __init__(self) -> None:
        self._candidates: list[Candidate] = []
        self._seeds: list[_Seed] = []

    def clear(self) -> None:
        self._candidates, self._seeds = [], []

    def follow(self, scene: Scene, pyramid: Pyramid, tracks: list[Track]) -> list[Candidate]:
        """Move on one frame. Returns the candidates that are left."""
        for candidate in self._candidates:
            candidate.follower.follow(scene, pyramid)
            candidate.wait -= 1
        self._candidates = [c for c in self._candidates if c.alive and c.parent in [None, *tracks]]
        for seed in self._seeds:
            seed.point, seed.life = (
                carry(scene.flow, picture_size(scene), seed.point),
                seed.life - 1,
            )
        self._seeds = [seed for seed in self._seeds if seed.life > 0]
        return self._candidates

    def outlines(self) -> list[Array]:
        return [candidate.follower.outline for candidate in self._candidates]

    def sow(self, points: Array, scene: Scene, least: int) -> None:
        """Plan to outline whatever lies under the densest of some unexplained keypoints."""
        reach = _SEED_REACH * picture_side(scene)
        for outline in self.outlines():
            points = points[~inside(outline, points)]
        if len(points) < least:
            return
        sample = points[::3]
        squared = (sample**2).sum(axis=1)[:, None] + (points**2).sum(axis=1) - 2 * sample @ points.T
        near = squared < (1.5 * reach) ** 2
        densest = near[near.sum(axis=1).argmax()]
        point = points[densest].mean(axis=0, keepdims=True)
        if densest.sum() >= least and all(
            np.linalg.norm(s.point - point) > reach for s in self._seeds
        ):
            own = carry(scene.flow, picture_size(scene), point) - project(scene.camera, point)
            moving = bool(np.linalg.norm(own) > _SEED_SPEED * picture_side(scene))
            self._seeds.append(_Seed(point, float(densest.sum()), moving))

    def request(self, taken: list[Array], *, urgent: bool) -> Request | None:
        """The next point to outline, outside `taken`. What moves is urgent, as it may not stay."""
        waiting = [c for c in self._candidates if c.wait <= 0 and (c.moving or not urgent)]
        seeds = [s for s in self._seeds if s.weight and (s.moving or not urgent)]
        seeds = [
            s for s in seeds if not any(inside(o, s.point)[0] for o in taken + self.outlines())
        ]
        candidate = max(waiting, key=lambda candidate: candidate.merit, default=None)
        seed = max(seeds, key=lambda seed: seed.weight, default=None)
        if seed and (not candidate or seed.weight > _SEED_WORTH * candidate.merit):
            seed.weight, seed.life = 0, _SEED_LIFE
            return Request("outline", seed.point)
        if not candidate:
            return None
        candidate.tries, candidate.wait = candidate.tries + 1, FEEDBACK_LAG + 2
        # Another point each time, so that agreement says more than that nothing has changed.
        corners = candidate.follower.outline
        point = 0.7 * corners.mean(axis=0) + 0.3 * corners[3 * candidate.tries % len(corners)]
        return Request("outline", point[None], candidate.parent.number if candidate.parent else 0)

    def vote(
        self, region: Region, scene: Scene, pyramid: Pyramid, parent: Track | None
    ) -> Candidate | None:
        """Count an outline for the candidate that it agrees with, or let it replace worse ones."""
        keypoints = Keypoints(region.table, region.descriptors)
        view, pose = cut_view(scene.picture, region.outline, keypoints, region.look.features)
        worth, clipped = merit(region, scene), _is_clipped(region, scene)
        rivals = [
            c for c in self._candidates if shared_share(c.follower.outline, region.outline) > 0.5
        ]
        if (candidate := self.agreeing(region)) and candidate.parent is parent:
            candidate.votes += 1
            sharpness = len(keypoints) / len(candidate.follower.view.keypoints)
            # A new follower would start the watch on its hinge afresh.
            if worth * sharpness**0.5 > candidate.merit and not candidate.attached:
                candidate.follower = Follower(view, pose, pyramid)
                candidate.merit, candidate.clipped = worth, clipped
            return candidate
        for candidate in rivals:
            candidate.merit *= _DISSENT
        if any(candidate.merit >= worth for candidate in rivals):
            return None
        candidate = Candidate(Follower(view, pose, pyramid), worth, clipped, region.moving, parent)
        candidate.tries = max((c.tries for c in rivals), default=0)
        kept = [c for c in self._candidates if c not in rivals] + [candidate]
        self._candidates = sorted(kept, key=lambda c: -c.merit)[:_MOST_CANDIDATES]
        return candidate

    def agreeing(self, region: Region) -> Candidate | None:
        agree = (c for c in self._candidates if iou(c.follower.outline, region.outline) > _AGREE)
        return next(agree, None)

    def drop(self, outline: Array) -> None:
        """Forget the candidates in a place that has turned out to be known."""
        self._candidates = [c for c in self._candidates if iou(c.follower.outline, outline) < 0.5]


def merit(region: Region, scene: Scene) -> float:
    return region.merit / (2 if _is_clipped(region, scene) else 1)


def _is_clipped(region: Region, scene: Scene) -> bool:
    margin = _BORDER * picture_side(scene)
    far = np.subtract(picture_size(scene), margin + 1)
    return bool(((region.outline < margin) | (region.outline > far)).any())
