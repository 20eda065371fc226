"""The routes that watch and steer the run."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from os import PathLike
from typing import Annotated, Literal

from aiohttp import web
from msgspec import Meta, Struct

from foveate.nodes.capture.sources.opening import DEMO, describe
from foveate.stream.errors import InputError
from foveate.viewer.frames import LEASE, Demand, Frames
from foveate.viewer.replies import read_body, read_query, reply, sentence

type Choice = Literal["replay", "end"]  # what the user wants once a file has ended

ObjectId = Annotated[int, Meta(ge=1, le=10**18)]


class FrameQuery(Struct):
    page: Annotated[str, Meta(max_length=64)]
    after: int = 0
    side: Annotated[int, Meta(ge=1)] = 10**6  # the most pixels that the page has a use for
    layers: bool = False
    keypoints: bool = False
    explain: ObjectId | None = None


class Command(Struct, forbid_unknown_fields=True):
    do: Literal["pause", "resume", "step", "learn", "stop learning", "find", "replay", "end"]
    id: ObjectId | None = None  # the object to find


class LiveRoutes:
    def __init__(self, frames: Frames) -> None:
        self.choice: Choice | None = None
        self._frames = frames
        self._replayable = _is_replayable(frames.pipeline.source)
        self._source = describe(frames.pipeline.source)

    def install(self, app: web.Application, root: str) -> None:
        app.add_routes(
            [web.get(f"{root}/frame", self._frame), web.post(f"{root}/control", self._control)]
        )
        app.cleanup_ctx.append(self._let_demand_lapse)

    def report(self) -> dict[str, object]:
        frames = self._frames
        pipeline, result, offered_at = frames.pipeline, frames.result, frames.offered_at
        return {
            "health": pipeline.health(),
            "source": sentence(self._source),
            "camera": result and result.camera,
            "live": pipeline.live,
            "pausable": pipeline.pausable,
            "replayable": self._replayable,
            "paused": pipeline.paused,
            "frame": result and result.frame,
            "total": pipeline.total,
            "silence": offered_at and time.monotonic() - offered_at,
            "learn": pipeline.controls.learn,
            "find": pipeline.controls.find,
            "writable": pipeline.may_learn,
            "finished": frames.finished,
        }

    async def _let_demand_lapse(self, _: web.Application) -> AsyncIterator[None]:
        async def lapse() -> None:
            while True:
                await asyncio.sleep(LEASE / 4)
                self._frames.apply_demand()

        lapsing = asyncio.create_task(lapse())
        yield
        lapsing.cancel()

    async def _frame(self, request: web.Request) -> web.Response:
        query = read_query(request, FrameQuery)
        demand = Demand(query.layers, query.keypoints, query.explain)
        if (shown := await self._frames.next_shown(query.after, demand)) is None:
            return web.Response(status=204)
        self._frames.remember(query.page, shown)
        packet = shown.packet(min(query.side, self._frames.pipeline.settings.viewer.max_side))
        return web.Response(body=packet, content_type="application/octet-stream")

    async def _control(self, request: web.Request) -> web.Response:
        command, pipeline = await read_body(request, Command), self._frames.pipeline
        match command.do:
            case "pause" | "step" if not pipeline.pausable:
                raise InputError("Only a file can be paused.")
            case "replay" if not self._replayable:
                raise InputError("Only a file can be replayed.")
            case "replay" | "end" if not self._frames.finished:
                raise InputError("The file has not ended yet.")
            case "replay" | "end" as choice:
                self.choice = choice
            case "step" if pipeline.paused:
                pipeline.hold(1)
            case "pause" | "step":
                await self._frames.pause()
            case "resume":
                self._frames.resume()
            case "find":
                target = command.id and str(command.id)
                await asyncio.to_thread(pipeline.steer, find=target)  # it reads the database
            case _:
                pipeline.steer(learn=command.do == "learn")
        return reply(self.report())


def _is_replayable(source: object) -> bool:
    """Whether the source can be opened again. A pipe gives its frames only once."""
    if not isinstance(source, str | PathLike):
        return False
    return source == DEMO or os.path.isfile(source) or os.path.isdir(source)  # noqa: PTH112, PTH113
