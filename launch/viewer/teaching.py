"""The routes that learn from a frame: teaching a dragged box, and "this is not X".

A box is cut out first, and stored only once the page has shown the cut-out.
"""

import secrets
from dataclasses import dataclass

import numpy as np
from aiohttp import web
from msgspec import Struct

from foveate.database import Database
from foveate.nodes.database.records import StoredObject, valid_name
from foveate.nodes.database.view import View
from foveate.stream.errors import InputError
from foveate.viewer import jobs
from foveate.viewer.database_thread import DatabaseThread, ShownObject
from foveate.viewer.frames import PAGES, Frames
from foveate.viewer.helper import Helper
from foveate.viewer.listing import namesake
from foveate.viewer.replies import Namesake, read_body, reply


class OnFrame(Struct, forbid_unknown_fields=True):
    page: str
    serial: int


class DraggedBox(OnFrame):
    box: jobs.Box


class Mistake(OnFrame):
    track: int
    id: int  # the object that the track was wrongly taken for


class OfLesson(Struct, forbid_unknown_fields=True):
    lesson: str


class Naming(OfLesson):
    name: str
    same: list[ShownObject] = []  # the objects that the user says are this very thing
    anyway: bool = False  # accept a name that differs from another only in spelling


@dataclass(slots=True)
class Lesson:
    """A cut-out and, once it is stored, what is needed to take that back."""

    view: View
    taught: ShownObject | None = None
    before: StoredObject | None = None  # the object that gained the view, if it is not new
    added: tuple[int, ...] = ()
    merged: tuple[int, ...] = ()

    def store(self, database: Database, naming: Naming) -> StoredObject:
        name = valid_name(naming.name)
        same = [seen.require_unchanged(database) for seen in naming.same]
        is_new = all(thing.name != name for thing in same)
        holder = is_new and namesake((t for t in database.objects() if t not in same), name)
        if holder and holder.name == name and not same:
            same = [holder]  # it gains a view; only a merge needs the user's consent
        elif holder and (holder.name == name or not naming.anyway):
            raise Namesake(holder)
        heir = min(same, key=lambda thing: (thing.name != name, not thing.name), default=None)
        self.before, self.merged = heir, tuple({t.id for t in same if t != heir})
        if heir:
            for merged in self.merged:
                database.merge(merged, heir.id, report=lambda _: None)  # the page has asked
            database.rename(heir.id, name)
        known = set(database.store.views_of(heir.id) if heir else ())
        thing = database.get(database.store.add_named(name, self.view))
        self.added = tuple(set(database.store.views_of(thing.id)) - known)
        self.taught = ShownObject(thing.id, thing.name, database.aliases(thing.id))
        return thing

    def take_back(self, database: Database) -> None:
        if self.taught is None:
            return
        thing = self.taught.require_unchanged(database)
        if self.before is None:
            database.forget(thing.id)
        else:
            if self.added:
                database.forget_views(*self.added)
            database.rename(thing.id, self.before.name)
            for merged in self.merged:
                database.unmerge(merged)
        self.taught = None


class TeachingRoutes:
    def __init__(self, thread: DatabaseThread, frames: Frames) -> None:
        self._thread, self._frames = thread, frames
        self._helper = Helper()
        self._lessons: dict[str, Lesson] = {}

    def install(self, app: web.Application, root: str) -> None:
        routes = {
            "prepare": self._prepare,
            "cut": self._cut,
            "teach": self._teach,
            "unteach": self._unteach,
            "reject": self._reject,
        }
        app.add_routes(web.post(f"{root}/{path}", handler) for path, handler in routes.items())
        app.on_cleanup.append(self._helper.close)

    async def _prepare(self, _: web.Request) -> web.Response:
        """Start the helper process while the user is still dragging the box."""
        self._thread.require_writable()
        await self._helper.call(jobs.warm_up)
        return reply({})

    async def _cut(self, request: web.Request) -> web.Response:
        self._thread.require_writable()
        dragged = await read_body(request, DraggedBox)
        picture = self._frames.recall(dragged.page, dragged.serial).picture
        cut = await self._helper.call(jobs.cut_out, picture, dragged.box, self._thread.settings)
        self._lessons[key := secrets.token_hex(8)] = Lesson(cut.view)
        if len(self._lessons) > PAGES:
            del self._lessons[next(iter(self._lessons))]
        return reply({"lesson": key, "outline": cut.outline.tolist()})

    async def _teach(self, request: web.Request) -> web.Response:
        naming = await read_body(request, Naming)
        lesson = self._lesson(naming)
        return reply(await self._thread.edit(lambda database: lesson.store(database, naming)))

    async def _unteach(self, request: web.Request) -> web.Response:
        lesson = self._lesson(await read_body(request, OfLesson))
        await self._thread.edit(lesson.take_back)
        return reply({})

    async def _reject(self, request: web.Request) -> web.Response:
        thread = self._thread
        thread.require_writable()
        mistake = await read_body(request, Mistake)
        shown = self._frames.recall(mistake.page, mistake.serial)
        outlines = [seen.outline for seen in shown.result.objects if seen.track == mistake.track]
        if not outlines:
            raise InputError("That outline is not in this frame.")
        place = shown.picture, np.array(outlines[0], np.float32)
        refusal = await self._helper.call(
            jobs.reject, thread.path, thread.settings, mistake.id, *place
        )
        return reply({"refusal": refusal})

    def _lesson(self, asked: OfLesson) -> Lesson:
        if asked.lesson not in self._lessons:
            raise InputError("That cut-out is gone; drag the box again.")
        return self._lessons[asked.lesson]
