"""What a long history costs: a question's time, and a replay's.

python -m benchmarks.history VIDEO
"""

import argparse
import os
import random
import resource
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import foveate
from benchmarks.measuring import FOVEATE
from foveate.nodes.database.history import Entry
from foveate.nodes.database.visits import Visit

ROUNDS = 3


def fill(path, count):
    """Names every object, and spreads visits over them, ten cameras and the last 80 days."""
    rng, now = random.Random(0), time.time()
    with foveate.Database(path) as db, db.store.transaction():
        ids = [db.rename(thing.id, f"thing {thing.id}").id for thing in db.objects()]
        for n in range(count):
            at, camera = now - (1 - n / count) * 80 * 86_400, f"camera {rng.randrange(10)}"
            place = (10.5, 20.5, 200.5, 300.5), 0.9, (0.1, 0.2, 1.5)
            visit = Visit(rng.choice(ids), None, camera, "Camera 0", n + 0.1, n + 0.9, at, *place)
            db.store.history.write(Entry(visit, None, at))
    return ids[0]


def cost(*args):
    """A command's seconds: on the clock, and of its processes that were waited for."""

    def processor():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, used = time.perf_counter(), processor()
    subprocess.run([*FOVEATE, *map(str, args)], check=True, capture_output=True)
    return time.perf_counter() - start, processor() - used


def row(name, costs):
    wall, processor = map(min, zip(*costs, strict=True))
    print(f"| {name} | {wall:.2f} | {processor:.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.history", description=__doc__)
    parser.add_argument("video", type=Path, help="in which something is learned")
    parser.add_argument("--visits", type=int, default=1_000_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        short, long, copy, off = (Path(name, f) for f in ("short", "long", "copy", "off.toml"))
        off.write_text("[database]\nhistory_days = 0\n")
        run = "run", arguments.video, "--headless", "--db"
        cost(*run, short, "--config", off)
        fill(short, 0)
        key = fill(shutil.copy(short, long), arguments.visits)
        print(f"{arguments.visits:,} visits take {long.stat().st_size / 1e6:.0f} MB.\n")
        print("| | Seconds | Of the processor |\n|---|---|---|")
        for question in (
            [],
            [key],
            [key, "--json"],
            [key, "--camera", "camera 3"],
            ["--camera", "x"],
        ):
            costs = [cost("history", *question, "--db", long) for _ in range(ROUNDS)]
            row(f"`{' '.join(map(str, ['history', *question]))}`", costs)
        replays = {"Replay, history off": (short, "--config", off), "Replay, long history": (long,)}
        costs = {title: [] for title in replays}
        for _ in range(ROUNDS):
            for title, (db, *options) in replays.items():
                shutil.copy(db, copy)
                os.sync()  # or the run's first commit would write the whole copy out
                costs[title].append(cost(*run, copy, *options))
        for title in replays:
            row(title, costs[title])


if __name__ == "__main__":
    main()
