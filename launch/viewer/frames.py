"""The newest frame, for pages that ask for it.

Nothing is pushed. A page that stalls or is hidden stops asking, its demand lapses, and the
pipeline stops sending pictures back.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from foveate.pipeline.supervisor import Pipeline
from foveate.stream.errors import InputError
from foveate.stream.messages import Recognized, Showing
from foveate.viewer.shown import Shown

LEASE = 2.0  # seconds for which a request keeps pictures coming
LONGEST_WAIT = 1.0  # seconds that a request waits for a new frame; less than the lease
LONGEST_PAUSING = 5.0  # seconds for the frames in flight to pass, however large
PAGES = 8  # pages whose last frames are kept for teaching
STILLS = Showing(0.0, layers=True, explained=None)  # a paused frame may be looked at in any way


class Frames:
    """`offer` is for the pipeline's thread; all else runs on the viewer's loop."""

    def __init__(self, pipeline: Pipeline, loop: asyncio.AbstractEventLoop, rate: float) -> None:
        self.offered_at: float | None = None
        self.frame: int | None = None
        self._pipeline = pipeline
        self._loop = loop
        self._period = 1 / rate
        self._serial = 0
        self._newest: Shown | None = None
        self._waiting: set[asyncio.Event] = set()
        self._served: dict[str, deque[Shown]] = {}
        self._wishes: dict[tuple[bool, int | None], float] = {}  # when each was last made
        self._stills = False

    def offer(self, recognized: Recognized) -> None:
        self.offered_at, self.frame = time.monotonic(), recognized.result.frame
        picture, inspection = recognized.picture, recognized.inspection
        if picture is None or inspection is None:
            return
        self._serial += 1
        self._newest = Shown(self._serial, recognized.result, picture, inspection)
        if self._waiting:
            self._loop.call_soon_threadsafe(self._wake)

    async def next_shown(self, after: int, *, layers: bool, explain: int | None) -> Shown | None:
        """The newest frame, as soon as there is one later than `after`."""
        self._wishes[layers, explain] = time.monotonic()
        self.apply_demand()
        return await self._first(lambda shown: shown.serial > after, LONGEST_WAIT)

    async def pause(self) -> None:
        """Frames in flight have no picture, so stop at the first that has it all."""
        self._stills = True
        self.apply_demand()
        await self._first(lambda shown: shown.inspection.asked == STILLS, LONGEST_PAUSING)
        if self._stills:
            self._pipeline.hold(0)

    def resume(self) -> None:
        self._stills, self.offered_at = False, time.monotonic()  # the pause was no silence
        self.apply_demand()
        self._pipeline.hold(None)

    def remember(self, page: str, shown: Shown) -> None:
        """Keep what a page may be showing: this frame, or the one before while this travels."""
        recent = self._served.pop(page, deque(maxlen=2))
        recent.append(shown)
        self._served[page] = recent
        if len(self._served) > PAGES:
            del self._served[next(iter(self._served))]

    def recall(self, page: str, serial: int) -> Shown:
        for shown in self._served.get(page, ()):
            if shown.serial == serial:
                return shown
        raise InputError("That frame is gone; drag the box again.")

    def apply_demand(self) -> None:
        showing = STILLS if self._stills else self._wished()
        if showing != self._pipeline.controls.showing:
            self._pipeline.steer(showing=showing)
            if showing is None:
                self._newest = None  # the next page would get an old picture

    def _wished(self) -> Showing | None:
        now = time.monotonic()
        self._wishes = {wish: made for wish, made in self._wishes.items() if now - made < LEASE}
        if not self._wishes:
            return None
        layers, objects = zip(*self._wishes, strict=True)
        return Showing(self._period, any(layers), tuple(sorted(set(objects) - {None})))

    async def _first(self, fits: Callable[[Shown], bool], patience: float) -> Shown | None:
        arrival = asyncio.Event()
        self._waiting.add(arrival)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(patience):
                    while not ((shown := self._newest) and fits(shown)):
                        await arrival.wait()
                        arrival.clear()
                    return shown
            return None
        finally:
            self._waiting.remove(arrival)

    def _wake(self) -> None:
        for arrival in self._waiting:
            arrival.set()
