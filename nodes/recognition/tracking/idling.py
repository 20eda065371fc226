"""A picture that has not changed needs no tracking, but small changes may add up."""

import cv2

from foveate.stream.messages import Scene

_MOST_IDLE = 5  # frames


class Idling:
    def __init__(self) -> None:
        self._idle = 0

    def lasts(self, scene: Scene) -> bool:
        """Whether this frame may be passed over. Ask once for each."""
        moved = cv2.hasNonZero(scene.flow.ravel())
        self._idle = 0 if moved or self._idle == _MOST_IDLE else self._idle + 1
        return self._idle > 0
