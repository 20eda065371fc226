"""The routes that read the database."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Annotated, Any

from aiohttp import web
from msgspec import Meta, Struct
from msgspec.structs import asdict

from foveate.database import Database
from foveate.nodes.database.errors import Missing
from foveate.nodes.database.location import is_vacant
from foveate.nodes.database.packing import unpack_description
from foveate.nodes.database.records import StoredObject
from foveate.viewer import jobs
from foveate.viewer.database_thread import DatabaseThread
from foveate.viewer.helper import Helper
from foveate.viewer.listing import Category, Order, categories, matching, ordered
from foveate.viewer.replies import read_query, reply

type Card = dict[str, Any]
Limit = Annotated[int, Meta(ge=1, le=10**6)]


class ListQuery(Struct):
    containing: str = ""
    show: Category = "all"
    order: Order = "newest"
    skip: Annotated[int, Meta(ge=0, le=10**9)] = 0
    limit: Limit = 24


class ObjectQuery(Struct):
    key: str


class HistoryQuery(Struct):
    key: str | None = None
    limit: Limit = 100


class DuplicatesQuery(Struct):
    keypoints: bool = False


class LibraryRoutes:
    def __init__(self, thread: DatabaseThread, in_view: Callable[[], set[int]]) -> None:
        self._thread, self._in_view = thread, in_view
        self._helper = Helper()

    def install(self, app: web.Application, root: str) -> None:
        number = "{number:[0-9]{1,18}}"
        routes = {
            "objects": self._objects,
            "object": self._object,
            f"views/{number}.jpg": self._picture,
            f"views/{number}.json": self._mask,
            f"last-seen/{number}.jpg": self._last_seen,
            "history": self._history,
            "duplicates": self._duplicates,
            "refusals": self._refusals,
        }
        app.add_routes(web.get(f"{root}/{path}", handler) for path, handler in routes.items())
        app.on_cleanup.extend([self._helper.close, self._thread.close])

    async def _objects(self, request: web.Request) -> web.Response:
        query, in_view = read_query(request, ListQuery), self._in_view()
        if is_vacant(self._thread.path):  # the run is about to make it
            return reply(
                {"total": 0, "counts": dict.fromkeys(categories([], in_view), 0), "objects": []}
            )

        def page(database: Database) -> dict[str, Any]:
            things = matching(ordered(database.objects(), query.order, in_view), query.containing)
            grouped = categories(things, in_view)
            shown = grouped[query.show]
            return {
                "total": len(shown),
                "counts": {category: len(each) for category, each in grouped.items()},
                "objects": _cards(database, shown[query.skip :][: query.limit], in_view),
            }

        return reply(await self._thread.read(page))

    async def _object(self, request: web.Request) -> web.Response:
        key, in_view = read_query(request, ObjectQuery).key, self._in_view()

        def details(database: Database) -> Card:
            with database.store.snapshot():
                thing = database.get(key)
                last_seen = database.last_seen_picture(thing.id)
                return _cards(database, [thing], in_view)[0] | {
                    "view_ids": database.store.views_of(thing.id),
                    "merged": [{"id": m.id, "name": m.name} for m in database.merges(thing.id)],
                    "size": database.size(thing.id),
                    "pictured": last_seen and last_seen.visit,
                }

        return reply(await self._thread.read(details))

    async def _picture(self, request: web.Request) -> web.Response:
        view_id = int(request.match_info["number"])
        view = await self._thread.read(lambda database: database.store.packed(view_id))
        return web.Response(body=view.jpeg, content_type="image/jpeg")

    async def _mask(self, request: web.Request) -> web.Response:
        view_id = int(request.match_info["number"])

        def mask(database: Database) -> dict[str, Any]:
            view = database.store.packed(view_id)
            outline, keypoints, _ = unpack_description(view.description)
            return {
                "outline": outline.astype(float).round(1).tolist(),
                "keypoints": len(keypoints),
                "taught": bool(view.taught),
            }

        return reply(await self._thread.read(mask))

    async def _last_seen(self, request: web.Request) -> web.Response:
        object_id = int(request.match_info["number"])
        seen = await self._thread.read(lambda database: database.last_seen_picture(object_id))
        if seen is None:
            raise Missing(f"There is no picture of where object {object_id} was last seen.")
        return web.Response(body=seen.jpeg, content_type="image/jpeg")

    async def _history(self, request: web.Request) -> web.Response:
        query = read_query(request, HistoryQuery)
        return reply(
            await self._thread.read(lambda database: database.history(query.key, limit=query.limit))
        )

    async def _duplicates(self, request: web.Request) -> web.Response:
        thread = self._thread
        if read_query(request, DuplicatesQuery).keypoints:
            found = await self._helper.call(jobs.duplicates, thread.path, thread.settings)
        else:
            found = await thread.read(lambda database: database.duplicates(keypoints=False))

        def pairs(database: Database) -> list[dict[str, Any]]:
            return [
                asdict(pair) | {"objects": cards}
                for pair in found
                if len(cards := _cards(database, _present(database, pair.id, pair.into))) == 2
            ]

        return reply(await thread.read(pairs))

    async def _refusals(self, _: web.Request) -> web.Response:
        return reply(await self._thread.read(lambda database: database.refusals()))


def _present(database: Database, *ids: int) -> list[StoredObject]:
    with suppress(Missing):
        return [database.get(object_id) for object_id in ids]
    return []


def _cards(
    database: Database, things: Iterable[StoredObject], in_view: Iterable[int] = ()
) -> list[Card]:
    """What the page shows of each object. One that was just forgotten or merged is left out."""
    aliases, cards = defaultdict(list), []
    for alias, heir in database.store.aliases().items():
        aliases[heir].append(alias)
    for thing in things:
        with suppress(Missing):
            cover = database.store.cover(thing.id)
            extra = {"cover": cover, "aliases": aliases[thing.id], "in_view": thing.id in in_view}
            cards.append(asdict(thing) | extra)
    return cards
