"""A process for the page's work on pictures.

The work needs Numba. Importing that in the viewer's own process would hold up the run's results.
"""

import asyncio
import os
import pickle
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import suppress
from typing import cast

from foveate.stream.errors import FoveateError, InputError

IDLE = 120.0  # seconds after which a process that has nothing to do ends
_LENGTH = 8  # bytes that give the length of the answer that follows


class Helper:
    def __init__(self) -> None:
        self._process: Process | None = None
        self._lock = asyncio.Lock()
        self._idle_timer: asyncio.TimerHandle | None = None

    async def call[*Args, Answer](self, job: Callable[[*Args], Answer], *args: *Args) -> Answer:
        async with self._lock:
            if self._idle_timer is not None:
                self._idle_timer.cancel()
            process = self._process = self._process or await _start()
            assert process.stdin
            assert process.stdout
            try:
                process.stdin.write(pickle.dumps((job, args)))
                length = int.from_bytes(await process.stdout.readexactly(_LENGTH))
                answer, refusal = pickle.loads(await process.stdout.readexactly(length))
            except asyncio.IncompleteReadError:
                self._process = None
                status = await process.wait()
                raise FoveateError(f"The work on the picture failed, status {status}.") from None
            self._idle_timer = asyncio.get_running_loop().call_later(IDLE, self._stop)
        if refusal:
            raise InputError(refusal)
        return cast(Answer, answer)

    async def close(self, _: object = None) -> None:
        if process := self._process:
            self._stop()
            await process.wait()

    def _stop(self) -> None:
        if self._process:
            with suppress(ProcessLookupError):
                self._process.kill()
            self._process = None


async def _start() -> Process:
    # In its own session it gets no Ctrl-C. -P keeps the working folder off its import path.
    return await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, stdin=PIPE, stdout=PIPE, start_new_session=True
    )


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing that a library prints is taken for an answer
    with suppress(EOFError, BrokenPipeError):  # the run is gone
        while True:
            job, args = pickle.load(sys.stdin.buffer)
            try:
                answer = pickle.dumps((job(*args), None))
            except FoveateError as error:
                answer = pickle.dumps((None, str(error)))
            answers.write(len(answer).to_bytes(_LENGTH) + answer)
            answers.flush()


if __name__ == "__main__":
    _serve()
