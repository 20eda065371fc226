"""A live source whose frames a program hands over as they come."""

import time

from foveate.kernels.arrays import Array
from foveate.nodes.capture.sources.feed import Clock, Shot
from foveate.nodes.capture.sources.live import Live
from foveate.nodes.capture.sources.stills import given_shot
from foveate.nodes.settings.source import SourceSettings
from foveate.stream.closing import Closing
from foveate.stream.messages import CameraInfo, Header


class LiveFrames(Closing):
    """A source for `watch` that acts as a camera: a run takes the newest frame, and counts those
    that it missed as dropped. The run may start before the first frame, and ends on `close`.
    """

    def __init__(self, name: str | None = None) -> None:
        self.name = name  # the source of its visits, in the history
        self._source: _Pushed | None = None
        self._closed = False

    def put(
        self,
        image: Array,
        *,
        depth: Array | None = None,
        camera_info: CameraInfo | None = None,
        header: Header | None = None,
        missed: int = 0,
    ) -> None:
        """Offer a BGR frame, from any thread. It is copied, and this never waits.

        `depth` is aligned with it: uint16 millimetres, or floats in metres. `missed` frames were
        lost before this one, and count as dropped.
        """
        shot = given_shot(image, depth)._replace(header=header, camera_info=camera_info)
        if self._source:
            self._source.push(shot, missed)

    def close(self) -> None:
        self._closed = True
        if self._source:
            self._source.end()

    def open(self, settings: SourceSettings) -> Live:
        """For the capture node."""
        self._source = _Pushed(settings)
        if self._closed:
            self._source.end()
        return self._source


class _Pushed(Live):
    def __init__(self, settings: SourceSettings) -> None:
        super().__init__()
        self._clock = Clock(settings.rate)
        self._clock.resume()
        self._thread.start()

    def push(self, shot: Shot, missed: int) -> None:
        stamped = shot.header.nanoseconds / 1e9 if shot.header else 0
        with self._changed:
            self.mode = "{1}×{0} BGR".format(*shot.image.shape)
            self._count += max(missed, 0)
            self._offer(self._clock.time(stamped or time.monotonic()), shot)

    def end(self) -> None:
        self._closed.set()

    def _produce(self) -> None:
        self._closed.wait()
