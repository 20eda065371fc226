"""Tells two faces of one turning object from two objects that touch.

Two faces share a whole side, the seam. It stays closed while it moves through the scene, and one
face narrows against the other. Things that are only carried side by side do not do the last.
"""

from dataclasses import dataclass

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import project
from foveate.kernels.geometry.polygons import area, seam
from foveate.nodes.recognition.tracking.planar import PlanarTracker
from foveate.nodes.scenes import picture_side
from foveate.stream.messages import Scene

# Lengths are shares of the picture's side.
_TRAVEL = 0.018
_PLAY = 0.005  # how far the faces may slide along the seam, or part at it
_SLIDE, _PARTING = 0.1, 0.3  # and so much more for each unit of travel
_MISPLACED = 0.035  # an outline is never just on the fold, so folding seems to part the faces too
_FOLD = 0.2  # the log of how much one face must have widened against the other


@dataclass(slots=True)
class _Seam:
    on_faces: list[Array]  # the seam's ends, in each view's pixels
    on_scene: Array  # where they would be, had they rested
    proportion: float
    seen: bool = True


class FaceLinker:
    def __init__(self) -> None:
        self._seams: dict[tuple[PlanarTracker, PlanarTracker], _Seam] = {}

    def follow(self, scene: Scene) -> None:
        """Call once a frame. A pair that was not asked about in the last one is forgotten."""
        self._seams = {pair: shared for pair, shared in self._seams.items() if shared.seen}
        for shared in self._seams.values():
            shared.on_scene = project(scene.camera, shared.on_scene)
            shared.seen = False

    def joins(self, first: PlanarTracker, second: PlanarTracker, scene: Scene) -> bool:
        """Whether the two have by now proved to be faces of one thing."""
        pair, side = (first, second), picture_side(scene)
        shared = self._seams.get(pair)
        if shared is None:
            if (ends := seam(first.outline, second.outline)) is None:
                return False
            on_faces = [project(np.linalg.inv(face.pose), ends) for face in pair]
            shared = self._seams[pair] = _Seam(on_faces, ends, _proportion(pair, [ends, ends]))
        ours, theirs = (
            project(f.pose, ends) for f, ends in zip(pair, shared.on_faces, strict=True)
        )
        along = (ours[1] - ours[0]) / np.linalg.norm(ours[1] - ours[0])
        slide, parting = (
            abs((ours - theirs) @ v).mean() / side for v in (along, along[::-1] * (1, -1))
        )
        travel = (
            min(np.linalg.norm(ends - shared.on_scene, axis=1).mean() for ends in (ours, theirs))
            / side
        )
        fold = abs(np.log(_proportion(pair, [ours, theirs]) / shared.proportion))
        shared.seen = bool(
            slide < _PLAY + _SLIDE * travel
            and parting < _PLAY + _PARTING * travel + _MISPLACED * fold
        )
        return bool(shared.seen and fold > _FOLD and travel * fold > _TRAVEL * _FOLD)


def _proportion(pair: tuple[PlanarTracker, PlanarTracker], ends_by_face: list[Array]) -> float:
    """One face's width over the other's, each in lengths of its seam, so nearing is no fold."""
    a, b = (
        max(area(face.outline), 1) / ((ends[1] - ends[0]) ** 2).sum()
        for face, ends in zip(pair, ends_by_face, strict=True)
    )
    return float(a / b)
