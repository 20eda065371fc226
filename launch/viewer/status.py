"""The status request, which every open page repeats. It also shows whether a page is open."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress

from aiohttp import web
from msgspec import Struct

from foveate.viewer.replies import read_query, reply

STATUS_PERIOD = 0.5  # seconds that a request waits before it is answered
PRESENCE = 2.0  # seconds after a request in which its page counts as open
RELOADING = 5.0  # seconds after a page has left in which it may only be reloading


class StatusQuery(Struct):
    wait: bool = False


class Ending(Struct):
    failed: bool
    reason: str


class StatusRoutes:
    def __init__(self, report: Callable[[], dict[str, object]]) -> None:
        self._report = report
        self._polled_at = self._left_at = -math.inf
        self._ending: Ending | None = None
        self._ended = asyncio.Event()

    def install(self, app: web.Application, root: str) -> None:
        app.add_routes(
            [web.get(f"{root}/status", self._status), web.post(f"{root}/leave", self._leave)]
        )

    @property
    def watched(self) -> bool:
        return time.monotonic() < self._polled_at + PRESENCE

    @property
    def visited(self) -> bool:
        return self._polled_at > -math.inf

    @property
    def closed(self) -> bool:
        """Whether the last page has posted `leave`. Mere silence may be a broken connection."""
        return self._polled_at < self._left_at < time.monotonic() - RELOADING

    def end(self, ending: Ending) -> None:
        self._ending = ending
        self._ended.set()

    async def _status(self, request: web.Request) -> web.Response:
        """A page always has one of these waiting, and so hears at once how the run ended."""
        self._polled_at = time.monotonic()
        if read_query(request, StatusQuery).wait:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ended.wait(), STATUS_PERIOD)
        return reply(self._report() | {"ending": self._ending})

    async def _leave(self, _: web.Request) -> web.Response:
        self._left_at = time.monotonic()
        return reply({})
