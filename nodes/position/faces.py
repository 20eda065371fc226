"""An object's front: the stored view that its size and its orientation refer to."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.fitting import fit_pose
from foveate.kernels.geometry.homography import plausible
from foveate.kernels.geometry.polygons import area
from foveate.kernels.matching.exact import ratio_test
from foveate.kernels.motion.pyramids import Pyramid
from foveate.nodes.database.view import View
from foveate.nodes.recognition.tracking.planar import PlanarTracker

_RECTANGULAR = 0.85  # share of its rectangle that an outline fills; a disc fills 0.79
# Four points that have the mean and variance of a whole unit square (Gauss-Legendre quadrature).
_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / (2 * 3**0.5)
_RATIO = 0.8  # of Lowe's ratio test, at his value
_TOLERANCE = 3.0  # pixels by which a pair may miss the homography and still be an inlier
_FEWEST_PAIRS = 10  # any four fit a homography, so a few more prove nothing
_SAME_FACE = 0.6  # share of a view's patches that must align, for it to be the same side


class Rectangle(NamedTuple):
    """The smallest rectangle round an outline. Its width is the side that is nearer to level."""

    centre: Array
    axes: Array  # (2, 2): its width and its height, as vectors

    @classmethod
    def around(cls, outline: Array) -> Rectangle:
        corners = cv2.boxPoints(cv2.minAreaRect(np.asarray(outline, np.float32))).astype(float)
        sides = corners[[1, 3]] - corners[0]
        level = abs(sides[0, 0] * sides[1, 1]) >= abs(sides[0, 1] * sides[1, 0])
        sides = sides if level else sides[::-1]
        return cls(corners.mean(axis=0), sides * np.copysign(1, sides.diagonal())[:, None])

    @property
    def sides(self) -> Array:
        return np.asarray(np.hypot(*self.axes.T))

    def at(self, shares: Array) -> Array:
        """Points by their shares of the width and the height, from the centre."""
        return np.asarray(self.centre + shares @ self.axes)


class Model(NamedTuple):
    """Four points of a flat face."""

    pixels: Array  # (4, 2), in the view
    points: Array  # (4, 2): the same points from the face's middle, along its own axes
    sides: Array  # the face's width and height, in pixels


@lru_cache(maxsize=64)
def model_of(view: View) -> Model:
    bounds = Rectangle.around(view.outline)
    pixels = bounds.at(_CORNERS)
    return Model(pixels, (pixels - bounds.centre) @ own_axes(view.outline).T, bounds.sides)


def own_axes(outline: Array) -> Array:
    """Unit vectors across and down: along a rectangular thing's sides, and else the picture's."""
    bounds = Rectangle.around(outline)
    rectangular = area(outline) > _RECTANGULAR * bounds.sides.prod() > 0
    return bounds.axes / bounds.sides[:, None] if rectangular else np.eye(2)


@lru_cache(maxsize=64)
def front_in(front: View, view: View) -> Array | None:
    """The pose of the front in another view of the object; None if that is of another side."""
    if view is front:
        return np.eye(3)
    if min(len(front.keypoints), len(view.keypoints)) < _FEWEST_PAIRS:
        return None
    ours, theirs, _ = ratio_test(front.keypoints.descriptors, view.keypoints.descriptors, _RATIO)
    if len(ours) < _FEWEST_PAIRS:
        return None
    pose, _ = fit_pose(front.keypoints.xy[ours], view.keypoints.xy[theirs], _TOLERANCE)
    if pose is None or not plausible(pose, front.outline):
        return None
    return aligned_pose(front, pose, Pyramid(view.image))


def aligned_pose(view: View, pose: Array, pyramid: Pyramid) -> Array | None:
    """Refine a view's homography by aligning its patches. None if too few align.

    Keypoints place a view only to a pixel or two, which is too rough to tell a slant by.
    """
    aligned = PlanarTracker(view, PlanarTracker(view, pose, pyramid).pose, pyramid)
    return aligned.pose if aligned.held and aligned.inlier_ratio >= _SAME_FACE else None
