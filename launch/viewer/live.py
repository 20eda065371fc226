"""The routes that watch and steer the run."""

import asyncio
import time
from contextlib import suppress
from typing import Annotated, Literal

from aiohttp import web
from msgspec import Meta, Struct

from foveate.pipeline.supervisor import Pipeline
from foveate.stream.errors import InputError
from foveate.viewer.frames import Frames
from foveate.viewer.replies import read_body, read_query, reply

STATUS_PERIOD = 0.5  # seconds

ObjectId = Annotated[int, Meta(ge=1, le=10**18)]


class FrameQuery(Struct):
    page: Annotated[str, Meta(max_length=64)]
    after: int = 0
    side: Annotated[int, Meta(ge=1)] = 10**6  # the most pixels that the page has a use for
    layers: bool = False
    explain: ObjectId | None = None


class StatusQuery(Struct):
    wait: bool = False


class Command(Struct, forbid_unknown_fields=True):
    do: Literal["pause", "resume", "step", "learn", "stop learning", "find"]
    id: ObjectId | None = None  # the object to find


class Ending(Struct):
    failed: bool
    reason: str


class LiveRoutes:
    def __init__(self, pipeline: Pipeline, frames: Frames) -> None:
        self.polled_at: float | None = None
        self.finished = False  # the file is over, but the page stays
        self._pipeline = pipeline
        self._frames = frames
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
        shown = await self._frames.next_shown(
            query.after, layers=query.layers, explain=query.explain
        )
        if shown is None:
            return web.Response(status=204)
        self._frames.remember(query.page, shown)
        packet = shown.packet(min(query.side, self._pipeline.settings.viewer.max_side))
        return web.Response(body=packet, content_type="application/octet-stream")

    async def _status(self, request: web.Request) -> web.Response:
        """A page always has one of these waiting, and so hears at once how the run ended."""
        self.polled_at = time.monotonic()
        if read_query(request, StatusQuery).wait:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ended.wait(), STATUS_PERIOD)
        return self._report()

    async def _control(self, request: web.Request) -> web.Response:
        command = await read_body(request, Command)
        if command.do in ("pause", "step") and not self._pipeline.pausable:
            raise InputError("Only a file can be paused.")
        match command.do:
            case "step" if self._pipeline.paused:
                self._pipeline.hold(1)
            case "pause" | "step":
                await self._frames.pause()
            case "resume":
                self._frames.resume()
            case "find":
                target = command.id and str(command.id)
                await asyncio.to_thread(self._pipeline.steer, find=target)  # it reads the database
            case _:
                self._pipeline.steer(learn=command.do == "learn")
        return self._report()

    def _report(self) -> web.Response:
        pipeline, offered_at = self._pipeline, self._frames.offered_at
        return reply(
            {
                "health": pipeline.health(),
                "live": pipeline.live,
                "pausable": pipeline.pausable,
                "paused": pipeline.paused,
                "frame": self._frames.frame,
                "total": pipeline.total,
                "silence": offered_at and time.monotonic() - offered_at,
                "learn": pipeline.controls.learn,
                "find": pipeline.controls.find,
                "writable": pipeline.may_learn,
                "finished": self.finished,
                "ending": self._ending,
            }
        )
