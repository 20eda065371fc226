"""The routes that read and edit the database."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

from aiohttp import web
from msgspec import Meta, Struct
from msgspec.structs import asdict

from foveate.database import Database
from foveate.nodes.database.errors import Missing
from foveate.nodes.database.location import is_vacant
from foveate.nodes.database.records import StoredObject, valid_name
from foveate.pipeline.supervisor import Pipeline
from foveate.stream.errors import InputError
from foveate.viewer.frames import Frames
from foveate.viewer.replies import read_body, read_query, reply
from foveate.viewer.teacher import Lesson, Teacher

Box = tuple[float, float, float, float]

SAME_BOX = 0.6  # shared area over joint area


class PageQuery(Struct):
    containing: str = ""
    skip: Annotated[int, Meta(ge=0, le=10**9)] = 0
    limit: Annotated[int, Meta(ge=1, le=200)] = 24


class ObjectQuery(Struct):
    key: str


class Seen(Struct, forbid_unknown_fields=True):
    """An object as the page showed it when the user acted."""

    name: str | None
    aliases: list[int]


class Edit(Struct, forbid_unknown_fields=True, kw_only=True):
    id: int
    seen: Seen | None = None


class Rename(Edit):
    name: str | None


class Merge(Edit):
    into: int
    into_seen: Seen | None = None


class DraggedBox(Struct, forbid_unknown_fields=True):
    page: str
    serial: int
    name: str
    box: Box


class GalleryRoutes:
    def __init__(self, pipeline: Pipeline, frames: Frames) -> None:
        self._pipeline = pipeline
        self._path = pipeline.db
        self._frames = frames
        self._teacher = Teacher()
        self._database: Database | None = None
        # A wait for the file must not stop the pictures.
        self._worker = ThreadPoolExecutor(1, "gallery")

    def table(self, root: str) -> list[web.RouteDef]:
        return [
            web.get(f"{root}/objects", self._objects),
            web.get(f"{root}/object", self._object),
            web.get(root + "/views/{view:[0-9]{1,18}}.jpg", self._picture),
            web.post(f"{root}/rename", self._rename),
            web.post(f"{root}/merge", self._merge),
            web.post(f"{root}/forget", self._forget),
            web.post(f"{root}/prepare", self._prepare),
            web.post(f"{root}/teach", self._teach),
        ]

    async def close(self) -> None:
        await self._teacher.close()
        self._worker.shutdown(cancel_futures=True)
        if self._database is not None:
            self._database.close()

    async def _objects(self, request: web.Request) -> web.Response:
        query = read_query(request, PageQuery)
        if is_vacant(self._path):  # the run is about to make it
            return reply({"total": 0, "objects": []})

        def page(database: Database) -> dict[str, Any]:
            with database.store.snapshot():
                things = database.store.newest(query.containing, query.skip, query.limit)
                return {
                    "total": database.store.count(query.containing),
                    "objects": [_card(database, thing) for thing in things],
                }

        return reply(await self._use(page))

    async def _object(self, request: web.Request) -> web.Response:
        key = read_query(request, ObjectQuery).key

        def details(database: Database) -> dict[str, Any]:
            with database.store.snapshot():
                thing = database.get(key)
                return _card(database, thing) | {"aliases": database.aliases(thing.id)}

        return reply(await self._use(details))

    async def _picture(self, request: web.Request) -> web.Response:
        view_id = int(request.match_info["view"])
        view = await self._use(lambda database: database.store.packed(view_id))
        return web.Response(body=view.jpeg, content_type="image/jpeg")

    async def _rename(self, request: web.Request) -> web.Response:
        edit = await read_body(request, Rename)

        def rename(database: Database) -> StoredObject:
            # A merge since does no harm here, as long as no unseen name is written over.
            _require_name(database.get(edit.id), edit.id, edit.seen)
            return database.rename(edit.id, edit.name)

        return reply(await self._edit(rename))

    async def _merge(self, request: web.Request) -> web.Response:
        edit = await read_body(request, Merge)

        def merge(database: Database) -> StoredObject:
            _require_as_seen(database, edit.id, edit.seen)
            _require_as_seen(database, edit.into, edit.into_seen)
            return database.merge(edit.id, edit.into, report=lambda _: None)  # the page has asked

        return reply(await self._edit(merge))

    async def _forget(self, request: web.Request) -> web.Response:
        edit = await read_body(request, Edit)

        def forget(database: Database) -> list[StoredObject]:
            _require_as_seen(database, edit.id, edit.seen)
            return database.forget(edit.id)

        (thing,) = await self._edit(forget)
        if (target := self._pipeline.controls.find) and target in (str(thing.id), thing.name):
            self._pipeline.steer(find=None)
        return reply(thing)

    async def _prepare(self, _: web.Request) -> web.Response:
        self._require_writable()
        await self._teacher.prepare()
        return reply({})

    async def _teach(self, request: web.Request) -> web.Response:
        self._require_writable()
        dragged = await read_body(request, DraggedBox)
        shown = self._frames.recall(dragged.page, dragged.serial)
        name = valid_name(dragged.name)
        lesson = Lesson(self._path, self._pipeline.settings, name, shown.picture, dragged.box)
        taught = await self._teacher.teach(lesson)
        # An unnamed object in that very box is the same thing, and would keep the name off it.
        for seen in shown.result.objects:
            if _coincide(seen.box, dragged.box):
                await self._edit(partial(_absorb, object_id=seen.id, taught=taught))
        return reply({"id": taught})

    def _require_writable(self) -> None:
        if not self._pipeline.may_learn:
            raise InputError("This run leaves the database as it is, as it has --no-learn.")

    async def _edit[Answer](self, job: Callable[[Database], Answer]) -> Answer:
        self._require_writable()

        def at_once(database: Database) -> Answer:
            with database.store.transaction():
                return job(database)

        return await self._use(at_once)

    async def _use[Answer](self, job: Callable[[Database], Answer]) -> Answer:
        def work() -> Answer:
            if self._database is None:
                writable = self._pipeline.may_learn
                self._database = Database(self._path, mode="write" if writable else "read")
            return job(self._database)

        return await asyncio.get_running_loop().run_in_executor(self._worker, work)


def _card(database: Database, thing: StoredObject) -> dict[str, Any]:
    store = database.store
    return asdict(thing) | {"cover": store.cover(thing.id), "view_ids": store.views_of(thing.id)}


def _require_name(thing: StoredObject, object_id: int, seen: Seen | None) -> None:
    if seen and thing.name != seen.name:
        now = f'is called "{thing.name}"' if thing.name else "has no name"
        raise InputError(f"Object {object_id} {now} by now, so nothing was changed.")


def _require_as_seen(database: Database, object_id: int, seen: Seen | None) -> None:
    """A run or another user may have changed the object while the page's question was open."""
    thing = database.store.exactly(object_id)
    if seen and (new := sorted(set(database.aliases(object_id)) - set(seen.aliases))):
        raise InputError(
            f"Object {new[0]} has been merged into {thing.title}, so nothing was changed."
        )
    _require_name(thing, object_id, seen)


def _coincide(one: Box, other: Box) -> bool:
    def area(x0: float, y0: float, x1: float, y1: float) -> float:
        return max(x1 - x0, 0) * max(y1 - y0, 0)

    shared = area(
        *map(max, one[:2], other[:2], strict=True), *map(min, one[2:], other[2:], strict=True)
    )
    return shared > SAME_BOX * (area(*one) + area(*other) - shared)


def _absorb(database: Database, object_id: int, taught: int) -> None:
    with suppress(Missing):
        if database.get(object_id).name is None:
            database.merge(object_id, taught)
