"""The routes that watch and steer the run."""

from __future__ import annotations

import asyncio
import math
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Literal

from aiohttp import web
from msgspec import Meta, Struct

from foveate.stream.errors import InputError
from foveate.viewer.feed import Feed
from foveate.viewer.replies import read_body, read_query, reply
from foveate.viewer.settings import ViewerSettings

if TYPE_CHECKING:
    from foveate.pipeline.supervisor import Pipeline

STATUS_PERIOD = 0.5  # seconds
FLAT_OUT_RATE = 5.0  # pictures a second of a replay that needs every core, the browser's included


class FrameQuery(Struct):
    page: Annotated[str, Meta(max_length=64)]
    after: int = 0
    inspect: bool = False


class StatusQuery(Struct):
    wait: bool = False


class Command(Struct, forbid_unknown_fields=True):
    do: Literal["pause", "resume", "step", "learn", "stop learning", "find"]
    id: Annotated[int, Meta(ge=1)] | None = None  # the object to find


class Ending(Struct):
    failed: bool
    reason: str


class LiveRoutes:
    def __init__(self, pipeline: Pipeline, feed: Feed, settings: ViewerSettings) -> None:
        self.polled_at: float | None = None
        self._pipeline = pipeline
        self._feed = feed
        self._settings = settings
        self._ending: Ending | None = None
        self._ended = asyncio.Event()

    def table(self, root: str) -> list[web.RouteDef]:
        return [
            web.get(f"{root}/frame", self._frame),
            web.get(f"{root}/status", self._status),
            web.post(f"{root}/control", self._control),
        ]

    def end(self, ending: Ending) -> None:
        self._ending = ending
        self._ended.set()

    async def _frame(self, request: web.Request) -> web.Response:
        query = read_query(request, FrameQuery)
        # A paused file's next step may be looked at in any way.
        inspect = query.inspect or self._pipeline.paused
        shot = await self._feed.next_shot(query.after, inspect=inspect)
        if shot is None:
            return web.Response(status=204)
        self._feed.remember(query.page, shot)
        return web.Response(body=shot.packet, content_type="application/octet-stream")

    async def _status(self, request: web.Request) -> web.Response:
        """A page always has one of these waiting, and so hears at once how the run ended."""
        self.polled_at = time.monotonic()
        if read_query(request, StatusQuery).wait:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ended.wait(), STATUS_PERIOD)
        return self._report()

    async def _control(self, request: web.Request) -> web.Response:
        command = await read_body(request, Command)
        if command.do in ("pause", "step") and self._pipeline.live:
            raise InputError("A live source cannot be paused.")
        match command.do:
            case "pause":
                await self._feed.await_inspection()  # so that every layer works on the still
                self._pipeline.pause()
            case "resume":
                self._feed.offered_at = time.monotonic()  # the pause was no silence
                self._pipeline.resume()
            case "step":
                self._pipeline.step()
            case "find":
                target = command.id and str(command.id)
                await asyncio.to_thread(self._pipeline.steer, find=target)  # it reads the database
            case _:
                self._pipeline.steer(learn=command.do == "learn")
        return self._report()

    def _report(self) -> web.Response:
        pipeline, offered_at = self._pipeline, self._feed.offered_at
        health = pipeline.health()
        paced = pipeline.live or pipeline.paused or 0.8 < health.rate * self._feed.period < 1.2
        return reply(
            {
                "health": health,
                "live": pipeline.live,
                "paused": pipeline.paused,
                "frame": self._feed.frame,
                "total": pipeline.total,
                "silence": offered_at and time.monotonic() - offered_at,
                "learn": pipeline.controls.learn,
                "find": pipeline.controls.find,
                "writable": pipeline.may_learn,
                "max_rate": min(self._settings.max_rate, math.inf if paced else FLAT_OUT_RATE),
                "ending": self._ending,
            }
        )
