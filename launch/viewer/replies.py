"""Reading requests and writing replies."""

from typing import Protocol

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from foveate.nodes.database.errors import Missing
from foveate.nodes.database.records import StoredObject
from foveate.stream.errors import FoveateError, InputError


class Routes(Protocol):
    def install(self, app: web.Application, root: str) -> None: ...


class Namesake(InputError):
    """Another object has this name, or nearly. The page asks whether the two are one thing."""

    def __init__(self, holder: StoredObject) -> None:
        super().__init__(f'Object {holder.id} is already called "{holder.name}".')
        self.holder = holder.id


async def read_body[Shape](request: web.Request, shape: type[Shape]) -> Shape:
    return msgspec.json.decode(await request.read(), type=shape)


def read_query[Shape](request: web.Request, shape: type[Shape]) -> Shape:
    return msgspec.convert(dict(request.query), shape, strict=False)


def reply(value: object, status: int = 200) -> web.Response:
    body = msgspec.json.encode(value)
    return web.Response(body=body, status=status, content_type="application/json")


def sentence(error: BaseException | str) -> str:
    """An error's text as valid Unicode, for JSON. A path in it may have undecodable bytes."""
    return str(error).encode(errors="replace").decode()


@web.middleware
async def explain_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Namesake as error:
        return reply({"error": sentence(error), "holder": error.holder}, 409)
    except Missing as error:
        return reply({"error": sentence(error), "missing": True}, 400)
    except (InputError, msgspec.DecodeError, UnicodeDecodeError) as error:
        return reply({"error": sentence(error)}, 400)
    except FoveateError as error:
        return reply({"error": sentence(error)}, 503)
