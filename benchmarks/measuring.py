"""Clocks, and a run of the command line watched from outside."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

FOVEATE = [sys.executable, "-m", "foveate"]


def best_seconds(function, budget=1.0):
    """The quickest of as many calls as fit the budget, and at least two."""
    times, end = [], time.perf_counter() + budget
    while len(times) < 2 or time.perf_counter() < end:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def rate(results):
    """Items a second, from the first one on."""
    times = [time.perf_counter() for _ in results]
    return (len(times) - 1) / (times[-1] - times[0])


def seconds(*arguments):
    start = time.perf_counter()
    subprocess.run([*FOVEATE, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - start


@dataclass
class Run:
    results: list = field(default_factory=list)
    times: list = field(default_factory=list)  # of each result, from the command's start
    megabytes: float = 0.0  # PSS of all its processes
    cores: float = 0.0  # in use over the second half of the time up to the probe

    @property
    def rate(self):
        return (len(self.times) - 1) / (self.times[-1] - self.times[0])


def run(*arguments, probe_at=None, env=None):
    """Run a command that gives results; read its memory and CPU time at frame `probe_at`."""
    command = [*FOVEATE, *map(str, arguments), "--jsonl", "-"]
    outcome, start, halfway = Run(), time.perf_counter(), None
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=env) as process:
        for line in process.stdout:
            outcome.times.append(time.perf_counter() - start)
            outcome.results.append(json.loads(line))
            frame = outcome.results[-1]["frame"]
            if probe_at and frame >= probe_at / 2 and not halfway:
                halfway = outcome.times[-1], _total(process, _cpu_seconds)
            elif probe_at and frame >= probe_at:
                span, probe_at = outcome.times[-1] - halfway[0], None
                outcome.cores = (_total(process, _cpu_seconds) - halfway[1]) / span
                outcome.megabytes = _total(process, lambda p: p.memory_full_info().pss / 1e6)
        if process.wait():
            sys.exit(process.stderr.read().decode())
    return outcome


def _cpu_seconds(process):
    return sum(process.cpu_times()[:2])


def _total(process, measure):
    total = 0.0
    for member in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += measure(member)
    return total
