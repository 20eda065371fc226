"""Tells two faces of one turning object from two objects that touch.

Two faces share a whole side. It stays shut while it travels through the scene, and one face
narrows against the other. Things that are only carried side by side do not do the last.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry import area, project
from foveate.kernels.polygons import seam
from foveate.nodes.video.follower import Follower
from foveate.nodes.video.scenes import picture_side
from foveate.stream.messages import Scene

Verdict: TypeAlias = Literal["joined", "apart", "open"]

# Lengths are shares of the picture's side.
_TRAVEL = 0.02
_PLAY = 0.007  # how far the faces may part at the seam, and so much more for each unit of travel:
_PLAY_GROWTH = 0.3
_FOLD = 1.2  # times that one face must have grown against the other
_RESTING = 0.0004  # each frame
_PATIENCE = 45  # frames


@dataclass(slots=True)
class _Hinge:
    on_first: Array  # the seam's ends, in each view's pixels
    on_second: Array
    on_scene: Array  # where they would be, had they rested
    proportion: float
    age: int = 0
    seen: bool = True


class Hinges:
    def __init__(self) -> None:
        self._hinges: dict[tuple[Follower, Follower], _Hinge] = {}

    def follow(self, scene: Scene) -> None:
        """Call once a frame. A pair that was not judged in the last one is forgotten."""
        self._hinges = {pair: hinge for pair, hinge in self._hinges.items() if hinge.seen}
        for hinge in self._hinges.values():
            hinge.on_scene = project(scene.camera, hinge.on_scene)
            hinge.age, hinge.seen = hinge.age + 1, False

    def judge(self, first: Follower, second: Follower, scene: Scene) -> Verdict:
        side = picture_side(scene)
        hinge = self._hinges.get((first, second))
        if hinge is None and min(first.speed, second.speed) < _RESTING * side:
            return "apart"
        proportion = area(first.outline) / max(area(second.outline), 1)
        if hinge is None:
            ends = seam(first.outline, second.outline)
            if ends is None:
                return "apart"
            on_first, on_second = (project(np.linalg.inv(f.pose), ends) for f in (first, second))
            hinge = self._hinges[first, second] = _Hinge(on_first, on_second, ends, proportion)
        ends = project(first.pose, hinge.on_first)
        gap = np.linalg.norm(ends - project(second.pose, hinge.on_second), axis=1).mean() / side
        travel = np.linalg.norm(ends - hinge.on_scene, axis=1).mean() / side
        hinge.seen = bool(gap < _PLAY + _PLAY_GROWTH * travel)
        if not hinge.seen:
            return "apart"
        fold = max(proportion / hinge.proportion, hinge.proportion / proportion)
        if travel > _TRAVEL and fold > _FOLD and gap < _PLAY_GROWTH * travel:
            return "joined"
        return "open" if hinge.age < _PATIENCE else "apart"
