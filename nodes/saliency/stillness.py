"""A picture that stays the same has nothing new to tell, so most of its frames are passed over."""

import cv2

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.resizing import shrink

_NOISE = 8  # grey levels by which no part of a still picture changes, once it is averaged
_SETTLING = 4.0  # seconds after a change, or a find, in which every frame is looked at
_REST = 1.0  # seconds between the frames that are looked at after that


class Stillness:
    def __init__(self) -> None:
        self._reference: Array | None = None  # as it was at the last change, so that drift adds up
        self._still = self._rested = 0.0
        self._objects = 0

    def wake(self) -> None:
        self._still, self._objects = 0.0, 0

    def has_lost_all(self, objects: int) -> bool:
        """Whether every object has just gone from a still picture, as when a node restarts."""
        return self._still > _REST and objects == 0 < self._objects

    def allows_rest(self, grey: Array, objects: int, elapsed: float) -> bool:
        """Call for each frame, with its thumbnail and the number of objects in view."""
        small = shrink(grey, (grey.shape[1] // 2, grey.shape[0] // 2))
        if self._reference is None or cv2.norm(small, self._reference, cv2.NORM_INF) > _NOISE:
            self._reference, self._objects, self._still = small, objects, 0.0
        elif objects > self._objects:  # there may be more to find
            self._objects, self._still = objects, 0.0
        self._still += elapsed
        self._rested += elapsed
        if self._still <= _SETTLING or self._rested >= _REST:
            self._rested = 0.0
        return self._rested > 0
