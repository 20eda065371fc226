"""A track: one copy of a known object, in view."""

from dataclasses import dataclass

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.polygons import area, hull, shared_share
from foveate.kernels.motion.alignment import Pyramid
from foveate.nodes.recognition.tracking.planar import PlanarTracker
from foveate.nodes.search.grouping import adjoin, repeat
from foveate.nodes.search.photometric import compare
from foveate.nodes.settings.video import FEEDBACK_LAG
from foveate.stream.messages import Scene

_FADING = 0.7  # share of its best support below which a track is sought by SIFT again
_CHECK_RESTS = (FEEDBACK_LAG + 1, 240)  # frames between those searches: the least and the most
_COMPARE_EVERY = 10  # frames between tests of colour and detail
_DOUBTS = 3  # such tests that must fail in a row for a track to count as missed
_SAME_PLACE = 0.5  # share of the smaller outline
_SIDE_SUPPORT = 0.4  # below this a further face has turned away
_BETTER = 1.05


@dataclass(eq=False, slots=True)
class Face:
    """A stored view that is being followed."""

    view_id: int
    planar: PlanarTracker

    @property
    def worth(self) -> float:
        """Of two views that fit, the more whole is worth more."""
        planar = self.planar
        return planar.inlier_ratio * area(planar.outline) * planar.held


@dataclass(eq=False, slots=True)
class Track:
    number: int
    object_id: int
    faces: list[Face]  # the best first; a box seen across a corner has two
    sureness: float  # that it is this object, from its matches and comparisons
    learned_merit: float = 0.0  # of the outline, if the object was learned from this track
    age: int = 0
    missed: int = 0  # frames since it was last found
    doubts: int = 0
    best_support: float = 0.0
    bulk: float = 0.0  # the largest area that it has had lately
    checked_at: int = 0
    check_rest: int = 15

    @property
    def planar(self) -> PlanarTracker:
        return self.faces[0].planar

    @property
    def first_visit(self) -> bool:
        return self.learned_merit > 0

    @property
    def outline(self) -> Array:
        if len(self.faces) == 1:
            return self.planar.outline
        return hull([face.planar.outline for face in self.faces])

    @property
    def fading(self) -> bool:
        return not self.planar.held or self.planar.inlier_ratio < _FADING * self.best_support

    @property
    def confidence(self) -> float:
        return self.sureness * min(0.5 + self.planar.inlier_ratio, 1)

    def explains(self, points: Array) -> Array:
        """Which points lie on a part of the object that is really in view."""
        return np.array(np.any([face.planar.explains(points) for face in self.faces], axis=0))

    def follow(self, scene: Scene, pyramid: Pyramid) -> None:
        was_fading = self.fading
        self.age += 1
        for face in self.faces:
            face.planar.follow(scene, pyramid)
        if len(self.faces) > 1:
            self._rank(self.faces)
        planar = self.planar
        found = planar.held
        if found and (self.missed or self.doubts or (self.age + self.number) % _COMPARE_EVERY == 0):
            photometric = compare(planar.view, scene.picture, planar.pose)
            self.doubts = self.doubts + 1 if photometric.differs else 0
            if photometric.same:
                self.sureness = (self.sureness + photometric.score**0.5) / 2
            # What comes out from behind something may be a look-alike.
            found = photometric.same if self.missed else self.doubts < _DOUBTS
        self.missed = 0 if found else self.missed + 1
        self.best_support = max(0.99 * self.best_support, planar.inlier_ratio)
        self.bulk = max(0.997 * self.bulk, area(self.outline))
        if (self.fading and not was_fading) or self.missed == 1:
            self.check_soon()

    def covers(self, face: Face) -> bool:
        return shared_share(self.outline, face.planar.outline) > _SAME_PLACE

    def adjoins(self, face: Face) -> bool:
        """Whether a view of this object is the next side of this copy."""
        new = face.planar
        return adjoin(self.outline, new.outline, agreed=new.view.agreed) and not any(
            repeat(new.view, new.pose, own.planar.view, own.planar.pose) for own in self.faces
        )

    def offer(self, face: Face, *, insist: bool = False) -> None:
        """Follow this view too, or instead of those in its place if it fits better."""
        outline = face.planar.outline
        rivals = [
            f
            for f in self.faces
            if self.missed or shared_share(f.planar.outline, outline) > _SAME_PLACE
        ]
        if insist or self.missed or face.worth > _BETTER * sum(rival.worth for rival in rivals):
            self._rank([face, *(f for f in self.faces if f not in rivals)])
            self.missed = self.doubts = 0

    def _rank(self, faces: list[Face]) -> None:
        best, *sides = sorted(faces, key=lambda face: -face.worth)
        if best is not self.faces[0]:
            self.best_support = best.planar.inlier_ratio
        kept = [f for f in sides if f.planar.held and f.planar.inlier_ratio > _SIDE_SUPPORT]
        # A face that has parted from the rest was another copy's.
        self.faces = [best, *(f for f in kept if f.planar.touches(best.planar))]

    def check_soon(self) -> None:
        self.check_rest = _CHECK_RESTS[0]

    def note_check(self) -> None:
        """Checks come ever more rarely, until something changes."""
        self.checked_at = self.age
        self.check_rest = min(self.check_rest * (2 if self.fading else 4), _CHECK_RESTS[1])
