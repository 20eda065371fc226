"""Keeps the last mask of a thing on it, by its colours, until the next mask comes."""

import math

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import as_points, project, rectangle
from foveate.kernels.motion.detector import advect
from foveate.kernels.motion.pyramids import ColourPyramid
from foveate.kernels.motion.silhouette import locate, make_silhouette
from foveate.nodes.recognition.tracking.idling import Idling
from foveate.nodes.scenes import picture_size
from foveate.stream.messages import Scene

_LEAST_FIT = 0.42


class MaskTracker:
    def __init__(self, outline: Array, pyramid: ColourPyramid, velocity: Array | None = None):
        self._silhouette = make_silhouette(pyramid, outline)
        self._shape = outline - self._silhouette.centre
        self._state = np.r_[self._silhouette.centre, 0.0, 0.0]
        self.velocity: Array = np.zeros(4) if velocity is None else velocity  # of the state
        self._idling = Idling()
        self.outline = outline
        self.fit = 1.0  # the share of the mask that has its colours

    @property
    def held(self) -> bool:
        return self.fit >= _LEAST_FIT

    def follow(self, scene: Scene, pyramid: ColourPyramid) -> None:
        if self._idling.lasts(scene):
            self.velocity = np.zeros(4)
            return
        state, centre = self._state, as_points(self._state[:2])
        starts = state[None].repeat(4, axis=0)
        starts[0, :3] += self.velocity[:3]
        starts[1, :2] = advect(scene.flow, picture_size(scene), centre)
        starts[2, :2] = project(scene.camera, centre)
        found, self.fit = locate(self._silhouette, pyramid, starts, max(self.fit, 0.7))
        self._state = found if self.held else starts[2] + self.velocity / 2 * (1, 1, 0, 0)
        self.velocity = 0.7 * (self._state - state)
        x, y, angle, growth = self._state.tolist()
        a, b = math.exp(growth) * math.cos(angle), math.exp(growth) * math.sin(angle)
        self.outline = project(np.array([[a, -b, x], [b, a, y], [0, 0, 1]]), self._shape)


def warm_up_masks() -> None:
    """Load or compile the kernel that following a mask needs."""
    pyramid = ColourPyramid(np.zeros((64, 64, 3), np.uint8))
    locate(make_silhouette(pyramid, rectangle(2, 2, 62, 62)), pyramid, np.zeros((1, 4)), 1.0)
