"""A track: one thing in view, which may not have an id yet. Times are the stage's, in seconds."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.boxes import box_iou, box_of
from foveate.kernels.geometry.homography import as_points, project
from foveate.kernels.geometry.polygons import area, centre_of, inside, scaled
from foveate.kernels.motion.detector import advect
from foveate.kernels.motion.pyramids import ColourPyramid, Pyramid
from foveate.nodes.recognition.tracking.mask import MaskTracker
from foveate.nodes.recognition.tracking.planar import PlanarTracker
from foveate.nodes.scenes import picture_size
from foveate.nodes.search.photometric import compare
from foveate.stream.messages import Region, Scene

_FIRM = 0.5  # inlier ratio from which a stored view places the thing better than its colours do
STRAINED = 0.7  # of either tracker's fit, below which the thing no longer looks as it did
_COMPARE_EVERY = 1 / 3  # seconds between tests of a followed view's colour and print
_DOUBTS = 3  # such tests, or masks, that must fail in a row for a tracker to be dropped
_ASTRAY = 0.3  # intersection over union with a firm view, below which a mask has slipped off
_SMOOTHING = 0.25  # share of the velocity that each frame renews
_MOVING = 0.04  # its own sizes a second
_PASSING = 3.0  # times its speed, which no turn gives to a part of it
_BETTER = 1.05


class Pictures:
    """One frame, in the forms that the trackers read."""

    def __init__(self, scene: Scene, now: float) -> None:
        self.scene, self.now = scene, now
        self.grey, self.colour = Pyramid(scene.picture), ColourPyramid(scene.picture)

    def velocity(self, outline: Array) -> Array:
        """Of what is in an outline, by the flow: pixels a second, in the scene."""
        scene, inner = self.scene, scaled(outline, 0.5)
        steps = advect(scene.flow, picture_size(scene), inner) - project(scene.camera, inner)
        return np.asarray(np.median(steps, axis=0) / scene.elapsed)


@dataclass(eq=False, slots=True, weakref_slot=True)
class Track:
    key: int
    outline: Array
    box: Array
    seen: float  # when it was last found
    object_id: int = 0  # 0 while it is a candidate
    number: int = 0  # as it is reported
    sureness: float = 0.0  # that it is this object
    first_visit: bool = False  # the object was learned from this track
    planar: PlanarTracker | None = None  # where keypoints have placed a stored view
    view_id: int = 0  # that view, or else the one that it most resembled
    mask: MaskTracker | None = None
    embeddings: dict[str, Array] = field(default_factory=dict)  # of its last mask
    proposal: float = 0.0  # the best score with which it was proposed
    objectness: float = 0.0  # the mean of its masks
    masks: int = 0
    bulk: float = 0.0  # its area when it was last segmented or recognized
    velocity: Array = field(default_factory=lambda: np.zeros(2))  # pixels a second, in the scene
    missed: bool = False
    doubts: int = 0
    compared: float = -math.inf

    @property
    def firm(self) -> bool:
        """Whether a stored view's print is there, so that the id cannot have drifted."""
        return bool(self.planar and self.planar.held and self.planar.inlier_ratio >= _FIRM)

    @property
    def refuted(self) -> bool:
        """Whether its view's pattern is there, but has proved to be a look-alike's."""
        return self.missed and self.firm and self.doubts > 0

    @property
    def fit(self) -> float:
        if self.planar and self.planar.held and (self.firm or not (self.mask and self.mask.held)):
            return self.planar.inlier_ratio
        return self.mask.fit if self.mask else 0.0

    @property
    def moving(self) -> bool:
        return bool(math.hypot(*self.velocity.tolist()) > _MOVING * self.bulk**0.5)

    @property
    def strained(self) -> bool:
        return self.missed or self.fit < STRAINED

    @property
    def wholeness(self) -> float:
        """How surely it is one whole thing. Both of the network's heads have a say."""
        return (self.objectness + (self.proposal or self.objectness)) / 2

    @property
    def confidence(self) -> float:
        return self.sureness * min(0.5 + self.fit, 1)

    @property
    def extent(self) -> Array:
        """The convex hull of all of it. A stored view may place only one of its faces."""
        outlines = [self.outline, self.mask.outline] if self.mask else [self.outline]
        return cv2.convexHull(as_points(np.vstack(outlines)))[:, 0]

    def explains(self, points: Array) -> Array:
        """Which points lie on print that is known to be this object's."""
        if self.planar and self.planar.held:
            return self.planar.explains(points)
        return np.zeros(len(points), np.bool_)

    def is_passed_by(self, velocity: Array) -> bool:
        """Whether a thing within it moves so much faster that it cannot be a part."""
        least = _MOVING * self.bulk**0.5 + _PASSING * np.hypot(*self.velocity)
        return bool(np.hypot(*velocity) > least)

    def covers(self, points: Array) -> Array:
        return inside(self.outline, points)

    def follow(self, pictures: Pictures) -> None:
        planar_held, middle = self._follow_view(pictures), centre_of(self.outline)
        if self.mask:
            self.mask.follow(pictures.scene, pictures.colour)
        if (
            self.firm
            and self.mask
            and box_iou(box_of(self.mask.outline), self._view_box()) < _ASTRAY
        ):
            self.mask = None
        # Colours alone may be anything's, so they do not bring a lost track back.
        mask_held = bool(self.mask and self.mask.held and not self.missed)
        self.missed = not (planar_held or mask_held)
        self._place(pictures, by_view=planar_held and (self.firm or not mask_held))
        step = centre_of(self.outline) - project(pictures.scene.camera, middle)[0]
        self.velocity += _SMOOTHING * (step / pictures.scene.elapsed - self.velocity)

    def take_mask(self, region: Region, pictures: Pictures) -> None:
        velocity = self.mask.velocity if self.mask and not self.missed else None
        self.mask = MaskTracker(region.outline, pictures.colour, velocity)
        self.embeddings, self.missed, self.masks = region.embeddings, False, self.masks + 1
        self.objectness += (region.objectness - self.objectness) / self.masks
        self.bulk = area(region.outline)
        self.proposal = max(self.proposal, region.fixation.proposal)
        if (
            self.planar
            and not self.firm
            and box_iou(box_of(region.outline), self._view_box()) < _ASTRAY
        ):
            self.planar = None
        self._place(pictures, by_view=self.firm)

    def take_view(self, view_id: int, planar: PlanarTracker, pictures: Pictures) -> None:
        """Follow this view from now on, unless the present one fits as well."""
        if self.missed or not self.planar or planar.worth > _BETTER * self.planar.worth:
            self.mask = None if self.missed else self.mask
            self.view_id, self.planar, self.compared = view_id, planar, pictures.now
            self.missed, self.doubts = False, 0
            self.bulk = self.bulk if self.mask else area(planar.outline)
            self._place(pictures, by_view=self.firm or not self.mask)

    def doubt(self) -> None:
        """Note that a look at its place did not show it."""
        self.doubts += 1
        if self.doubts >= _DOUBTS:
            self.lose()

    def lose(self) -> None:
        self.mask, self.missed = None, True

    def _follow_view(self, pictures: Pictures) -> bool:
        if not self.planar:
            return False
        self.planar.follow(pictures.scene, pictures.grey)
        due = self.missed or self.doubts or pictures.now - self.compared >= _COMPARE_EVERY
        if not (self.planar.held and due):
            return self.planar.held
        self.compared = pictures.now
        photometric = compare(self.planar.view, pictures.scene.picture, self.planar.pose)
        if photometric.same:
            self.sureness, self.doubts = (self.sureness + photometric.score**0.5) / 2, 0
        elif photometric.differs:
            self.doubt()
        # What comes out from behind something may be a look-alike.
        return photometric.same or not self.missed

    def _view_box(self) -> Array:
        return box_of(self.planar.outline if self.planar else self.outline)

    def _place(self, pictures: Pictures, *, by_view: bool) -> None:
        if tracker := self.planar if by_view else self.mask or self.planar:
            self.outline, self.box = tracker.outline, box_of(tracker.outline)
        if not self.missed:
            self.seen = pictures.now
