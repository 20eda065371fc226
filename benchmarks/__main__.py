"""Time foveate beside its peers, and print the tables as Markdown. Run nothing else meanwhile."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.measuring import run
from benchmarks.suites import SUITES, Bench


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument(
        "--video", nargs="+", type=Path, default=[], help="your own, besides the drawn films"
    )
    parser.add_argument("--objects", type=int, default=10_000, help="in the largest database")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.video, arguments.objects)
        # Untimed, so that nothing compiles later.
        bench.replay(bench.drawn(count=60))
        run("recognize", bench.folder / "known" / "package-0.jpg", "--db", bench.db)
        for name in arguments.only:
            print(f"\n## {SUITES[name].__doc__}\n")
            for number, row in enumerate(SUITES[name](bench)):
                print("|", " | ".join(row), "|", flush=True)
                if not number:
                    print("|---" * len(row) + "|")


main()
