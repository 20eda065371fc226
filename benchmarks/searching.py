"""Time `foveate search` beside decoding and a replay, and compare its visits with the replay's.

Run it as `python -m benchmarks.searching`, and nothing else meanwhile.
"""

import argparse
import json
import math
import subprocess
import tempfile
import time
from contextlib import suppress
from itertools import islice, starmap
from pathlib import Path

import av
import distributed
import msgspec
import psutil

import foveate
from benchmarks import inputs
from benchmarks.measuring import FOVEATE, run, seconds
from foveate.nodes.database.visits import Stays, Visit

SHORTEST, TOLERANCE = 2.0, 0.5  # seconds: of a visit that counts, and of each of its ends
LATE = 3  # frames by which the second replay begins later


def length(film):
    with av.open(film) as container:
        return container.duration / av.time_base


def joined(film, path, least_seconds):
    """The film again and again, without encoding it anew."""
    with av.open(path, "w") as target:
        for turn in range(math.ceil(least_seconds / length(film))):
            with av.open(film) as source:
                track = source.streams.video[0]
                if not turn:
                    copy, span = target.add_stream_from_template(track), length(film)
                shift = turn * math.ceil(span / track.time_base)
                for packet in source.demux(track):
                    if packet.size:
                        packet.pts = None if packet.pts is None else packet.pts + shift
                        packet.dts = None if packet.dts is None else packet.dts + shift
                        packet.stream = copy
                        target.mux(packet)
    return path


def decoding_seconds(film):
    """Every frame on every core, without even converting its colours."""
    start = time.perf_counter()
    with av.open(film) as container:
        track = container.streams.video[0]
        track.codec_context.thread_type = "AUTO"
        for packet in container.demux(track):
            with suppress(av.InvalidDataError):
                track.decode(packet)
    return time.perf_counter() - start


def search(film, db, *options):
    """The command's visits, its seconds from start to end, and the peak PSS of its processes."""
    with tempfile.NamedTemporaryFile(suffix=".jsonl") as out:
        command = [*FOVEATE, "search", film, "--db", db, "--jsonl", out.name, *options]
        start, peak = time.perf_counter(), 0
        with psutil.Popen(command, stderr=subprocess.DEVNULL) as process:
            while True:
                with suppress(psutil.TimeoutExpired):
                    assert process.wait(1) == 0, command
                    break
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(p.memory_full_info().pss for p in family))
        took = time.perf_counter() - start
        return [Visit(**json.loads(line)) for line in out], took, peak / 1e6


def cluster_seconds(film, db, expected):
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        visits, took, _ = search(film, db, "--cluster", cluster.scheduler_address)
    assert visits == expected
    return took


def visits_of(results):
    stays = Stays(None, None)
    over = [visit for result in results for visit in stays.note(result.time, None, result.objects)]
    return over + stays.end()


def late_replay(film, db, times):
    with foveate.Recognizer(db, learn=False) as recognizer:
        frames = islice(zip(inputs.read_film(film), times, strict=False), LATE, None)
        return visits_of(starmap(recognizer.process, frames))


def agreement(reference, visits):
    """Of the reference's long visits: those found, and those whose start, and end, is near."""

    def shared(a, b):
        return min(a.end, b.end) - max(a.start, b.start) if a.id == b.id else -1

    long = [visit for visit in reference if visit.end - visit.start >= SHORTEST]
    found = starts = ends = 0
    for visit in long:
        best = max(visits, key=lambda other: shared(visit, other), default=None)
        if best and shared(visit, best) >= 0:
            found += 1
            starts += abs(best.start - visit.start) <= TOLERANCE
            ends += abs(best.end - visit.end) <= TOLERANCE
    extra = sum(all(shared(visit, other) < 0 for other in reference) for visit in visits)
    return len(long), found, starts, ends, extra


def cases(folder, videos, quick):
    """Each name, film and database. The objects of a video are those that a run learns in it."""
    db = folder / "known.db"
    seconds("teach", "--from", inputs.write_objects(folder / "known"), "--db", db)
    kinds = {"Drawn, plain room": {"texture": "room"}, "Drawn, busy": {}}
    for name, options in kinds.items():
        if not (quick and (videos or not options)):
            yield name, inputs.write_film(folder / f"{name}.mp4", count=1200, **options), db
    if not quick:
        yield "Drawn, still", inputs.write_film(folder / "still.mp4", count=1200, speed=0), db
    for number, video in enumerate(videos):
        seconds("run", video, "--db", folder / f"{number}.db", "--headless")
        yield video.name, video, folder / f"{number}.db"


def print_row(*cells, header=False):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if header:
        print("|---" * len(cells) + "|")


def speed_row(name, film, db, replay_seconds=None, *, cluster=False):
    span = length(film)
    (visits, one, _), (same, two, peak) = (search(film, db, "--workers", n) for n in "12")
    assert visits == same
    dask = cluster_seconds(film, db, visits) if cluster else None
    times = decoding_seconds(film), replay_seconds, one, two, dask
    rates = (f"{span / each:.1f}" if each else "" for each in times)
    print_row(f"{name}, {span:,.0f} s", *rates, f"{peak:.0f} MB")
    return visits


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.searching", description=__doc__)
    parser.add_argument("--video", nargs="+", type=Path, default=[], help="your own")
    parser.add_argument("--quick", action="store_true", help="your videos, or else one drawn film")
    parser.add_argument("--long", type=float, metavar="SECONDS", help="3600, or 120 if quick")
    arguments = parser.parse_args()
    long = (120 if arguments.quick else 3600) if arguments.long is None else arguments.long
    foveate.prepare()
    peers = "Decoding alone", "Replay", "One worker", "Two", "Two on Dask", "Memory of two"
    print_row("Times real time", *peers, header=True)
    scores = []
    with tempfile.TemporaryDirectory() as folder:
        for name, film, db in cases(Path(folder), arguments.video, arguments.quick):
            replay = run("run", film, "--db", db, "--headless", "--no-learn")
            results = msgspec.convert(replay.results, list[foveate.Result])
            reference = visits_of(results)
            scores += [(name, *agreement(reference, speed_row(name, film, db, replay.times[-1])))]
            if not arguments.quick:
                second = late_replay(film, db, [result.time for result in results])
                scores += [("The same, by a later replay", *agreement(reference, second))]
            if long:
                speed_row(name, joined(film, Path(folder, "long.mkv"), long), db, cluster=True)
    print()
    counts = "Found", "Start within 0.5 s", "End within 0.5 s", "Not in the replay"
    print_row("", "A replay's visits of 2 s or more", *counts, header=True)
    for row in scores:
        print_row(*row)


if __name__ == "__main__":
    main()
