"""Depth's part in segmenting: what stands on the table, or in front of the wall, as one piece.

Colour may take a cap or a label for a thing, or cut a carton off where it matches the table. Depth
shows how far the solid goes, but its edges are ragged and it joins things that touch. So it only
suggests another box, and the network still draws the mask and chooses between the two.
"""

from collections.abc import Callable
from functools import cached_property

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.boxes import box_iou, box_of
from foveate.kernels.geometry.homography import rectangle
from foveate.kernels.segmentation.masks import fill
from foveate.nodes.features.segmentation import Segment
from foveate.nodes.position.surface import RELIEF, fit_plane, plane_relief

_SAMPLES = 160 * 120  # the depth map is thinned to about so many
_STEP = 0.04  # share of the depth by which neighbouring samples differ at a thing's edge
_SHARED = 0.25  # share of a mask that must lie on one solid
_SAME_BOX = 0.8  # intersection over union from which the solid adds nothing to the mask
_BETTER = 0.1  # objectness that the whole must gain, or an apple would become the bowl it lies in


class Solids:
    """Of one frame. Nothing is computed until a mask asks."""

    def __init__(self, depth: Array, picture: Array) -> None:
        step = max(round((depth.size / _SAMPLES) ** 0.5), 1)
        self._depth = depth[step // 2 :: step, step // 2 :: step]
        self._zoom = step * picture.shape[1] / depth.shape[1]  # the picture's pixels to a sample

    def completed(self, found: Segment, segment: Callable[[Array], Segment | None]) -> Segment:
        """The mask of the whole solid that a mask lies on, if that is clearly more of a thing."""
        box = self._box_around(found.outline) if found.objectness + _BETTER < 1 else None
        if box is None or box_iou(box, box_of(found.outline)) > _SAME_BOX:
            return found
        whole = segment(rectangle(*box))
        return whole if whole and whole.objectness > found.objectness + _BETTER else found

    def _box_around(self, outline: Array) -> Array | None:
        labels, bounds = self._pieces
        under = labels[fill((outline + 0.5) / self._zoom - 0.5, labels.shape) > 0]
        counts = np.bincount(under, minlength=2)[1:]
        if counts.max() <= _SHARED * len(under):
            return None
        x, y, width, height = bounds[counts.argmax() + 1, :4]
        corners = np.array([[x, y], [x + width, y + height]]) * self._zoom - 0.5
        return box_of(np.vstack([corners, outline]))

    @cached_property
    def _pieces(self) -> tuple[Array, Array]:
        """The label of each sample, which is 0 on the largest plane, and each label's bounds."""
        metres = self._depth * np.float32(0.001)
        rows, columns = np.nonzero(metres[::4, ::4])
        plane = fit_plane(4 * np.c_[columns, rows], metres[4 * rows, 4 * columns], RELIEF / 2)
        standing = metres > 0 if plane is None else plane_relief(plane, metres) > RELIEF
        nearest = cv2.erode(np.where(metres > 0, metres, np.inf), np.ones((3, 3)))
        standing &= metres / (1 + _STEP) < nearest  # the far side of an edge
        _, labels, bounds, _ = cv2.connectedComponentsWithStats(
            standing.view(np.uint8), connectivity=4
        )
        return labels, bounds
