"""Who may see the page. It shows a camera, so every request must pass all of these checks."""

import re
import secrets

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

# Any port, as an SSH tunnel may forward another. Any other host name could be DNS rebinding.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self) -> None:
        # In the path rather than a cookie, which every other port of the host would be sent.
        self.token = secrets.token_urlsafe(16)
        self._ticket: str | None = None

    def issue_ticket(self) -> str:
        """A token that works once, for the browser's command line, which other users can list."""
        self._ticket = secrets.token_urlsafe(16)
        return self._ticket

    def install(self, app: web.Application) -> None:
        app.middlewares.append(self._middleware())
        app.on_response_prepare.append(_add_headers)

    def _middleware(self) -> Middleware:
        @web.middleware
        async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
            host = request.headers.get("Host", "")
            if not _LOOPBACK.fullmatch(host):
                raise web.HTTPForbidden(text="The viewer answers to 127.0.0.1 and localhost only.")
            if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
                raise web.HTTPForbidden(text="The viewer answers its own page only.")
            given, slash, _ = request.path[1:].partition("/")
            if _same(given, self._ticket):
                self._ticket = None
                raise web.HTTPFound(f"/{self.token}/")
            if not _same(given, self.token):
                raise web.HTTPForbidden(text="Open the whole address that this run printed.")
            if not slash:
                raise web.HTTPFound(f"/{self.token}/")
            return await handler(request)

        return admit


def _same(given: str, secret: str | None) -> bool:
    return secret is not None and given.isascii() and secrets.compare_digest(given, secret)


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
