"""What the hop through ROS 2 adds to a frame's latency, at 640×480 and 30 frames a second.

Each row includes DDS, both ways. What foveate adds is a row less the first.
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
KINDS = (
    "Raw, to a bare rclpy node instead",
    "Raw",
    "Raw, with depth",
    "JPEG",
    "Raw, with Fast DDS's default memory",
)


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


def _trips(camera, robot):
    """Milliseconds from the camera's `publish` to a subscriber's callback, and all stamps sent."""
    heard, sent = _stamps(robot.news[DETECTIONS][:]), _stamps(camera.news[IMAGE][:])
    return {stamp: 1000 * (heard[stamp] - sent[stamp]) for stamp in heard.keys() & sent}, sent


def _bare(graph, robot, seconds):
    """An rclpy node that does nothing but answer."""
    graph.peer().order("answer", IMAGE, on=DETECTIONS)
    robot.next(DETECTIONS)
    time.sleep(SETTLING + seconds)


def _foveate(graph, seconds, db, depth):
    """The pipeline's own milliseconds for each stamp."""
    inside, start = {}, None
    settings = load_settings({"source": {"depth": DEPTH} if depth else {}})
    wiring = Wiring(IMAGE, python=str(graph.python))
    with RosPipeline(wiring, db, settings, learn=False) as pipeline:
        for recognized in pipeline:
            start = start or time.monotonic()
            inside[recognized.header.nanoseconds] = recognized.result.latency_ms
            if time.monotonic() > start + SETTLING + seconds:
                return inside


def measure(graph, pictures, db, kind, seconds):
    """Each frame's time outside the pipeline, and the share of frames that got no answer."""
    camera = graph.peer(RATE, profile=None) if "default" in kind else graph.peer(RATE)
    robot = graph.peer()
    _film(camera, pictures, kind)
    robot.order("listen", DETECTIONS, kind="vision_msgs/Detection2DArray")
    inside = {}
    if "bare" in kind:
        _bare(graph, robot, seconds)
    else:
        inside = _foveate(graph, seconds, db, "depth" in kind)
    trips, sent = _trips(camera, robot)
    first, last = min(trips) + SETTLING * 1e9, max(trips)
    counted = [stamp for stamp in sent if first <= stamp <= last]
    outside = [trips[stamp] - inside.get(stamp, 0) for stamp in counted if stamp in trips]
    return outside, 1 - len(outside) / len(counted)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ros", description=__doc__)
    parser.add_argument("ros", type=Path, help="the folder that .ci/ros has filled")
    parser.add_argument("--video", type=Path, help="your own, in place of a drawn film")
    parser.add_argument("--seconds", type=float, default=15)
    arguments = parser.parse_args()
    film = read_film(arguments.video) if arguments.video else frames(texture="room")
    pictures = [cv2.resize(frame, SIZE) for frame in itertools.islice(film, LOOPED // 2)]
    pictures += pictures[::-1]  # so that the loop has no cut
    print("| Images | Outside the pipeline, median | 95th percentile | Frames unanswered |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "objects.db")
        with Database(db) as database:
            for number, picture in enumerate(known_pictures()[:2]):
                database.teach(f"package {number}", picture, (0, 0, *picture.shape[1::-1]))
        for kind in KINDS:
            with Graph(arguments.ros.absolute(), Path(tempfile.mkdtemp(dir=folder))) as graph:
                hops, lost = measure(graph, pictures, db, kind, arguments.seconds)
            median, late = np.percentile(hops, [50, 95])
            print(f"| {kind} | {median:.1f} ms | {late:.1f} ms | {lost:.1%} |", flush=True)


if __name__ == "__main__":
    main()
