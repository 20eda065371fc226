"""Seeds: places with unexplained texture that wait their turn to be outlined."""

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.polygons import inside
from foveate.kernels.motion.detector import advect
from foveate.nodes.budget import Budget
from foveate.nodes.scenes import picture_side, picture_size
from foveate.stream.messages import Scene

_LIFE = 24  # frames for which a seed waits, and for which its place is not tried again
_TRIES = (0.22, 8, 16)  # seeds outlined: each frame, saved up, and at first
_RESERVE = 4  # of those, what only a moving seed may spend
# Lengths are shares of the picture's side.
_CLUSTER = 0.075
_SPACING = 0.06


class Seeds:
    def __init__(self) -> None:
        self._budget = Budget(*_TRIES)
        self._rows = np.zeros((0, 5), np.float32)  # x, y, keypoints (0 once tried), moving, life

    def follow(self, scene: Scene) -> None:
        self._budget.advance()
        if len(self._rows):
            self._rows[:, :2] = advect(scene.flow, picture_size(scene), self._rows[:, :2])
            self._rows[:, 4] -= 1
            self._rows = self._rows[self._rows[:, 4] > 0]

    def sow(self, points: Array, scene: Scene, least: int, *, moving: bool) -> None:
        """Plan to outline whatever lies under the densest of these keypoints."""
        if len(points) < least:
            return
        side, sample = picture_side(scene), points[::4]
        squared = (sample**2).sum(axis=1)[:, None] + (points**2).sum(axis=1) - 2 * sample @ points.T
        near = squared < (_CLUSTER * side) ** 2
        cluster = points[near[np.count_nonzero(near, axis=1).argmax()]]
        point = cluster.mean(axis=0)
        if (
            len(cluster) < least
            or (np.hypot(*(self._rows[:, :2] - point).T) < _SPACING * side).any()
        ):
            return
        self._rows = np.vstack(
            [self._rows, (*point, len(cluster), moving, _LIFE)], dtype=np.float32
        )

    def take(self, taken: list[Array], least: float, *, moving: bool) -> Array | None:
        """The best untried seed outside `taken`, if it has more than `least` keypoints."""
        worth = self._rows[:, 2] * (self._rows[:, 3] if moving else 1)
        if self._budget.left < (1 if moving else _RESERVE) or not (worth > least).any():
            return None
        for outline in taken:
            worth[inside(outline, self._rows[:, :2])] = 0
        best = worth.argmax()
        if worth[best] <= least:
            return None
        self._budget.left -= 1
        self._rows[best, 2], self._rows[best, 4] = 0, _LIFE
        return np.array(self._rows[best, None, :2])
