"""Clocks, and a run of the command line watched from outside."""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import cv2
import psutil

from benchmarks.films import frame_count

FOVEATE = [sys.executable, "-m", "foveate"]


@contextmanager
def opencv_threads(count):
    """-1 is every core."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(count)
    try:
        yield
    finally:
        cv2.setNumThreads(before)


def timed(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def best_seconds(function, budget):
    """The quickest of as many calls as fit the budget after a first, which may load things."""
    times = [timed(function)]
    while sum(times[1:]) < budget:
        times.append(timed(function))
    return min(times)


def rate(results):
    """Items a second, from the first one on."""
    times = [time.perf_counter() for _ in results]
    return (len(times) - 1) / (times[-1] - times[0])


@contextmanager
def started(*arguments, one_core=False, env=None, stdout=subprocess.PIPE):
    """The command line's process. If it fails, the error has what it said."""
    pinned = ["taskset", "-c", str(max(os.sched_getaffinity(0)))] if one_core else []
    command = [*pinned, *FOVEATE, *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as said:
        with psutil.Popen(command, stdout=stdout, stderr=said, env=env) as process:
            try:
                yield process
            except BaseException:
                with suppress(psutil.NoSuchProcess):
                    process.terminate()
                raise
        if status := process.wait():
            said.seek(0)
            raise RuntimeError(f"{' '.join(command)} ended with {status}:\n{said.read()}")


def seconds(*arguments):
    start = time.perf_counter()
    with started(*arguments) as process:
        process.stdout.read()
    return time.perf_counter() - start


@dataclass
class Run:
    results: list = field(default_factory=list)
    times: list = field(default_factory=list)  # of each result, from the command's start
    megabytes: float = math.nan  # PSS of all its processes
    cores: float = math.nan  # in use over the second half of the time up to the probe

    @property
    def rate(self):
        return (len(self.times) - 1) / (self.times[-1] - self.times[0])


def run(*arguments, probe_at=None, **how):
    """Run a command that gives results; read its memory and CPU time at frame `probe_at`."""
    outcome, start, halfway = Run(), time.perf_counter(), None
    with started(*arguments, "--jsonl", "-", **how) as process:
        for line in process.stdout:
            outcome.times.append(time.perf_counter() - start)
            outcome.results.append(json.loads(line))
            frame = outcome.results[-1]["frame"]
            if probe_at and frame >= probe_at / 2 and not halfway:
                halfway = outcome.times[-1], _total(process, _cpu_seconds)
            elif probe_at and frame >= probe_at:
                span, probe_at = outcome.times[-1] - halfway[0], None
                outcome.cores = (_total(process, _cpu_seconds) - halfway[1]) / span
                outcome.megabytes = megabytes(process)
    return outcome


def near_end(film):
    """A frame at which the run is still at work."""
    return int(0.8 * frame_count(film))


def megabytes(process):
    """The PSS of a process and all below it."""
    return _total(process, lambda member: member.memory_full_info().pss / 1e6)


def _cpu_seconds(process):
    return sum(process.cpu_times()[:2])


def _total(process, measure):
    total = 0.0
    for member in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += measure(member)
    return total
