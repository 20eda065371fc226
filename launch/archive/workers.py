"""The processes that do a search's tasks on this machine."""

import os
import signal
import threading
import time
from abc import abstractmethod
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor

import loky

from foveate.archive.job import Job
from foveate.pipeline.launcher import ENVIRONMENT
from foveate.stream.closing import Closing

_TRIES = 3  # for each task, as on Dask, since a file may crash its decoder every time
# loky would take a database that is loaded for a leak, and restart the worker.
_ENVIRONMENT = ENVIRONMENT | {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}


class WorkersKilled(Exception):
    """Every worker that was given a task has died of it."""


class Workers(Closing):
    @property
    @abstractmethod
    def count(self) -> int:
        """How many tasks can run at once just now."""

    @abstractmethod
    def submit[Item, Outcome](
        self, task: Callable[[Job, Item], Outcome], item: Item
    ) -> Future[Outcome]: ...

    def result[Outcome](self, future: Future[Outcome]) -> Outcome:
        """Raises what the task raised, or `WorkersKilled`."""
        return future.result()


class LocalWorkers(Workers):
    """Each has a pool to itself, since a pool that loses one process fails all its tasks."""

    def __init__(self, job: Job, count: int | None) -> None:
        self._job, self._count = job, count or int(loky.cpu_count())
        self._threads = ThreadPoolExecutor(self._count, "worker")
        self._pools: dict[int, loky.ProcessPoolExecutor] = {}  # by thread
        self._lock, self._closed = threading.Lock(), False

    @property
    def count(self) -> int:
        return self._count

    def submit[Item, Outcome](
        self, task: Callable[[Job, Item], Outcome], item: Item
    ) -> Future[Outcome]:
        return self._threads.submit(self._run, task, item)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for pool in self._pools.values():
                pool.shutdown(kill_workers=True)
        self._threads.shutdown(cancel_futures=True)

    def _run[Item, Outcome](self, task: Callable[[Job, Item], Outcome], item: Item) -> Outcome:
        thread = threading.get_ident()
        for _ in range(_TRIES):
            try:
                with self._lock:
                    if self._closed:
                        break
                    if thread not in self._pools:
                        self._pools[thread] = loky.ProcessPoolExecutor(
                            1, initializer=_serve, initargs=[os.getpid()], env=_ENVIRONMENT
                        )
                    future: Future[Outcome] = self._pools[thread].submit(task, self._job, item)
                return future.result()
            except BrokenExecutor:
                with self._lock:
                    del self._pools[thread]
        raise WorkersKilled


def _serve(parent: int) -> None:
    """Ctrl-C is for the parent. If that is killed, nobody else would end this process."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
