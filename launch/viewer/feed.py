"""The newest frame, for pages that ask for it.

Nothing is pushed. A page that stalls or is hidden stops asking, its demand lapses, and the
pipeline stops sending pictures back.
"""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

import cv2
import msgspec
import numpy as np

from foveate.kernels.arrays import Array
from foveate.stream.errors import InputError
from foveate.stream.messages import Inspection, Recognized
from foveate.viewer.settings import ViewerSettings

LEASE = 2.0  # seconds for which a request keeps pictures coming
LONGEST_WAIT = 1.0  # seconds that a request waits for a new frame; less than the lease
PAGES = 8  # pages whose last frames are kept for teaching
JPEG_QUALITY = 80


class Shot:
    """A frame with its picture. It is encoded once, and only if a page asks for it."""

    def __init__(self, serial: int, recognized: Recognized, picture: Array, max_side: int) -> None:
        self.serial = serial
        self.recognized = recognized
        self.picture = picture
        self._max_side = max_side

    @cached_property
    def packet(self) -> bytes:
        """A length, that many bytes of JSON, then the JPEG: outlines travel with their picture."""
        inspection = self.recognized.inspection
        header = msgspec.json.encode(
            {
                "serial": self.serial,
                "result": self.recognized.result,
                "inspection": inspection and _plain(inspection),
            },
            enc_hook=lambda array: np.round(array.astype(float), 2).tolist(),
        )
        picture = self.picture
        if (zoom := self._max_side / max(picture.shape[:2])) < 1:
            height, width = (max(1, round(side * zoom)) for side in picture.shape[:2])
            picture = cv2.resize(picture, (width, height))
        jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
        return len(header).to_bytes(4) + header + jpeg.tobytes()


def _plain(inspection: Inspection) -> dict[str, object]:
    height, width = inspection.saliency.shape
    return {
        "saliency": {"width": width, "height": height, "values": inspection.saliency.tobytes()},
        "masks": inspection.masks,
        "keypoints": inspection.keypoints[:, :4],
        "evidence": inspection.evidence,
    }


class Feed:
    """`offer` is for the pipeline's thread; all else runs on the viewer's loop."""

    def __init__(
        self, steer: Callable[..., None], loop: asyncio.AbstractEventLoop, settings: ViewerSettings
    ) -> None:
        self.offered_at: float | None = None
        self.frame: int | None = None
        self.period = 0.0  # seconds between the last two frames, on the source's clock
        self._time = 0.0
        self._steer = steer
        self._loop = loop
        self._settings = settings
        self._serial = 0
        self._newest: Shot | None = None
        self._waiting: set[asyncio.Event] = set()
        self._served: dict[str, deque[Shot]] = {}
        self._asked = {"picture": -math.inf, "inspect": -math.inf}
        self._steered = dict.fromkeys(self._asked, False)

    def offer(self, recognized: Recognized) -> None:
        result = recognized.result
        self.period, self._time = result.time - self._time, result.time
        self.offered_at, self.frame = time.monotonic(), result.frame
        if recognized.picture is None:
            self._newest = None
            return
        self._serial += 1
        self._newest = Shot(self._serial, recognized, recognized.picture, self._settings.max_side)
        if self._waiting:
            self._loop.call_soon_threadsafe(self._wake)

    async def next_shot(self, after: int, *, inspect: bool) -> Shot | None:
        """The newest frame, as soon as there is one later than `after`."""
        return await self._first(lambda shot: shot.serial > after, inspect=inspect)

    async def await_inspection(self) -> None:
        await self._first(lambda shot: shot.recognized.inspection is not None, inspect=True)

    def remember(self, page: str, shot: Shot) -> None:
        """Keep what a page may be showing: this frame, or the one before while this travels."""
        shots = self._served.pop(page, deque(maxlen=2))
        shots.append(shot)
        self._served[page] = shots
        if len(self._served) > PAGES:
            del self._served[next(iter(self._served))]

    def recall(self, page: str, serial: int) -> Shot:
        for shot in self._served.get(page, ()):
            if shot.serial == serial:
                return shot
        raise InputError("That frame is gone; drag the box again.")

    def apply_demand(self) -> None:
        now = time.monotonic()
        wanted = {control: now - asked < LEASE for control, asked in self._asked.items()}
        if wanted != self._steered:
            self._steered = wanted
            self._steer(**wanted)

    async def _first(self, fits: Callable[[Shot], bool], *, inspect: bool) -> Shot | None:
        self._asked["picture"] = time.monotonic()
        if inspect:
            self._asked["inspect"] = time.monotonic()
        self.apply_demand()
        arrival = asyncio.Event()
        self._waiting.add(arrival)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(LONGEST_WAIT):
                    while not ((shot := self._newest) and fits(shot)):
                        await arrival.wait()
                        arrival.clear()
                    return shot
            return None
        finally:
            self._waiting.remove(arrival)

    def _wake(self) -> None:
        for arrival in self._waiting:
            arrival.set()
