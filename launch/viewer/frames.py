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

LEASE = 2.0  # seconds for which the pipeline keeps sending pictures after a request
LONGEST_WAIT = 1.0  # seconds that a request waits for a new frame; less than the lease
LONGEST_PAUSING = 5.0  # seconds for the frames in flight to pass, however large
PAGES = 8  # open pages whose last frames are kept in memory, for teaching
# pictures a second during an unpaced replay, which shares the cores with the browser
FULL_SPEED_RATE = 5.0
TRAIL = 8  # the latest fixations that are shown together, as most frames have none
# what is asked for while paused, as the user may then switch on any layer
EVERYTHING = Showing(0.0, layers=True, explained=None)


class Demand(NamedTuple):
    """What a page wants beside the picture."""

    layers: bool
    keypoints: bool  # the matching keypoints of every object in view
    explain: int | None  # the id of one object whose matching keypoints are wanted


class Frames:
    """`offer` and `follow` are for the pipeline's thread; all else runs on the viewer's loop."""

    def __init__(self, pipeline: Pipeline, *, paced: bool) -> None:
        self._serial = 0
        self._waiting: set[asyncio.Event] = set()
        self._served: dict[str, deque[Shown]] = {}
        self._demands: dict[Demand, float] = {}  # when each was last made
        self.follow(pipeline, paced=paced)

    def follow(self, pipeline: Pipeline, *, paced: bool) -> None:
        rate = pipeline.settings.viewer.max_rate
        self._period = 1 / (rate if pipeline.live or paced else min(rate, FULL_SPEED_RATE))
        self._newest: Shown | None = None
        self._trail: deque[tuple[float, Glance]] = deque(maxlen=TRAIL)
        self._pausing = False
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
        self._demands[demand] = time.monotonic()
        self.apply_demand()
        return await self._first(lambda shown: shown.serial > after, LONGEST_WAIT)

    async def pause(self) -> None:
        """Stop at the first frame that has a picture and every layer.

        The frames that are in flight were made without those, so they pass first.
        """
        self._pausing = True
        self.apply_demand()
        await self._first(lambda shown: shown.inspection.asked == EVERYTHING, LONGEST_PAUSING)
        if self._pausing:
            self.pipeline.hold(0)

    def resume(self) -> None:
        # Reset the time, or the page would take the pause for a stall.
        self._pausing, self.offered_at = False, time.monotonic()
        self.apply_demand()
        self.pipeline.hold(None)

    def remember(self, page: str, shown: Shown) -> None:
        """Keep a page's last two frames: it shows the older until the newer has arrived."""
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
        showing = EVERYTHING if self._pausing else self._demanded()
        if showing != self.pipeline.controls.showing:
            self.pipeline.steer(showing=showing)
            if showing is None:
                self._newest = None  # the next page would get an old picture

    def _demanded(self) -> Showing | None:
        now = time.monotonic()
        self._demands = {asked: made for asked, made in self._demands.items() if now - made < LEASE}
        if not self._demands:
            return None
        layers, keypoints, objects = zip(*self._demands, strict=True)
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
