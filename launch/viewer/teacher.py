"""Teaching a dragged box in a process of its own.

It needs Numba, whose import would hold up the results that pass through the viewer's process.
The process starts when the drag does, and loads while the user types a name.
"""

import asyncio
import json
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Sequence
from contextlib import suppress
from os import fsdecode, fsencode
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from foveate.database import Database
from foveate.kernels.arrays import Array
from foveate.settings import Settings
from foveate.stream.errors import FoveateError, InputError
lazy from foveate.nodes.photos.teach import warm_up

IDLE = 120.0  # seconds after which a process that was given nothing to teach ends


class Lesson(NamedTuple):
    path: Path
    settings: Settings
    name: str
    picture: Array
    box: Sequence[float]


class Teacher:
    def __init__(self) -> None:
        self._process: Process | None = None
        self._turn = asyncio.Lock()
        self._dismissal: asyncio.TimerHandle | None = None

    async def prepare(self) -> None:
        async with self._turn:
            process = await self._started()
            self._dismissal = asyncio.get_running_loop().call_later(IDLE, _kill, process)

    async def teach(self, lesson: Lesson) -> int:
        """The id of the object that has gained the view."""
        path, settings, name, picture, box = lesson
        order = (fsencode(path), settings, name, picture.tobytes(), picture.shape, box)
        async with self._turn:
            process = await self._started()
            output, _ = await process.communicate(msgspec.msgpack.encode(order))
        if process.returncode:
            raise FoveateError(f"Teaching failed with status {process.returncode}.")
        answer = json.loads(output)
        if "error" in answer:
            raise InputError(answer["error"])
        return int(answer["id"])

    async def close(self) -> None:
        if self._process is not None:
            _kill(self._process)
            await self._process.wait()

    async def _started(self) -> Process:
        if self._dismissal is not None:
            self._dismissal.cancel()
        if self._process is None or self._process.returncode is not None:
            # Its own session keeps Ctrl-C from it; -P keeps the working folder off its path.
            self._process = await asyncio.create_subprocess_exec(
                sys.executable,
                "-P",
                "-m",
                __name__,
                stdin=PIPE,
                stdout=PIPE,
                start_new_session=True,
            )
        return self._process


def _kill(process: Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()


def _serve() -> None:

    warm_up()
    order = sys.stdin.buffer.read()
    if not order:  # the run is gone
        return
    path, settings, name, pixels, shape, box = msgspec.msgpack.decode(order)
    picture = np.frombuffer(pixels, np.uint8).reshape(shape).copy()
    try:
        with Database(fsdecode(path), mode="write", settings=settings) as database:
            print(json.dumps({"id": database.teach(name, picture, box)}))
    except FoveateError as error:
        print(json.dumps({"error": str(error)}))


if __name__ == "__main__":
    _serve()
