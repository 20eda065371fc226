"""The newest frame, for pages that ask for it.

Nothing is pushed. A page that stalls or is hidden stops asking, its demand lapses, and the
pipeline stops sending pictures back.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from foveate.pipeline.supervisor import Pipeline
from foveate.stream.errors import InputError
from foveate.stream.messages import Recognized, Showing
from foveate.stream.results import Glance, Result
from foveate.viewer.shown import Shown

LEASE = 2.0  # seconds for which a request keeps pictures coming
LONGEST_WAIT = 1.0  # seconds that a request waits for a new frame; less than the lease
LONGEST_PAUSING = 5.0  # seconds for the frames in flight to pass, however large
PAGES = 8  # pages whose last frames are kept for teaching
FLAT_OUT_RATE = 5.0  # pictures a second of a replay that needs every core, the browser's included
TRAIL = 8  # the latest fixations, which are shown together as most frames have none
STILLS = Showing(0.0, layers=True, explained=None)  # a paused frame may be looked at in any way


class Demand(NamedTuple):
    """What a page wants beside the picture."""

    layers: bool
    keypoints: bool  # those of every followed object, which needs none to be followed
    explain: int | None


class Frames:
    """`offer` and `follow` are for the pipeline's thread; all else runs on the viewer's loop."""

    def __init__(self, pipeline: Pipeline, *, paced: bool) -> None:
        self._serial = 0
        self._waiting: set[asyncio.Event] = set()
        self._served: dict[str, deque[Shown]] = {}
        self._wishes: dict[Demand, float] = {}  # when each was last made
        self.follow(pipeline, paced=paced)

    def follow(self, pipeline: Pipeline, *, paced: bool) -> None:
        rate = pipeline.settings.viewer.max_rate
        self._period = 1 / (rate if pipeline.live or paced else min(rate, FLAT_OUT_RATE))
        self._newest: Shown | None = None
        self._trail: deque[tuple[float, Glance]] = deque(maxlen=TRAIL)
        self._stills = False
        self.offered_at: float | None = None
        self.result: Result | None = None
        self.pipeline = pipeline
        self.finished = False  # the file is over, but the page stays

    def offer(self, recognized: Recognized) -> None:
        self.offered_at, result = time.monotonic(), recognized.result
        self.result = result
        self._trail.extend((result.time, glance) for glance in result.fixations)
        picture, inspection = recognized.picture, recognized.inspection
        if picture is None or inspection is None:
            return
        self._serial += 1
        self._newest = Shown(self._serial, result, picture, inspection, tuple(self._trail))
        if self._waiting:
            self._loop.call_soon_threadsafe(self._wake)

    def in_view(self) -> set[int]:
        if self.result is None or self.finished or self.pipeline.health().trouble:
            return set()
        return {thing.id for thing in self.result.objects}

    async def next_shown(self, after: int, demand: Demand) -> Shown | None:
        """The newest frame, as soon as there is one later than `after`."""
        self._wishes[demand] = time.monotonic()
        self.apply_demand()
        return await self._first(lambda shown: shown.serial > after, LONGEST_WAIT)

    async def pause(self) -> None:
        """Frames in flight have no picture, so stop at the first that has it all."""
        self._stills = True
        self.apply_demand()
        await self._first(lambda shown: shown.inspection.asked == STILLS, LONGEST_PAUSING)
        if self._stills:
            self.pipeline.hold(0)

    def resume(self) -> None:
        self._stills, self.offered_at = False, time.monotonic()  # the pause was no silence
        self.apply_demand()
        self.pipeline.hold(None)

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
        raise InputError("That frame is gone; try again.")

    def apply_demand(self) -> None:
        if self.finished:
            return
        showing = STILLS if self._stills else self._wished()
        if showing != self.pipeline.controls.showing:
            self.pipeline.steer(showing=showing)
            if showing is None:
                self._newest = None  # the next page would get an old picture

    def _wished(self) -> Showing | None:
        now = time.monotonic()
        self._wishes = {wish: made for wish, made in self._wishes.items() if now - made < LEASE}
        if not self._wishes:
            return None
        layers, keypoints, objects = zip(*self._wishes, strict=True)
        explained = None if any(keypoints) else tuple(sorted(set(objects) - {None}))
        return Showing(self._period, any(layers), explained)

    async def _first(self, fits: Callable[[Shown], bool], patience: float) -> Shown | None:
        self._loop, arrival = asyncio.get_running_loop(), asyncio.Event()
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
