"""`foveate search` beside decoding and a replay, and its visits beside the replay's."""

import json
import subprocess
import time
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import msgspec
import psutil
lazy import distributed

import foveate
from benchmarks import films
from benchmarks.measuring import megabytes, started
from foveate.nodes.database.visits import OpenVisits, Visit

SHORT = 60  # seconds of film, which are two workers' pieces
SHORTEST, TOLERANCE = 2.0, 0.5  # seconds: of a visit that counts, and of each of its ends


class Search(NamedTuple):
    visits: list[Visit]
    seconds: float  # from the command's start to its end
    megabytes: float  # the peak PSS of its processes


def search(bench):
    """Searching, in times real time, with the command's start"""
    yield "Film", "Decoding alone", "Replay", "One worker", "Two", "Two on Dask", "Memory of two"
    for name, film, db in _cases(bench):
        yield _speeds(bench, name, film, db, _replay(bench, film, db).times[-1])
        if bench.options.long:
            long = films.lasting(film, bench.fresh("mkv"), bench.options.long)
            yield _speeds(bench, name, long, db, cluster=True)


def agreement(bench):
    """A search's visits beside those of a full replay"""
    ends = "Starts: within 0.5 s / earlier / later", "Ends: within 0.5 s / earlier / later"
    counts = "Found", *ends, "Not in the replay"
    yield "Film", "The replay's visits of 2 s or more", *counts
    for name, film, db in _cases(bench):
        results = msgspec.convert(_replay(bench, film, db).results, list[foveate.Result])
        yield name, *_agreeing(_visits_of(results), _search(bench, film, db, "--workers", 2).visits)


@cache
def _cases(bench):
    """Each name, film and database. A video's objects are those that a run learns at its start."""
    cases = [("Drawn, plain room", bench.excerpt(bench.drawn(texture="room"), SHORT), bench.db)]
    for video in bench.videos[:1]:
        bench.replay(bench.film, db := bench.fresh())
        cases.append((video.name, bench.excerpt(video, SHORT), db))
    return cases


@cache
def _replay(bench, film, db):
    return bench.replay(film, db, "--no-learn")


@cache
def _search(bench, film, db, *options):
    out, start, peak = bench.fresh("jsonl"), time.perf_counter(), 0
    with started(
        "search", film, "--db", db, "--jsonl", out, *options, stdout=subprocess.DEVNULL
    ) as process:
        while True:
            with suppress(psutil.TimeoutExpired):
                process.wait(1)
                break
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, megabytes(process))
    took = time.perf_counter() - start
    return Search([Visit(**json.loads(line)) for line in out.read_text().splitlines()], took, peak)


def _on_dask(bench, film, db):
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        return _search(bench, film, db, "--cluster", cluster.scheduler_address)


def _speeds(bench, name, film, db, replay_seconds=None, *, cluster=False):
    one, two = (_search(bench, film, db, "--workers", count) for count in (1, 2))
    dask = _on_dask(bench, film, db) if cluster else two._replace(seconds=None)
    if not one.visits == two.visits == dask.visits:
        raise AssertionError(f"The visits in {name} depend on the workers.")
    span = films.length(film)
    times = films.decoding_seconds(film), replay_seconds, one.seconds, two.seconds, dask.seconds
    rates = (f"{span / each:.1f}" if each else "" for each in times)
    return f"{name}, {span:,.0f} s", *rates, f"{two.megabytes:.0f} MB"


def _visits_of(results):
    stays = OpenVisits(None, None)
    over = [visit for result in results for visit in stays.note(result.time, None, result.objects)]
    return over + stays.end()


def _agreeing(reference, visits):
    """Of the reference's long visits: those found, and how their starts and ends differ."""

    def spread(gaps):
        earlier, later = sum(g < -TOLERANCE for g in gaps), sum(g > TOLERANCE for g in gaps)
        return f"{len(gaps) - earlier - later} / {earlier} / {later}"

    def shared(a, b):
        return min(a.end, b.end) - max(a.start, b.start) if a.id == b.id else -1

    long = [visit for visit in reference if visit.end - visit.start >= SHORTEST]
    starts, ends = [], []
    for visit in long:
        best = max(visits, key=lambda other: shared(visit, other), default=None)
        if best and shared(visit, best) >= 0:
            starts.append(best.start - visit.start)
            ends.append(best.end - visit.end)
    extra = sum(all(shared(visit, other) < 0 for other in reference) for visit in visits)
    return len(long), len(starts), spread(starts), spread(ends), extra
