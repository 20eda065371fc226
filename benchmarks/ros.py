"""What the hop through ROS 2 adds to a frame's latency, at 640×480 and 30 frames a second.

Each row includes DDS, both ways.
"""

import itertools
import time

import cv2
import numpy as np

from benchmarks.inputs import frames
from foveate.ros.node import RosPipeline, Wiring
from foveate.settings import load_settings
from tests.launch.ros.ros_graph import Graph

SIZE, RATE, LOOPED = (640, 480), 30, 90
IMAGE, DEPTH, DETECTIONS = "/camera/image_raw", "/camera/depth", "/foveate/detections"
SETTLING, LENGTH = 2.0, 5.0  # seconds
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


def ros(bench):
    """The hop through ROS 2, at 640×480; what foveate adds is a row less the first"""
    yield "Images", "Outside the pipeline, median", "95th percentile", "Frames unanswered"
    if not (bench.options.ros / "python").exists():
        raise FileNotFoundError(f"Run `.ci/ros {bench.options.ros}` first.")
    pictures = list(itertools.islice(frames(texture="room"), LOOPED // 2))
    pictures += pictures[::-1]  # so that the loop has no cut
    for kind in KINDS:
        (folder := bench.fresh("ros")).mkdir()
        with Graph(bench.options.ros.absolute(), folder) as graph:
            hops, lost = measure(
                graph, pictures, bench.db, kind, max(LENGTH * bench.scale, SETTLING)
            )
        median, late = np.percentile(hops, [50, 95])
        yield kind, f"{median:.1f} ms", f"{late:.1f} ms", f"{lost:.1%}"
