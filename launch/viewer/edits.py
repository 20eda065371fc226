"""The routes that change the database. Each is one transaction."""

from typing import Annotated, Any

from aiohttp import web
from aiohttp.typedefs import Handler
from msgspec import Meta, Struct

from foveate.database import Database
from foveate.nodes.database.records import StoredObject, valid_name
from foveate.stream.errors import InputError
from foveate.viewer.database_thread import DatabaseThread, ShownObject
from foveate.viewer.listing import namesake
from foveate.viewer.replies import Namesake, read_body, reply

Ids = Annotated[list[Annotated[int, Meta(ge=1, le=10**18)]], Meta(min_length=1)]
Objects = Annotated[list[ShownObject], Meta(min_length=1)]


class Edit(Struct, forbid_unknown_fields=True):
    def apply(self, database: Database) -> Any:
        raise NotImplementedError


class Rename(Edit):
    object: ShownObject
    name: str | None
    anyway: bool = False  # accept a name that differs from another only in spelling

    def apply(self, database: Database) -> StoredObject:
        # The object may have been merged meanwhile, if the user has seen the name that is replaced.
        self.object.require_name(thing := database.get(self.object.id))
        if self.name is not None:
            name = valid_name(self.name)
            holder = namesake((other for other in database.objects() if other != thing), name)
            if holder and (holder.name == name or not self.anyway):
                raise Namesake(holder)
        return database.rename(thing.id, self.name)


class Merge(Edit):
    objects: Objects
    into: ShownObject

    def apply(self, database: Database) -> StoredObject:
        for seen in *self.objects, self.into:
            seen.require_unchanged(database)
        for seen in self.objects:
            database.merge(seen.id, self.into.id, report=lambda _: None)  # the page has asked
        return database.get(self.into.id)


class Unmerge(Edit):
    ids: Ids

    def apply(self, database: Database) -> dict[str, Any]:
        notes: list[str] = []
        things = [database.unmerge(merged, report=notes.append) for merged in self.ids]
        return {"objects": things, "notes": notes}


class Part(Edit):
    objects: tuple[ShownObject, ShownObject]

    def apply(self, database: Database) -> None:
        database.part(*(seen.require_unchanged(database).id for seen in self.objects))


class Forget(Edit):
    objects: Objects
    never_again: bool = False

    def apply(self, database: Database) -> list[StoredObject]:
        ids = [seen.require_unchanged(database).id for seen in self.objects]
        return database.forget(*ids, never_again=self.never_again)


class _OfViews(Edit):
    id: int  # the object that the page showed them under
    views: Ids

    def require_own(self, database: Database) -> None:
        if strays := set(self.views) - set(database.store.views_of(database.get(self.id).id)):
            raise InputError(
                f"View {min(strays)} is not object {self.id}'s any more, so nothing was changed."
            )


class ForgetViews(_OfViews):
    def apply(self, database: Database) -> list[StoredObject]:
        self.require_own(database)
        return database.forget_views(*self.views)


class Split(_OfViews):
    def apply(self, database: Database) -> StoredObject:
        self.require_own(database)
        return database.split(*self.views)


class ClearRefusals(Edit):
    ids: Ids

    def apply(self, database: Database) -> Any:
        return database.clear_refusals(*self.ids)


class ClearHistory(Edit):
    object: ShownObject

    def apply(self, database: Database) -> None:
        database.clear_history(self.object.require_unchanged(database).id)


_EDITS: dict[str, type[Edit]] = {
    "rename": Rename,
    "merge": Merge,
    "unmerge": Unmerge,
    "part": Part,
    "forget": Forget,
    "forget-views": ForgetViews,
    "split": Split,
    "clear-refusals": ClearRefusals,
    "clear-history": ClearHistory,
}


class EditRoutes:
    def __init__(self, thread: DatabaseThread) -> None:
        self._thread = thread

    def install(self, app: web.Application, root: str) -> None:
        app.add_routes(
            web.post(f"{root}/{path}", self._handler(shape)) for path, shape in _EDITS.items()
        )

    def _handler(self, shape: type[Edit]) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            return reply(await self._thread.edit((await read_body(request, shape)).apply))

        return handle
