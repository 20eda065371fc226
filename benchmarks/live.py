"""Films at 30 frames a second, learning into an empty database."""

from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

import numpy as np

from benchmarks import films, inputs
from benchmarks.films import FULL_HD, VGA
from benchmarks.measuring import near_end

LENGTH = 15  # seconds, which puts four frames beyond the 99th percentile
COLUMNS = "Latency: median / 99th percentile", "Dropped", "Cores", "Memory", "Learned"


def live(bench):
    """Live at 30 frames a second, learning; 640×480 unless stated"""
    yield "Film", *COLUMNS
    cases = _moving(bench, bench.videos)
    for name, film in cases:
        yield name, *_watched(bench, film)
    name, film = cases[0]
    yield f"{name}, on one core", *_watched(bench, film, one_core=True)
    large = films.looped(bench.videos[0], FULL_HD) if bench.videos else inputs.frames(FULL_HD)
    yield f"{name}, 1920×1080, on one core", *_watched(bench, bench.filmed(large), one_core=True)
    yield "Drawn, still", *_watched(bench, bench.drawn(speed=0))
    for video in bench.videos[:1]:
        held = inputs.noisy(repeat(next(films.looped(video, VGA))), VGA)
        yield f"{video.name}, one frame with noise", *_watched(bench, bench.filmed(held))


def cameras(bench):
    """Two 640×480 cameras at 30 frames a second, learning into one database"""
    yield "Camera", *COLUMNS
    cases, db = (2 * _moving(bench, bench.videos[:2]))[:2], bench.fresh()
    with ThreadPoolExecutor() as pool:
        rows = [
            pool.submit(_watched, bench, film, db, "--camera", camera)
            for camera, (_, film) in zip(("left", "right"), cases, strict=True)
        ]
    for (name, _), row in zip(cases, rows, strict=True):
        yield name, *row.result()


def timeliness(outcome):
    middle, worst = np.percentile([result["latency_ms"] for result in outcome.results], [50, 99])
    last = outcome.results[-1]
    return f"{middle:.0f} / {worst:.0f} ms", f"{last['dropped'] / (last['frame'] + 1):.1%}"


def _moving(bench, videos):
    real = [(video.name, bench.filmed(films.looped(video, VGA), LENGTH)) for video in videos]
    return [*real, ("Drawn, with cuts", bench.drawn(LENGTH))]


def _watched(bench, film, db=None, *options, one_core=False):
    outcome = bench.replay(
        film, db, "--realtime", *options, probe_at=near_end(film), one_core=one_core
    )
    learned = sum(e["type"] == "learned" for result in outcome.results for e in result["events"])
    return *timeliness(outcome), f"{outcome.cores:.2f}", f"{outcome.megabytes:.0f} MB", learned
