"""The library alone, with no camera or video."""

import threading

from foveate.database import Database
from foveate.nodes.database.location import File, path_or_default
from foveate.settings import SettingsLike, load_settings
from foveate.stream.closing import Closing
from foveate.stream.errors import InputError
from foveate.viewer.database_thread import DatabaseThread
from foveate.viewer.edits import EditRoutes
from foveate.viewer.library import LibraryRoutes
from foveate.viewer.site import Site
from foveate.viewer.status import StatusRoutes


def browse(db: File | None = None, *, settings: SettingsLike = None) -> Library:
    """Serve a database's library page in the background, until the result is closed.

    An export, or a file that cannot be written, can be looked at but not changed.
    """
    loaded, path = load_settings(settings), path_or_default(db).absolute()
    try:
        Database(path, mode="write", settings=loaded).close()
        writable = True
    except InputError:
        Database(path, mode="read", settings=loaded).close()
        writable = False
    thread = DatabaseThread(path, loaded, writable=writable)
    status = StatusRoutes(lambda: {"writable": writable})
    return Library(Site(loaded.viewer, status, [LibraryRoutes(thread, set), EditRoutes(thread)]))


class Library(Closing):
    """A library page that is being served at `address`."""

    def __init__(self, site: Site) -> None:
        self._site = site.__enter__()
        self._closed = threading.Event()
        self.address = site.address

    def wait(self) -> None:
        """Block until Ctrl-C, or until another thread closes this."""
        self._closed.wait()

    def close(self) -> None:
        self._site.__exit__(None, None, None)
        self._closed.set()
