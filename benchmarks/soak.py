"""A looped live run with faults injected: python benchmarks/soak.py VIDEO --minutes 20

Each node is killed, stopped and slowed in the first part, while one subscriber never reads. The
rest is left in peace, since a restart would hide a leak. The status is 1 if anything was lost.
"""

import argparse
import json
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import zmq

from foveate.nodes.database.store import Store
from foveate.nodes.settings.database import DatabaseSettings
from foveate.stream.envelope import STAGES

FAULTS = [(kind, stage) for stage in STAGES[::-1] for kind in ("kill", "stop", "slow")]
FAULT_INTERVAL = 13.0  # seconds, which keeps within the default budget of restarts
FAULTY_SHARE = 0.5  # of the run, at most


class Arrival(NamedTuple):
    at: float
    frame: int
    dropped: int
    latency_ms: float


class Run:
    def __init__(self, video: str, db: Path, endpoint: str) -> None:
        command = [sys.executable, "-m", "foveate", "run", video, "--db", str(db), "--headless"]
        options = ["--realtime", "--loop", "--jsonl", "-", "--publish", endpoint]
        self.process = psutil.Popen([*command, *options], stdout=subprocess.PIPE)
        self.arrivals: list[Arrival] = []
        self.ids: set[int] = set()
        self.reader = threading.Thread(target=self._read)
        self.reader.start()

    def _read(self) -> None:
        for result in map(json.loads, self.process.stdout):
            figures = result["frame"], result["dropped"], result["latency_ms"]
            self.arrivals.append(Arrival(time.monotonic(), *figures))
            for event in result["events"]:
                if event["type"] == "learned":
                    self.ids.add(event["id"])
                elif event["type"] == "forgotten":
                    self.ids.discard(event["id"])

    def sleep(self, seconds: float) -> None:
        time.sleep(max(0.0, seconds))
        if self.process.poll() is not None:
            sys.exit(f"The run ended by itself, with status {self.process.returncode}.")

    def family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def megabytes(self) -> float:
        return sum(process.memory_full_info().pss for process in self.family()) / 1e6

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self.family())

    def since(self, moment: float) -> list[Arrival]:
        return [arrival for arrival in self.arrivals if arrival.at >= moment]


def inject(run: Run, kind: str, stage: str) -> None:
    start = time.monotonic()
    [node] = [process for process in run.family() if process.name() == f"fov-{stage}"]
    if kind == "slow":
        for _ in range(10):
            node.suspend()
            time.sleep(0.4)
            node.resume()
            time.sleep(0.1)
    else:
        node.send_signal(signal.SIGKILL if kind == "kill" else signal.SIGSTOP)
    run.sleep(start + FAULT_INTERVAL - time.monotonic())
    moments = [start, *(arrival.at for arrival in run.since(start)), time.monotonic()]
    gap = max(later - earlier for earlier, later in pairwise(moments))
    print(f"{kind} {stage}: longest wait for a result {gap:.1f} s", flush=True)


def observe(run: Run, end: float) -> None:
    start, cpu, memory = time.monotonic(), run.cpu_seconds(), [run.megabytes()]
    for step in range(1, 6):
        run.sleep(start + (end - start) * step / 5 - time.monotonic())
        memory.append(run.megabytes())
    arrivals = run.since(start)
    middle, worst = np.percentile([arrival.latency_ms for arrival in arrivals], [50, 99])
    dropped = (arrivals[-1].dropped - arrivals[0].dropped) / (
        arrivals[-1].frame - arrivals[0].frame
    )
    print(f"In the {end - start:.0f} s without faults:")
    print("  memory (PSS), MB:", *(f"{megabytes:.0f}" for megabytes in memory))
    print(f"  latency: median {middle:.1f} ms, 99th percentile {worst:.1f} ms")
    print(f"  dropped: {dropped:.2%}; cores: {(run.cpu_seconds() - cpu) / (end - start):.2f}")


def losses(run: Run, db: Path) -> int:
    uncounted = sum(a.frame != index + a.dropped for index, a in enumerate(run.arrivals))
    missing = set(run.ids)
    with Store(db, DatabaseSettings(), mode="read") as store:
        store.verify()
        missing -= {*store.names(), *store.aliases()}
    print(f"{len(run.arrivals)} results, {uncounted} with a wrong count of drops")
    print(f"{len(run.ids)} ids announced, {len(missing)} missing from the database")
    return uncounted + len(missing)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video")
    parser.add_argument("--minutes", type=float, default=20)
    arguments = parser.parse_args()
    seconds = 60 * arguments.minutes
    with tempfile.TemporaryDirectory() as folder, zmq.Context() as context:
        db, endpoint = Path(folder, "soak.db"), f"ipc://{folder}/results"
        run = Run(arguments.video, db, endpoint)
        try:
            with context.socket(zmq.SUB) as deaf:
                deaf.rcvhwm = 1
                deaf.subscribe(b"")
                deaf.connect(endpoint)
                while not run.arrivals:
                    run.sleep(0.1)
                end = time.monotonic() + seconds
                for fault in FAULTS[: int(FAULTY_SHARE * seconds / FAULT_INTERVAL)]:
                    inject(run, *fault)
                observe(run, end)
        finally:
            with suppress(psutil.NoSuchProcess):
                run.process.terminate()
            run.reader.join()
        status = run.process.wait()
        sys.exit(bool(losses(run, db) or status))


if __name__ == "__main__":
    main()
