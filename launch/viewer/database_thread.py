"""The page's access to the database, and the check that an edit meets what the user saw."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec import Struct

from foveate.database import Database
from foveate.nodes.database.records import StoredObject
from foveate.settings import Settings
from foveate.stream.errors import InputError


class DatabaseThread:
    """Runs jobs one at a time on its own thread, so that a locked file holds up no frame."""

    def __init__(self, path: Path, settings: Settings, *, writable: bool) -> None:
        self.path, self.settings = path, settings
        self._writable = writable
        self._database: Database | None = None
        self._worker = ThreadPoolExecutor(1, "library")

    async def close(self, _: object = None) -> None:
        self._worker.shutdown(cancel_futures=True)
        if self._database is not None:
            self._database.close()

    def require_writable(self) -> None:
        if not self._writable:
            raise InputError("The database is open for reading only, so nothing was changed.")

    async def read[Answer](self, job: Callable[[Database], Answer]) -> Answer:
        return await asyncio.get_running_loop().run_in_executor(
            self._worker, lambda: job(self._opened())
        )

    async def edit[Answer](self, job: Callable[[Database], Answer]) -> Answer:
        """Run a job in one transaction."""
        self.require_writable()

        def at_once(database: Database) -> Answer:
            with database.store.transaction():
                return job(database)

        return await self.read(at_once)

    def _opened(self) -> Database:
        if self._database is None:
            self._database = Database(
                self.path, mode="write" if self._writable else "read", settings=self.settings
            )
        return self._database


class ShownObject(Struct, forbid_unknown_fields=True):
    """An object as the page showed it when the user acted."""

    id: int
    name: str | None
    aliases: list[int] = []

    def require_name(self, thing: StoredObject) -> None:
        if thing.name != self.name:
            now = f'is called "{thing.name}"' if thing.name else "has no name"
            raise InputError(f"Object {self.id} {now} by now, so nothing was changed.")

    def require_unchanged(self, database: Database) -> StoredObject:
        """A run or another user may have changed the object while the page's question was open."""
        thing = database.get(self.id)
        new = sorted(set(database.aliases(thing.id)) - set(self.aliases))
        if new:  # if the object was merged away, its own id is among these
            merged = self.id if self.id in new else new[0]
            raise InputError(
                f"Object {merged} has been merged into {thing.title}, so nothing was changed."
            )
        self.require_name(thing)
        return thing
