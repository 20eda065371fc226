"""Working through a list on every core, in order."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from foveate.stream.errors import InputError

MAX_THREADS = 4  # more would only wait for Python's lock, each holding a decoded photo
AHEAD = 3  # items begun for each thread, so that a slow one leaves no core idle


def in_order[Item, Outcome](
    work: Callable[[Item], Outcome], items: Iterable[Item]
) -> Generator[Outcome | InputError]:
    """What `work` makes of each item, or why it refused that item. Items are taken as needed."""
    threads = min(os.cpu_count() or 1, MAX_THREADS)
    pool = ThreadPoolExecutor(threads)
    begun: deque[Future[Outcome]] = deque()
    try:
        for item in items:
            begun.append(pool.submit(work, item))
            while begun and (len(begun) > AHEAD * threads or begun[0].done()):
                yield _outcome(begun.popleft())
        while begun:
            yield _outcome(begun.popleft())
    finally:
        pool.shutdown(cancel_futures=True)


def _outcome[Outcome](future: Future[Outcome]) -> Outcome | InputError:
    try:
        return future.result()
    except InputError as error:
        return error
