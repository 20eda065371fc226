"""Films at full speed, and the wait for their first result."""

import os
import time
from functools import partial
from itertools import islice

import numpy as np

import foveate
from benchmarks import films
from benchmarks.measuring import rate, seconds

SAMPLES = 32  # frames, spread over a film, on which the peer is timed


def replays(bench):
    """Replays with 12 taught objects, in frames a second and as times the peer"""
    yield "Film", "Peer", "`run`", "`run`, learning from nothing", "`watch`", "`Recognizer`"
    usual = bench.drawn()
    yield _row(bench, "640×480", usual, _learning, _watching, _recognizing)
    yield _row(bench, "640×480, plain room", bench.drawn(texture="room"), _learning)
    yield _row(bench, "320×240", bench.drawn(size=(320, 240)))
    yield _row(bench, "1920×1080", bench.drawn(4, size=films.FULL_HD))
    for video in bench.videos:
        yield _row(bench, video.name, bench.excerpt(video), _learning)


def _row(bench, name, film, *further):
    """The peer is timed before and after, so that a change in the computer's speed shows."""
    step, start = max(films.frame_count(film) // SAMPLES, 1), time.perf_counter()
    samples = list(islice(films.read(film), 0, None, step))
    decoding = (time.perf_counter() - start) / (step * len(samples))
    peers = [bench.peer.mean_seconds(samples, 1.5 * bench.scale)]
    rates = [bench.replay(film, bench.db, "--no-learn").rate]
    peers.append(bench.peer.mean_seconds(samples, 1.5 * bench.scale))
    rates += [measure(bench, film) for measure in further]
    peer, spread = 1 / (np.mean(peers) + decoding), np.ptp(peers) / sum(peers)
    cells = [f"{own:.0f} ({own / peer:.1f}×)" for own in rates] + [""] * (3 - len(further))
    return name, f"{peer:.1f} ± {spread:.0%}", *cells


def _learning(bench, film):
    return bench.replay(film).rate


def _watching(bench, film):
    return rate(foveate.watch(film, bench.db, learn=False))


def _recognizing(bench, film):
    with foveate.Recognizer(bench.db, learn=False) as recognizer:
        return rate(map(recognizer.process, films.read(film)))


def stages(bench):
    """Each stage's median milliseconds on a frame, averaged over a replay"""
    yield "Run", "saliency", "features", "recognition"
    for name, db, learn in ("Recognizing", bench.db, False), ("Learning", bench.fresh(), True):
        with foveate.watch(bench.film, db, learn) as results:
            samples = [results.health().stages for result in results if result.frame % 20 == 19]
        means = np.mean([[stage.latency_ms for stage in sample[1:]] for sample in samples], axis=0)
        yield name, *(f"{mean:.1f}" for mean in means)


def starting(bench):
    """Seconds from a command's start to its first result"""
    yield "`--help`", "`objects list`", "`run`", "`run`, first ever"
    film = bench.drawn(1)
    uncompiled = os.environ | {"NUMBA_CACHE_DIR": str(bench.fresh("cache"))}
    times = [
        bench.best(partial(seconds, "--help")),
        bench.best(partial(seconds, "objects", "list", "--db", bench.db)),
        min(bench.replay(film).times[0] for _ in range(2)),
        bench.replay(film, env=uncompiled).times[0],
    ]
    yield tuple(f"{value:.2f}" for value in times)
