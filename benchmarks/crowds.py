"""Large databases.

Teaching 100,000 objects would take half an hour. So a hundred textures are taught, and the rest
are copies of their views, written through `Store`. Each copy has its own descriptors, joined from
halves of real ones, and its own vectors, so that no index sees it as a duplicate.
"""

import os
from dataclasses import replace
from itertools import batched

import numpy as np

from benchmarks import inputs, viewing
from benchmarks.live import timeliness
from benchmarks.measuring import near_end, seconds
from foveate.nodes.database.store import Store
from foveate.nodes.settings.database import DatabaseSettings

TAUGHT, ROUNDS = 100, 2
LIMIT = 1e6  # megabytes


def crowds(bench):
    """Large databases, with the drawn film"""
    yield (
        *("Objects", "File", "First result; again", "Replay", "Sightings", "Memory"),
        *("`objects list`", "A gallery page", "Live latency", "Dropped"),
    )
    film, roomy = bench.drawn(), bench.config(f"[database]\nmax_megabytes = {LIMIT}\n")

    def replay(db):
        return bench.replay(film, db, "--no-learn", probe_at=near_end(film))

    for number, count in enumerate(bench.options.objects):
        db = crowded(bench, count)
        few, many = zip(*((replay(bench.db), replay(db)) for _ in range(ROUNDS)), strict=True)
        if not number:
            yield inputs.KNOWN, *_cells(bench.db, few, few), "", "", ""
        yield (
            f"{inputs.KNOWN + count:,}",
            *_cells(db, many, few),
            f"{1000 * viewing.gallery_seconds(bench, film, db):.0f} ms",
            *timeliness(bench.replay(film, db, "--realtime", "--config", roomy)),
        )
        db.unlink()


def _cells(db, outcomes, few):
    rate, usual = (max(outcome.rate for outcome in each) for each in (outcomes, few))
    seen = [thing["name"] for result in outcomes[0].results for thing in result["objects"]]
    wrong = sum(not name.startswith("package") for name in seen)
    return (
        f"{db.stat().st_size / 1e6:,.0f} MB",
        "; ".join(f"{outcome.times[0]:.1f} s" for outcome in outcomes),
        f"{rate:.0f} frames/s ({rate / usual:.0%})",
        f"{len(seen) - wrong}, and {wrong} of fillers",
        f"{max(outcome.megabytes for outcome in outcomes):,.0f} MB",
        f"{seconds('objects', 'list', '--db', db):.2f} s",
    )


def crowded(bench, count):
    """A database of the known packages and so many fillers."""
    path, rng = bench.fresh(), np.random.default_rng(2)
    folder = inputs.write_objects(bench.fresh("objects"), min(count, TAUGHT))
    seconds("teach", "--from", folder, "--db", path)
    with Store(path, DatabaseSettings(max_megabytes=LIMIT), mode="write") as store:
        fillers = [key for key, name in store.names().items() if name.startswith("filler")]
        views = [store.view(store.cover(key)) for key in fillers]
        pool = np.vstack([view.keypoints.descriptors for view in views])
        for numbers in batched(range(len(views), count), 1000, strict=False):
            with store.transaction():
                for n in numbers:
                    store.add_object([_varied(views[n % len(views)], pool, rng)], f"copy-{n}")
    os.sync()  # or the disk would be busy during the runs
    return path


def _varied(view, pool, rng):
    upper, lower = rng.integers(len(pool), size=(2, len(view.keypoints)))
    descriptors = np.hstack([pool[upper, :64], pool[lower, 64:]])
    vectors = {name: v * rng.lognormal(0, 0.5, len(v)) for name, v in view.embeddings.items()}
    return replace(
        view,
        keypoints=replace(view.keypoints, descriptors=descriptors),
        embeddings={name: vector / np.linalg.norm(vector) for name, vector in vectors.items()},
    )
