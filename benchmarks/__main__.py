"""Time foveate beside its peers, and print the tables as Markdown. Run nothing else meanwhile."""

import argparse
import os
import sys
import tempfile
import time
import traceback
from pathlib import Path

import foveate
from benchmarks import (
    crowds,
    history,
    live,
    parts,
    photos,
    reacting,
    replays,
    ros,
    searching,
    viewing,
)
from benchmarks.bench import Bench

# Each yields a header and then the rows of one table.
SUITES = {
    suite.__name__: suite
    for suite in (
        *(parts.functions, parts.matching, parts.network, parts.segmenting),
        *(replays.replays, replays.stages, photos.photos, photos.teaching),
        *(live.live, live.cameras, reacting.reacting, crowds.crowds, history.history),
        *(searching.search, searching.agreement, replays.starting, ros.ros, viewing.viewer),
    )
}


def parse():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=SUITES, help="default: all but viewer, and ros needs --ros")
    add("--video", nargs="+", type=Path, default=[], help="your own; most suites take the first")
    add("--ros", type=Path, metavar="FOLDER", help="the folder that .ci/ros has filled")
    add("--objects", nargs="+", type=int, default=[10_000], help="sizes of the large databases")
    add("--visits", type=int, default=200_000, help="in the long history")
    add("--long", type=float, metavar="SECONDS", help="also search films this long, such as 3600")
    add("--scale", type=float, default=1.0, help="of all lengths: more is steadier, less quicker")
    options = parser.parse_args()
    if not options.scale >= 0.1:
        parser.error("--scale must be at least 0.1")
    if missing := [str(video) for video in options.video if not video.is_file()]:
        parser.error(f"no such video: {', '.join(missing)}")
    if options.only and "ros" in options.only and not options.ros:
        parser.error("the ros suite needs --ros")
    left_out = {"viewer"} if options.ros else {"viewer", "ros"}
    options.only = options.only or [name for name in SUITES if name not in left_out]
    return options


def print_table(suite, bench):
    """Returns whether the suite came to its end."""
    print(f"## {suite.__doc__}\n")
    start, finished = time.perf_counter(), True
    try:
        for number, row in enumerate(suite(bench)):
            print("|", " | ".join(map(str, row)), "|", flush=True)
            if not number:
                print("|---" * len(row) + "|")
    except Exception:
        traceback.print_exc()
        finished = False
    verb = "took" if finished else "FAILED after"
    print(f"\n`{suite.__name__}` {verb} {time.perf_counter() - start:.0f} s.\n", flush=True)
    return finished


def main():
    options, start = parse(), time.perf_counter()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each start would compile the source
    foveate.prepare()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options)
        failed = [name for name in options.only if not print_table(SUITES[name], bench)]
    print(f"In all, {(time.perf_counter() - start) / 60:.1f} minutes.")
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
