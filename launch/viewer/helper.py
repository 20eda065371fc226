"""A process for the page's work on pictures.

That needs Numba, whose import would hold up the results that pass through the viewer's process.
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
_LENGTH = 8  # bytes before each answer


class Helper:
    def __init__(self) -> None:
        self._process: Process | None = None
        self._turn = asyncio.Lock()
        self._dismissal: asyncio.TimerHandle | None = None

    async def call[*Args, Answer](self, job: Callable[[*Args], Answer], *args: *Args) -> Answer:
        async with self._turn:
            if self._dismissal is not None:
                self._dismissal.cancel()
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
            self._dismissal = asyncio.get_running_loop().call_later(IDLE, self._dismiss)
        if refusal:
            raise InputError(refusal)
        return cast(Answer, answer)

    async def close(self, _: object = None) -> None:
        if process := self._process:
            self._dismiss()
            await process.wait()

    def _dismiss(self) -> None:
        if self._process:
            with suppress(ProcessLookupError):
                self._process.kill()
            self._process = None


async def _start() -> Process:
    # Its own session keeps Ctrl-C from it; -P keeps the working folder off its path.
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
