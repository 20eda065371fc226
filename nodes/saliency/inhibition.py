"""Inhibition of return across frames: which places are due for a look."""

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.motion.detector import Movement, in_cells

# Seconds that a place rests after so many looks without a change.
_RESTS = (0.099, 0.4, 0.8, 1.6, 3.0, 4.0)
_QUIET = 0.199  # seconds
_FRESH_LOOKS = 3.5  # after this many, an unchanged place has nothing more to teach
_CHANGE = 0.2  # of the flicker and motion maps
_SQUARE = np.ones((3, 3), np.uint8)
_WORTH = 0.035  # the least mean unexamined texture around a fixation


def _readiness(state: Array) -> Array:
    """The share of its rest that each place has had."""
    return np.array(state[..., 0] / np.interp(state[..., 1], range(len(_RESTS)), _RESTS))


class Inhibition:
    """Maps of the time since each place was examined, and how often. They move with the camera."""

    def __init__(
        self, shape: tuple[int, int], size: tuple[int, int], ignored: list[Array], reach: float
    ) -> None:
        """`reach` is the radius that a fixation examines, as a share of the picture's side."""
        self._size = size
        self._zoom = np.array(shape[::-1]) / size
        self._reach = max(round(reach * (shape[0] * shape[1]) ** 0.5), 1)
        self._state: Array = np.zeros((*shape, 2), np.float32)
        self._watched = 1 - self._mask(ignored)

    def advance(self, movement: Movement, followed: list[Array], elapsed: float) -> None:
        """Move on one frame."""
        unseen = (float(_RESTS[-1]), 0.0)
        shape = self._state.shape[:2]
        if movement.cut:
            self._state[:] = unseen
        elif abs(movement.camera - np.eye(3))[:2].dot((*self._size, 1)).max() > 0.3:
            pose = in_cells(movement.camera, shape, self._size)[:2]
            self._state = cv2.warpAffine(self._state, pose, shape[::-1], borderValue=unseen)
        rested, looks = self._state[..., 0], self._state[..., 1]
        rested += elapsed
        self._moving = cv2.blur(np.maximum(movement.flicker, movement.motion), (3, 3)) > _CHANGE
        # Noise flickers here and there, but a thing that comes or goes changes a whole patch.
        changed = cv2.morphologyEx(self._moving.view(np.uint8), cv2.MORPH_OPEN, _SQUARE) > 0
        taken = cv2.dilate(self._mask(followed), _SQUARE) > 0
        looks[changed], rested[taken] = 0, 0
        self.changed = changed & ~taken & (self._watched > 0)  # and no track accounts for it

    def deserving(self, texture: Array, *, only_arrivals: bool) -> Array:
        """How much each place deserves a look, 0 for most.

        An arrival is where something has begun to move after a quiet spell.
        """
        rested = self._state[..., 0]
        wanted = self._moving & (rested >= _QUIET) if only_arrivals else np.True_
        if not wanted.any():
            return np.zeros_like(texture)
        due = (_readiness(self._state) >= 1) * self._watched
        # Weighing by the neighbourhood puts a fixation amid what is due, not at its rim.
        around = cv2.blur(
            due * texture,
            (self._reach | 1, self._reach | 1),
            borderType=cv2.BORDER_CONSTANT,
        )
        # What keeps moving must leave a turn for what has just come.
        waited = np.minimum(rested / _RESTS[1] + 0.25, 1.25)
        return np.array(np.sqrt(around.clip(0)) * waited * due * (around > _WORTH) * wanted, "f")

    def lift(self) -> None:
        """Make every place due, without letting it teach anew."""
        self._state[..., 0] = _RESTS[-1]

    def examine(self, x: float, y: float, allow: Array) -> bool:
        """Note a fixation, here and in `allow`. Returns whether the place may still teach."""
        column, row = self._cell(x, y)
        fresh = bool(self._state[row, column, 1] < _FRESH_LOOKS)
        # The rim sees only part of what it touches, which is not enough for a place that is new.
        seen = (
            cv2.circle(np.zeros_like(self._watched), (column, row), self._reach - fresh, (1,), -1)
            > 0
        )
        # A look that comes early, on the way to a neighbour, counts in part.
        self._state[seen, 1] += np.minimum(_readiness(self._state[seen]), 1)
        self._state[seen, 0] = 0
        allow[seen] = 0
        return fresh

    def is_due(self, x: float, y: float, allow: Array) -> bool:
        return self._any_near(allow, x, y)

    def _any_near(self, cells: Array, x: float, y: float) -> bool:
        column, row = self._cell(x, y)
        return bool(cells[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2].any())

    def _cell(self, x: float, y: float) -> tuple[int, int]:
        rows, columns = self._watched.shape
        column, row = ((x + 0.5, y + 0.5) * self._zoom).astype(int).tolist()
        return min(max(column, 0), columns - 1), min(max(row, 0), rows - 1)

    def _mask(self, polygons: list[Array]) -> Array:
        mask = np.zeros(self._state.shape[:2], np.uint8)
        for polygon in polygons:
            cv2.fillPoly(mask, [(polygon * self._zoom).astype(np.int32)], (1,))
        return mask
