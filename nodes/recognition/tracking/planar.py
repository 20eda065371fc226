"""Keeps one view aligned with the moving picture."""

from collections.abc import Iterator

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import plausible, project, rectangle, similarity, zoom_at
from foveate.kernels.geometry.polygons import area, inside
from foveate.kernels.motion.alignment import HIDDEN, HOLDS, LARGEST_SIDE, align, make_template
from foveate.kernels.motion.detector import advect
from foveate.kernels.motion.pyramids import Pyramid
from foveate.kernels.sift.keypoints import Keypoints
from foveate.nodes.database.view import View
from foveate.nodes.recognition.tracking.idling import Idling
from foveate.nodes.scenes import picture_size
from foveate.nodes.search.photometric import compare
from foveate.stream.messages import Scene

_LEAST_ANCHORS = 6
_LEAST_SUPPORT = 0.2
_GOOD = 0.8  # share of the last frame's anchors at which no other start is tried
_GLIDE = 0.75  # share of its speed that a thing not found keeps from frame to frame
_SIDE_RANGE = 1.35  # times that the object may outgrow its template, or shrink below it


class PlanarTracker:
    def __init__(self, view: View, pose: Array, pyramid: Pyramid) -> None:
        self.view = view
        self.centre = view.outline.mean(axis=0).tolist()
        self._view_side = area(view.outline) ** 0.5
        self._side = 0.0
        self._idling = Idling()
        self._velocity = np.eye(3)
        self._drift = np.zeros(2)  # pixels a frame against the scene
        self.pose = pose
        self.holding = 0  # anchors that fit
        self.inlier_ratio = 0.0  # their share of those inside the picture
        self._fit_template()
        self._settle(pyramid, iter([pose]))

    @property
    def held(self) -> bool:
        """Whether the view was really found in this frame."""
        return self.holding >= _LEAST_ANCHORS and self.inlier_ratio >= _LEAST_SUPPORT

    @property
    def zoom(self) -> float:
        return zoom_at(self.pose, *self.centre)

    def follow(self, scene: Scene, pyramid: Pyramid) -> None:
        before, was_held = self.pose, self.held
        if self._idling.lasts(scene):
            self._velocity, self._drift = np.eye(3), np.zeros(2)
            return
        self._fit_template()
        carried = scene.camera @ before
        self._settle(pyramid, self._starts(scene, carried))
        if not self.held:
            self.pose = similarity(1.0, *self._drift) @ carried
            self.outline = project(self.pose, self.view.outline)
        if self.held and was_held:
            self._velocity = self.pose @ cv2.invert(before)[1]
            centre = self._template.centre
            self._drift = (project(self.pose, centre) - project(carried, centre))[0]
        else:
            self._velocity, self._drift = scene.camera, _GLIDE * self._drift

    @property
    def worth(self) -> float:
        """Of two views that fit, the more whole is worth more."""
        return self.inlier_ratio * area(self.outline) * self.held

    def held_points(self) -> Array:
        return project(self.pose, self._template.anchors[self._states == HOLDS])

    def shows_the_same(self, other: PlanarTracker) -> bool:
        """Whether the two stored views agree, where this frame says that they overlap."""
        part, whole = sorted((self, other), key=lambda tracker: area(tracker.outline))
        return compare(part.view, whole.view.image, np.linalg.solve(whole.pose, part.pose)).same

    def explains(self, points: Array) -> Array:
        """Which points lie on a part of the object that is really in view."""
        covered = inside(self.outline, points)
        if covered.any() and len(self._states):
            anchors = project(self.pose, self._template.anchors)
            gaps = (anchors**2).sum(axis=1) - 2 * points[covered] @ anchors.T
            covered[covered] = self._states[gaps.argmin(axis=1)] == HOLDS
        return covered

    def _fit_template(self) -> None:
        side = min(self._view_side * min(self.zoom, 1), LARGEST_SIDE)
        if not side / _SIDE_RANGE < self._side < side * _SIDE_RANGE:
            self._side = side
            self._template = make_template(self.view.image, self.view.outline, side)

    def _starts(self, scene: Scene, carried: Array) -> Iterator[Array]:
        """Poses to search from: moving on as before, moving with the flow, and coming to rest."""
        if self.held:
            yield self._velocity @ self.pose
        points = project(self.pose, self._template.anchors)
        if len(points):
            shift = np.median(advect(scene.flow, picture_size(scene), points) - points, axis=0)
            yield similarity(1.0, *shift) @ self.pose
        yield carried

    def _settle(self, pyramid: Pyramid, starts: Iterator[Array]) -> None:
        enough = max(_GOOD * self.holding, _LEAST_ANCHORS)
        most, best, states = -1, self.pose, np.zeros(0, np.uint8)
        for start in starts:
            pose, found = align(self._template, pyramid, start)
            holding = int(np.count_nonzero(found == HOLDS)) * plausible(pose, self.view.outline)
            if holding > most:
                most, best, states = holding, pose, found
            if most >= enough:
                break
        self.holding, self._states = most, states
        self.inlier_ratio = most / max(int(np.count_nonzero(states != HIDDEN)), 1)
        if self.held:
            self.pose = best
        self.outline = project(self.pose, self.view.outline)


def warm_up_following() -> None:
    """Load or compile the kernels that following needs."""
    picture = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    view = View(picture, rectangle(8, 8, 56, 56), Keypoints.empty(), np.zeros(0))
    planar = PlanarTracker(view, np.eye(3), Pyramid(picture))
    planar.explains(advect(np.zeros((8, 8, 2), np.float32), (64, 64), view.outline))
