"""A search's tasks on Dask's `distributed`, which schedules them, and repeats those it loses."""

import shutil
import tempfile
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, SchedulerPlugin, WorkerPlugin, get_worker
from msgspec.structs import replace

from foveate.archive.job import Job, release
from foveate.archive.workers import Workers, WorkersKilled
from foveate.nodes.database.location import replacing
from foveate.nodes.features.weights import FILE_NAME, SHA256, weights_file
from foveate.stream.errors import FoveateError, InputError, Report

_PATIENCE = 10  # seconds for the scheduler to answer


class ClusterWorkers(Workers):
    def __init__(self, job: Job, cluster: str | Client, report: Report) -> None:
        self._name = f"foveate-{uuid.uuid4().hex}"
        with ExitStack() as stack:
            if isinstance(cluster, str):
                cluster = _connect(cluster)
                stack.callback(cluster.close)
            self._client = cluster
            stack.callback(self._withdraw)
            try:
                cluster.register_plugin(_Janitor(self._name, cluster.id), name=self._name)
                cluster.register_plugin(_Supplies(job), name=self._name)
            except Exception as error:
                raise FoveateError(
                    f"The cluster cannot take the search ({error}). Its scheduler and its workers "
                    "need this version of foveate."
                ) from error
            self._executor = cluster.get_executor(pure=False)
            stack.callback(self._executor.shutdown, wait=False)
            self._count = sum(cluster.nthreads().values())
            if not self._count:
                report("The cluster has no workers yet. Waiting for one.")
            self._stack = stack.pop_all()

    @property
    def count(self) -> int:
        with suppress(Exception):  # waiting for a result will tell if the scheduler has gone
            self._count = sum(self._client.nthreads().values())
        return max(self._count, 1)

    def submit[Item, Outcome](
        self, task: Callable[[Job, Item], Outcome], item: Item
    ) -> Future[Outcome]:
        if self._client.status != "running":
            raise _lost()
        future: Future[Outcome] = self._executor.submit(_run, self._name, task, item)
        return future

    def result[Outcome](self, future: Future[Outcome]) -> Outcome:
        try:
            return future.result()
        except KilledWorker:
            raise WorkersKilled from None
        except CancelledError:
            raise _lost() from None

    def close(self) -> None:
        with suppress(Exception):  # the scheduler may have gone
            self._stack.close()

    def _withdraw(self) -> None:
        if self._client.status == "running":
            for unregister in "unregister_scheduler_plugin", "unregister_worker_plugin":
                with suppress(Exception):  # it may never have been registered
                    getattr(self._client, unregister)(self._name)


def _connect(address: str) -> Client:
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("The cluster's address is empty.")
    try:
        return Client(address, timeout=_PATIENCE, set_as_default=False)
    except OSError as error:
        raise InputError(f"No Dask scheduler answers at {address}.") from error
    except (ValueError, TypeError, RuntimeError) as error:  # a bad address, or TLS without keys
        raise InputError(f"Cannot connect to {address}: {str(error).rstrip('.')}.") from None


def _lost() -> FoveateError:
    return FoveateError("The cluster's scheduler has gone. The same search will resume from here.")


def _run[Item, Outcome](name: str, task: Callable[[Job, Item], Outcome], item: Item) -> Outcome:
    return task(get_worker().plugins[name].job, item)


class _Supplies(WorkerPlugin):  # type: ignore[misc]
    """The database and the weights. The scheduler hands them to each worker once, as it joins."""

    def __init__(self, job: Job) -> None:
        weights = weights_file(job.settings.weights)
        self.job, self._database = job, Path(job.db).read_bytes()
        self._weights = weights.read_bytes() if weights else b""

    def setup(self, worker: Any) -> None:
        self._folder = tempfile.mkdtemp(prefix="foveate-", dir=worker.local_directory)
        database = Path(self._folder, "objects.db")
        database.write_bytes(self._database)
        # One place for all searches, because a process keeps each network that it has loaded.
        folder = Path(worker.local_directory, f"foveate-{SHA256[:12]}")
        if self._weights and not (folder / FILE_NAME).exists():
            folder.mkdir(exist_ok=True)
            with replacing(folder / FILE_NAME) as draft:
                draft.write_bytes(self._weights)
        weights = replace(self.job.settings.weights, folder=str(folder))
        settings = replace(self.job.settings, weights=weights)
        self.job = replace(self.job, settings=settings, db=str(database))
        self._database = self._weights = b""

    def teardown(self, worker: Any) -> None:
        release(self.job)
        shutil.rmtree(self._folder, ignore_errors=True)


class _Janitor(SchedulerPlugin):  # type: ignore[misc]
    """Takes the database off the cluster if the client is killed."""

    def __init__(self, name: str, client: str) -> None:
        self._name, self._client = name, client

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            scheduler.remove_plugin(self._name)
            scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self._name)
