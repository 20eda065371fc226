"""The viewer's web server, on a thread of the supervising process."""

import asyncio
import logging
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from aiohttp import web
from aiohttp.http import HttpProcessingError

from foveate.pipeline.supervisor import Pipeline
from foveate.stream.errors import InputError
from foveate.stream.messages import Recognized
from foveate.viewer.frames import LEASE, Frames
from foveate.viewer.gallery import GalleryRoutes
from foveate.viewer.guard import Guard
from foveate.viewer.live import Ending, LiveRoutes
from foveate.viewer.replies import explain_errors, sentence
from foveate.viewer.settings import USUAL_PORT

STATIC = Path(__file__).with_name("static")
FAREWELL = 0.2  # seconds that an open page gets to fetch the last frame and the ending
FLAT_OUT_RATE = 5.0  # pictures a second of a replay that needs every core, the browser's included
BROWSER_START = 15.0  # seconds


class Viewer:
    """Serves the page at `address` between entering and leaving.

    `paced` says that the caller holds a replay to the speed of a camera.
    """

    address: str

    def __init__(self, pipeline: Pipeline, *, paced: bool = False) -> None:
        self._settings = settings = pipeline.settings.viewer
        self._guard = Guard()
        self._loop = asyncio.new_event_loop()
        flat_out = not (pipeline.live or paced)
        rate = min(settings.max_rate, FLAT_OUT_RATE) if flat_out else settings.max_rate
        self._frames = Frames(pipeline, self._loop, rate)
        self._live = LiveRoutes(pipeline, self._frames)
        self._gallery = GalleryRoutes(pipeline, self._frames)
        self._expected_until = 0.0
        self._thread = threading.Thread(target=self._loop.run_forever, name="viewer", daemon=True)

    def __enter__(self) -> Self:
        try:
            listener = _listen(self._settings.port)
        except InputError:
            self._loop.close()
            raise
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.address = f"{origin}/{self._guard.token}/"
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(listener), self._loop).result()
        if self._settings.open_browser and _has_desktop():
            _open_browser(f"{origin}/{self._guard.issue_ticket()}")
            self._expected_until = time.monotonic() + BROWSER_START
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        failed = isinstance(error, Exception)
        ending = Ending(failed, sentence(error) if error and failed else "")
        asyncio.run_coroutine_threadsafe(self._stop(ending), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def show(self, recognized: Recognized) -> None:
        """Make this the newest frame. Never waits."""
        self._frames.offer(recognized)

    def finish(self) -> None:
        """Tell pages that no more frames will come, and that the gallery still works."""
        self._live.finished = True

    @property
    def watched(self) -> bool:
        """Whether a page is open, or the browser that was started may yet come."""
        polled_at = self._live.polled_at
        return time.monotonic() < (polled_at + LEASE if polled_at else self._expected_until)

    async def _start(self, listener: socket.socket) -> None:
        app = web.Application()
        self._guard.install(app)
        app.middlewares.append(explain_errors)
        root = f"/{self._guard.token}"
        app.add_routes([*self._live.table(root), *self._gallery.table(root)])
        app.add_routes([web.get(f"{root}/", _page), web.static(f"{root}/static", STATIC)])
        logger = logging.getLogger(__name__)
        logger.addFilter(_is_our_fault)
        self._runner = web.AppRunner(app, access_log=None, logger=logger, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.SockSite(self._runner, listener).start()
        self._lapsing = asyncio.create_task(self._let_demand_lapse())

    async def _let_demand_lapse(self) -> None:
        while True:
            await asyncio.sleep(LEASE / 4)
            self._frames.apply_demand()

    async def _stop(self, ending: Ending) -> None:
        self._lapsing.cancel()
        self._live.end(ending)
        if self.watched:
            await asyncio.sleep(FAREWELL)
        await self._runner.cleanup()
        await self._gallery.close()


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
    """From another process: a browser may block, and writes to the results' standard output."""
    nowhere = subprocess.DEVNULL
    opener = subprocess.Popen(
        [sys.executable, "-P", "-m", "webbrowser", "-t", address],
        stdin=nowhere,
        stdout=nowhere,
        stderr=nowhere,
        start_new_session=True,
    )
    threading.Thread(target=opener.wait, daemon=True).start()
