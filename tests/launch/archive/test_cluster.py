"""A real scheduler and two worker processes, on loopback."""

import os
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import foveate

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path, journals):
    """Its workers have the compiled kernels, but no weights, and may not fetch any."""
    shutil.copytree(journals.parent, tmp_path / "bare" / "foveate", symlinks=True)
    (tmp_path / "bare" / "foveate" / "weights").unlink(missing_ok=True)
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        memory_limit=0,
        local_directory=str(tmp_path / "workers"),
        env={"XDG_CACHE_HOME": str(tmp_path / "bare"), "HF_HUB_OFFLINE": "1"},
    ) as cluster:
        yield cluster


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def test_a_cluster_gives_the_same_answers_though_a_worker_is_killed(
    archive, answers, cluster, tmp_path
):
    def busy():
        return [
            worker.address
            for worker in list(cluster.scheduler.workers.values())
            if worker.executing
        ]

    def copies():
        return list(tmp_path.glob("workers/**/objects.db"))

    with distributed.Client(cluster, set_as_default=False) as client, ThreadPoolExecutor() as pool:
        pids, done = client.run(os.getpid), []
        found = foveate.search(
            archive.film,
            archive.db,
            cluster=cluster.scheduler_address,
            progress=lambda seconds, _: done.append(seconds),
        )
        assert len(copies()) == 2
        assert len(list(tmp_path.glob("workers/**/*.safetensors"))) == 2
        visits = pool.submit(list, found)
        victim = wait_for(lambda: done and busy())[0]
        os.kill(pids[victim], signal.SIGKILL)
        assert visits.result() == answers
        assert not found.failures
        assert victim not in cluster.scheduler.workers
        assert not [name for name in cluster.scheduler.worker_plugins if "foveate" in name]
        assert len(copies()) <= 1  # the killed worker's, until Dask clears its folder

        # A client that vanishes leaves no database behind either.
        with distributed.Client(cluster, set_as_default=False) as other:
            abandoned = foveate.search(archive.film, archive.db, cluster=other)
            assert len(copies()) > 1
        wait_for(lambda: len(copies()) <= 1)
        with pytest.raises(foveate.FoveateError, match="scheduler has gone"):
            list(abandoned)


def test_an_empty_address_starts_no_cluster(archive):
    with pytest.raises(foveate.InputError, match="address is empty"):
        foveate.search(archive.film, archive.db, cluster="")
