"""Reading requests and writing replies."""

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from foveate.nodes.database.errors import NameTaken
from foveate.stream.errors import FoveateError, InputError


async def read_body[Shape](request: web.Request, shape: type[Shape]) -> Shape:
    return msgspec.json.decode(await request.read(), type=shape)


def read_query[Shape](request: web.Request, shape: type[Shape]) -> Shape:
    return msgspec.convert(dict(request.query), shape, strict=False)


def reply(value: object, status: int = 200) -> web.Response:
    body = msgspec.json.encode(value)
    return web.Response(body=body, status=status, content_type="application/json")


def sentence(error: BaseException) -> str:
    """An error as JSON can carry it: a path in it may not be valid text."""
    return str(error).encode(errors="replace").decode()


@web.middleware
async def explain_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except NameTaken as error:
        return reply({"error": sentence(error), "holder": error.holder}, 409)
    except (InputError, msgspec.DecodeError, UnicodeDecodeError) as error:
        return reply({"error": sentence(error)}, 400)
    except FoveateError as error:
        return reply({"error": sentence(error)}, 503)
