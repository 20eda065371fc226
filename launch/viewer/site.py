"""The page's web server, on a thread of its own."""

import asyncio
import logging
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from aiohttp import web
from aiohttp.http import HttpProcessingError

from foveate.stream.errors import InputError
from foveate.viewer.guard import Guard
from foveate.viewer.replies import Routes, explain_errors, sentence
from foveate.viewer.settings import USUAL_PORT, ViewerSettings
from foveate.viewer.status import Ending, StatusRoutes

STATIC = Path(__file__).with_name("static")
CLOSING_DELAY = 0.2  # seconds for an open page to fetch the last frame, and how the run ended


class Site:
    """Serves the page at `address` between entering and leaving. The guard covers every route."""

    address: str

    def __init__(
        self, settings: ViewerSettings, status: StatusRoutes, parts: Sequence[Routes]
    ) -> None:
        self.status = status
        self._settings = settings
        self._parts = [status, *parts]
        self._guard = Guard()

    def __enter__(self) -> Self:
        listener = _listen(self._settings.port)
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.address = f"{origin}/{self._guard.token}/"
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="viewer", daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(listener), self._loop).result()
        if self._settings.open_browser and _has_desktop():
            _open_browser(f"{origin}/{self._guard.issue_ticket()}")
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if self._loop.is_closed():
            return
        failed = isinstance(error, Exception)
        ending = Ending(failed, sentence(error) if error and failed else "")
        asyncio.run_coroutine_threadsafe(self._stop(ending), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self, listener: socket.socket) -> None:
        app = web.Application(client_max_size=2**24)  # room to name every object in one edit
        self._guard.install(app)
        app.middlewares.append(explain_errors)
        root = f"/{self._guard.token}"
        for part in self._parts:
            part.install(app, root)
        app.add_routes([web.get(f"{root}/", _page), web.static(f"{root}/static", STATIC)])
        logger = logging.getLogger(__name__)
        logger.addFilter(_is_our_fault)
        self._runner = web.AppRunner(app, access_log=None, logger=logger, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.SockSite(self._runner, listener).start()

    async def _stop(self, ending: Ending) -> None:
        self.status.end(ending)
        if self.status.watched:
            await asyncio.sleep(CLOSING_DELAY)
        await self._runner.cleanup()


async def _page(_: web.Request) -> web.FileResponse:
    return web.FileResponse(STATIC / "index.html")


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A client that speaks no HTTP, or hangs up, is no reason for a traceback."""
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, HttpProcessingError | ConnectionError)


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server(("127.0.0.1", USUAL_PORT))
    try:
        return socket.create_server(("127.0.0.1", port or 0))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InputError(f"The viewer cannot listen on port {port}: {cause}.") from error


def _has_desktop() -> bool:
    if sys.platform in ("darwin", "win32"):
        return "SSH_CONNECTION" not in os.environ
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def _open_browser(address: str) -> None:
    """Open it from another process, as a browser may block, or print among the results."""
    nowhere = subprocess.DEVNULL
    opener = subprocess.Popen(
        [sys.executable, "-P", "-m", "webbrowser", "-t", address],
        stdin=nowhere,
        stdout=nowhere,
        stderr=nowhere,
        start_new_session=True,
    )
    threading.Thread(target=opener.wait, daemon=True).start()
