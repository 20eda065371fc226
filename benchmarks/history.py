"""What a long history costs: a question's time, and a replay's."""

import os
import random
import shutil
import time
from functools import partial

import foveate
from benchmarks.measuring import seconds
from foveate.nodes.database.history import Entry
from foveate.nodes.database.visits import Visit

ROUNDS = 2


def history(bench):
    """A long history; a command's seconds include its start"""
    count, long = bench.options.visits, shutil.copy(bench.db, bench.fresh())
    key = fill(long, count)
    yield f"{count:,} visits, in {long.stat().st_size / 1e6:.0f} MB", "Takes"
    for question in [], [key, "--json"], [key, "--camera", "camera 3"], ["--camera", "x"]:
        took = bench.best(partial(seconds, "history", *question, "--db", long))
        yield f"`{' '.join(map(str, ['history', *question]))}`", f"{took:.2f} s"
    with foveate.Database(long) as db:
        yield f"`Database.history({key})`", f"{1000 * bench.best(partial(db.history, key)):.1f} ms"
    rates = [(_rate(bench, bench.db), _rate(bench, long, "--history")) for _ in range(ROUNDS)]
    off, on = map(max, zip(*rates, strict=True))
    yield "A replay that records no visits", f"{1000 / off:.1f} ms a frame"
    yield "A replay that adds to them", f"{1000 / on:.1f} ms a frame"


def _rate(bench, db, *options):
    copy = shutil.copy(db, bench.fresh())
    os.sync()  # or the run's first commit would write the whole copy out
    return bench.replay(bench.drawn(6), copy, "--no-learn", *options).rate


def fill(path, count):
    """Spreads visits over the objects, ten cameras and the last 80 days."""
    rng, now = random.Random(0), time.time()
    with foveate.Database(path) as db, db.store.transaction():
        ids = [thing.id for thing in db.objects()]
        for n in range(count):
            at, camera = now - (1 - n / count) * 80 * 86_400, f"camera {rng.randrange(10)}"
            place = (10.5, 20.5, 200.5, 300.5), 0.9, (0.1, 0.2, 1.5)
            visit = Visit(rng.choice(ids), None, camera, "Camera 0", n + 0.1, n + 0.9, at, *place)
            db.store.history.write(Entry(visit, None, at))
    return ids[0]
