"""The suites. Each yields a header and then the rows of one table."""

import os
import time
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

import foveate
from benchmarks import inputs, viewing
from benchmarks.measuring import best_seconds, rate, run, seconds
from benchmarks.peer import WholeFrameSift
from foveate.kernels.matching.exact import nearest_two

VGA, FULL_HD, ULTRA_HD = (640, 480), (1920, 1080), (3840, 2160)


@dataclass
class Bench:
    folder: Path
    videos: list[Path]
    objects: int

    @cached_property
    def db(self):
        path = self.folder / "known.db"
        seconds("teach", "--from", inputs.write_objects(self.folder / "known"), "--db", path)
        return path

    @cached_property
    def peer(self):
        return WholeFrameSift(inputs.known_pictures())

    @cached_property
    def film(self):
        return self.videos[0] if self.videos else self.drawn(count=900)

    def drawn(self, **options):
        return inputs.write_film(self.fresh("mp4"), **options)

    def fresh(self, suffix="db"):
        return self.folder / f"{time.monotonic_ns()}.{suffix}"

    def replay(self, film, db=None, *options, **probe):
        return run("run", film, "--db", db or self.fresh(), "--headless", *options, **probe)


def functions(bench):
    """The plain functions on one thread, as times cv2.SIFT's speed"""
    yield "Picture", "cv2.SIFT", "`sift`", "`attend`, Itti", "`attend`, SAFE", "`saliency_map`"
    cases = [((320, 240), "busy"), (VGA, "blank"), (VGA, "room"), (VGA, "busy")]
    cases += [(FULL_HD, "busy"), (ULTRA_HD, "busy")]
    pictures = {f"{w}×{h}, {kind}": next(inputs.frames((w, h), kind)) for (w, h), kind in cases}
    pictures |= {video.name: next(inputs.read_film(video)) for video in bench.videos}
    cv2.setNumThreads(1)
    for name, picture in pictures.items():
        grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
        peer = best_seconds(partial(cv2.SIFT.create().detectAndCompute, grey, None))
        calls = [
            partial(foveate.sift, grey),
            partial(foveate.attend, picture, model="itti", fixations=5),
            partial(foveate.attend, picture, model="safe", fixations=5),
            partial(foveate.saliency_map, picture),
        ]
        yield name, f"{1000 * peer:.0f} ms", *(f"{peer / best_seconds(c):.1f}×" for c in calls)
    cv2.setNumThreads(-1)


def matching(_):
    """Exact descriptor matching on one thread"""
    yield "Descriptors", "cv2.BFMatcher", "foveate"
    pool = foveate.sift(inputs.backdrop("busy", VGA)).descriptors
    cv2.setNumThreads(1)
    for counts in (200, 500), (200, 20_000), (2000, 20_000):
        live, stored = (np.resize(pool, (count, 128)) for count in counts)
        peer = best_seconds(
            partial(cv2.BFMatcher().knnMatch, np.float32(live), np.float32(stored), 2)
        )
        own = best_seconds(partial(nearest_two, live, stored))
        yield "{:,} × {:,}".format(*counts), f"{1000 * peer:.1f} ms", f"{peer / own:.1f}×"
    cv2.setNumThreads(-1)


def replays(bench):
    """Replays with 12 taught objects, in frames a second and as times the peer"""
    yield "Film", "Peer", "`run`", "`watch`", "`Recognizer`", "`run`, learning"
    cases = {
        "320×240": {"size": (320, 240)},
        "640×480, blank": {"texture": "blank"},
        "640×480, still": {"speed": 0},
        "640×480, plain room": {"texture": "room"},
        "640×480": {},
        "640×480, fast": {"speed": 5},
        "640×480, ten times as long": {"count": 3000},
        "1920×1080": {"size": FULL_HD},
        "3840×2160": {"size": ULTRA_HD, "count": 100},
    }
    films = {name: bench.drawn(**options) for name, options in cases.items()}
    for name, film in (films | {video.name: video for video in bench.videos}).items():
        peer = rate(map(bench.peer.find, islice(inputs.read_film(film), 8)))
        rates = [bench.replay(film, bench.db, "--no-learn").rate]
        rates.append(rate(foveate.watch(film, bench.db, learn=False)))
        with foveate.Recognizer(bench.db, learn=False) as recognizer:
            rates.append(rate(map(recognizer.process, inputs.read_film(film))))
        rates.append(bench.replay(film).rate)
        yield name, f"{peer:.1f}", *(f"{own:.0f} ({own / peer:.0f}×)" for own in rates)


def stages(bench):
    """Each stage's median milliseconds on a frame, averaged over a replay"""
    yield "Run", "saliency", "features", "recognition"
    for name, db, learn in ("Recognizing", bench.db, False), ("Learning", bench.fresh(), True):
        with foveate.watch(bench.film, db, learn) as results:
            samples = [results.health().stages for result in results if result.frame % 30 == 29]
        means = np.mean([[stage.latency_ms for stage in sample[1:]] for sample in samples], axis=0)
        yield name, *(f"{mean:.1f}" for mean in means)


def photos(bench):
    """Photos a second, from the files, and as times the peer"""
    yield "Photos", "Peer", "`foveate recognize`", "`foveate.recognize`", "First result"
    for size, count in ((800, 600), 20), ((800, 600), 200), ((4000, 3000), 12):
        paths = inputs.write_photos(bench.fresh("photos"), size, count)
        peer = rate(bench.peer.find(cv2.imread(path)) for path in paths[:4])
        command = run("recognize", *paths, "--db", bench.db)
        rates = command.rate, rate(foveate.recognize(paths, bench.db))
        cells = (f"{own:.1f} ({own / peer:.1f}×)" for own in rates)
        yield "{} of {}×{}".format(count, *size), f"{peer:.1f}", *cells, f"{command.times[0]:.1f} s"


def live(bench):
    """Live at the film's own rate, learning into an empty database"""
    yield "Film", "Latency: median / 99th percentile", "Dropped", "Cores", "Memory"
    for name, film in ("Moving", bench.film), ("Still", bench.drawn(speed=0, count=600)):
        outcome = bench.replay(film, None, "--realtime", probe_at=_near_end(film))
        yield name, *_timeliness(outcome), f"{outcome.cores:.2f}", f"{outcome.megabytes:.0f} MB"


def crowds(bench):
    """Larger databases"""
    yield (
        "Objects",
        "Teaching",
        "First result",
        "Replay",
        "Memory",
        "`objects list`",
        "A gallery page",
        "Live latency",
        "Dropped",
    )
    few = None
    for fillers in 0, bench.objects // 10, bench.objects:
        folder, db = inputs.write_objects(bench.fresh("objects"), fillers), bench.fresh()
        teaching = seconds("teach", "--from", folder, "--db", db)
        outcome = bench.replay(bench.film, db, "--no-learn", probe_at=_near_end(bench.film))
        few = few or outcome.rate
        yield (
            f"{inputs.KNOWN + fillers:,}",
            f"{teaching:.1f} s",
            f"{outcome.times[0]:.1f} s",
            f"{outcome.rate:.0f} frames/s ({outcome.rate / few:.0%})",
            f"{outcome.megabytes:.0f} MB",
            f"{seconds('objects', 'list', '--db', db):.2f} s",
            f"{1000 * viewing.gallery_seconds(bench.film, db, bench.fresh('toml')):.0f} ms",
            *_timeliness(bench.replay(bench.film, db, "--realtime")),
        )


def viewer(bench):
    """What a page takes of a full-speed replay, with the browser on the same computer"""
    yield "Film", "Without a page", *viewing.PAGES
    films = {"640×480": bench.drawn(count=400), "1920×1080": bench.drawn(size=FULL_HD, count=200)}
    for name, film in (films | {video.name: video for video in bench.videos}).items():
        if viewing.CHROMIUM:
            rate, costs = viewing.page_costs(film, _length(film), bench.db, bench.fresh("toml"))
            yield name, f"{rate:.0f} frames/s", *(f"{cost:.0%}" for cost in costs)


def starting(bench):
    """Seconds from a command's start to its first result"""
    yield "`--help`", "`objects list`", "`run`", "`run`, first ever"
    film = bench.drawn(count=5)
    uncompiled = os.environ | {"NUMBA_CACHE_DIR": str(bench.fresh("cache"))}
    times = [
        best_seconds(partial(seconds, "--help")),
        best_seconds(partial(seconds, "objects", "list", "--db", bench.db)),
        bench.replay(film).times[0],
        bench.replay(film, env=uncompiled).times[0],
    ]
    yield tuple(f"{value:.2f}" for value in times)


def _near_end(film):
    """A frame at which the run is still at work."""
    return int(0.9 * _length(film))


def _length(film):
    return int(cv2.VideoCapture(str(film)).get(cv2.CAP_PROP_FRAME_COUNT))


def _timeliness(outcome):
    middle, worst = np.percentile([result["latency_ms"] for result in outcome.results], [50, 99])
    last = outcome.results[-1]
    return f"{middle:.0f} / {worst:.0f} ms", f"{last['dropped'] / (last['frame'] + 1):.1%}"


SUITES = {
    suite.__name__: suite
    for suite in (functions, matching, replays, stages, photos, live, crowds, viewer, starting)
}
