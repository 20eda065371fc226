"""Two 640×480 cameras at 30 frames a second learn into one database. Run nothing else meanwhile.

Each VIDEO is looped, scaled to that size, and played at its own pace. A single one is
shown to both cameras. Without any, they see a drawn scene.
"""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import av
import cv2

from benchmarks.measuring import run, seconds
from foveate.nodes.capture.sources.h264 import H264Writer
from foveate.nodes.capture.sources.opening import DEMO, open_source
from foveate.nodes.settings.source import SourceSettings

SIZE, RATE = (640, 480), 30
NAMES = "left", "right"


def film(video, path, frames):
    with (
        open_source(video, SourceSettings(loop=True), report=print) as source,
        closing(H264Writer(path, "libx264", {"preset": "ultrafast", "crf": "20"})) as writer,
    ):
        for number in range(frames):
            image = cv2.resize(source.read().image, SIZE, interpolation=cv2.INTER_AREA)
            picture = av.VideoFrame.from_ndarray(image, "bgr24").reformat(format="yuv420p")
            writer.write(picture, number / RATE)
    return path


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cameras", description=__doc__)
    parser.add_argument("videos", nargs="*", default=[DEMO], metavar="VIDEO")
    parser.add_argument("--seconds", type=int, default=60)
    arguments = parser.parse_args()
    frames = arguments.seconds * RATE
    seconds("prepare")  # so that nothing compiles later
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(NAMES)) as pool:
        videos = islice(cycle(arguments.videos), len(NAMES))
        films = [film(v, Path(folder, f"{n}.mkv"), frames) for n, v in enumerate(videos)]
        options = "--db", Path(folder, "objects.db"), "--headless", "--realtime"
        runs = [
            pool.submit(run, "run", path, "--camera", name, *options, probe_at=0.9 * frames)
            for name, path in zip(NAMES, films, strict=True)
        ]
        outcomes = [future.result() for future in runs]
    print("| Camera | Frames | Dropped | Median latency | Cores | Learned |")
    print("|---" * 6 + "|")
    for name, outcome in zip(NAMES, outcomes, strict=True):
        results = outcome.results
        latency = median(result["latency_ms"] for result in results)
        learned = sum(e["type"] == "learned" for result in results for e in result["events"])
        print(
            f"| {name} | {frames} | {1 - len(results) / frames:.2%} | {latency:.0f} ms "
            f"| {outcome.cores:.2f} | {learned} |"
        )


if __name__ == "__main__":
    main()
