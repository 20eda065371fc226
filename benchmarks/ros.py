"""What the hop through ROS 2 adds to a frame's latency, at 640×480 and 30 frames a second.

Run `.ci/ros FOLDER` once, and then `python -m benchmarks.ros FOLDER`, with nothing else running.
"""

import argparse
import itertools
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from benchmarks.inputs import frames, known_pictures, read_film
from foveate import Database
from foveate.ros.node import RosPipeline, Wiring
from foveate.settings import load_settings
from tests.launch.ros.ros_graph import Graph

SIZE, RATE, LOOPED = (640, 480), 30, 90
IMAGE, DEPTH, DETECTIONS = "/camera/image_raw", "/camera/depth", "/foveate/detections"
SETTLING = 3.0  # seconds


def _stamps(messages):
    """When each was sent or heard, by its stamp."""
    stamps = (message["header"]["stamp"] for message in messages)
    return {s["sec"] * 10**9 + s["nanosec"]: m["at"] for s, m in zip(stamps, messages, strict=True)}


def _film(peer, pictures, kind):
    peer.calibrate("/camera/camera_info", SIZE, 525.0)
    if kind == "Raw, with depth":
        peer.film(DEPTH, [np.full(SIZE[::-1], 900, np.uint16)], "16UC1")
    if kind == "JPEG":
        jpegs = [cv2.imencode(".jpg", picture)[1].tobytes() for picture in pictures]
        peer.stream(IMAGE, "CompressedImage", jpegs, format="jpeg")
    else:
        peer.film(IMAGE, pictures)


def measure(graph, pictures, db, kind, seconds):
    """Milliseconds from `publish` to a subscriber's callback, less the pipeline's own."""
    camera, robot = graph.peer(RATE), graph.peer()
    _film(camera, pictures, kind)
    robot.order("listen", DETECTIONS, kind="vision_msgs/Detection2DArray")
    settings = load_settings({"source": {"depth": DEPTH} if "depth" in kind else {}})
    inside, wiring = {}, Wiring(IMAGE, python=str(graph.python))
    with RosPipeline(wiring, db, settings, learn=False) as pipeline:
        start = None
        for recognized in pipeline:
            start = start or time.monotonic() + SETTLING
            if time.monotonic() > start + seconds:
                break
            if time.monotonic() > start:
                inside[recognized.header.nanoseconds] = recognized.result.latency_ms
    sent, heard = _stamps(camera.news[IMAGE][:]), _stamps(robot.news[DETECTIONS][:])
    hops = [1000 * (heard[s] - sent[s]) - inside[s] for s in inside.keys() & heard.keys()]
    offered = sum(min(inside) <= stamp <= max(inside) for stamp in sent)
    return hops, 1 - len(hops) / offered


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ros", description=__doc__)
    parser.add_argument("ros", type=Path, help="the folder that .ci/ros has filled")
    parser.add_argument("--video", type=Path, help="your own, in place of a drawn film")
    parser.add_argument("--seconds", type=float, default=15)
    arguments = parser.parse_args()
    film = read_film(arguments.video) if arguments.video else frames(texture="room")
    pictures = [cv2.resize(frame, SIZE) for frame in itertools.islice(film, LOOPED // 2)]
    pictures += pictures[::-1]  # so that the loop has no cut
    print("| Images | Added, median | 95th percentile | Frames without a detection message |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "objects.db")
        with Database(db) as database:
            for number, picture in enumerate(known_pictures()[:2]):
                database.teach(f"package {number}", picture, (0, 0, *picture.shape[1::-1]))
        for kind in "Raw", "Raw, with depth", "JPEG":
            with Graph(arguments.ros.absolute(), Path(tempfile.mkdtemp(dir=folder))) as graph:
                hops, lost = measure(graph, pictures, db, kind, arguments.seconds)
            median, late = np.percentile(hops, [50, 95])
            print(f"| {kind} | {median:.1f} ms | {late:.1f} ms | {lost:.1%} |", flush=True)


if __name__ == "__main__":
    main()
