"""A track: one copy of a known object, in view."""

from dataclasses import dataclass

import numpy as np

from foveate.kernels.alignment import Pyramid
from foveate.kernels.arrays import Array
from foveate.kernels.polygons import area, hull, shared_share
from foveate.nodes.search.sides import adjoin, repeat
from foveate.nodes.search.verify import compare
from foveate.nodes.settings.video import FEEDBACK_LAG
from foveate.nodes.video.follower import Follower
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
    follower: Follower

    @property
    def worth(self) -> float:
        """Of two views that fit, the more whole is worth more."""
        follower = self.follower
        return follower.support * area(follower.outline) * follower.held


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
    def follower(self) -> Follower:
        return self.faces[0].follower

    @property
    def first_visit(self) -> bool:
        return self.learned_merit > 0

    @property
    def outline(self) -> Array:
        if len(self.faces) == 1:
            return self.follower.outline
        return hull([face.follower.outline for face in self.faces])

    @property
    def fading(self) -> bool:
        return not self.follower.held or self.follower.support < _FADING * self.best_support

    @property
    def confidence(self) -> float:
        return self.sureness * min(0.5 + self.follower.support, 1)

    def explains(self, points: Array) -> Array:
        """Which points lie on a part of the object that is really in view."""
        return np.array(np.any([face.follower.explains(points) for face in self.faces], axis=0))

    def follow(self, scene: Scene, pyramid: Pyramid) -> None:
        was_fading = self.fading
        self.age += 1
        for face in self.faces:
            face.follower.follow(scene, pyramid)
        if len(self.faces) > 1:
            self._rank(self.faces)
        follower = self.follower
        found = follower.held
        if found and (self.missed or self.doubts or (self.age + self.number) % _COMPARE_EVERY == 0):
            likeness = compare(follower.view, scene.picture, follower.pose)
            self.doubts = self.doubts + 1 if likeness.differs else 0
            if likeness.same:
                self.sureness = (self.sureness + likeness.score**0.5) / 2
            # What comes out from behind something may be a look-alike.
            found = likeness.same if self.missed else self.doubts < _DOUBTS
        self.missed = 0 if found else self.missed + 1
        self.best_support = max(0.99 * self.best_support, follower.support)
        self.bulk = max(0.997 * self.bulk, area(self.outline))
        if (self.fading and not was_fading) or self.missed == 1:
            self.check_soon()

    def covers(self, face: Face) -> bool:
        return shared_share(self.outline, face.follower.outline) > _SAME_PLACE

    def adjoins(self, face: Face) -> bool:
        """Whether a view of this object is the next side of this copy."""
        new = face.follower
        return adjoin(self.outline, new.outline, agreed=new.view.agreed) and not any(
            repeat(new.view, new.pose, own.follower.view, own.follower.pose) for own in self.faces
        )

    def offer(self, face: Face, *, insist: bool = False) -> None:
        """Follow this view too, or instead of those in its place if it fits better."""
        outline = face.follower.outline
        rivals = [
            f
            for f in self.faces
            if self.missed or shared_share(f.follower.outline, outline) > _SAME_PLACE
        ]
        if insist or self.missed or face.worth > _BETTER * sum(rival.worth for rival in rivals):
            self._rank([face, *(f for f in self.faces if f not in rivals)])
            self.missed = self.doubts = 0

    def _rank(self, faces: list[Face]) -> None:
        best, *sides = sorted(faces, key=lambda face: -face.worth)
        if best is not self.faces[0]:
            self.best_support = best.follower.support
        kept = [f for f in sides if f.follower.held and f.follower.support > _SIDE_SUPPORT]
        # A face that has parted from the rest was another copy's.
        self.faces = [best, *(f for f in kept if f.follower.touches(best.follower))]

    def check_soon(self) -> None:
        self.check_rest = _CHECK_RESTS[0]

    def note_check(self) -> None:
        """Checks come ever more rarely, until something changes."""
        self.checked_at = self.age
        self.check_rest = min(self.check_rest * (2 if self.fading else 4), _CHECK_RESTS[1])
