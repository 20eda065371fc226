"""The ROS 2 node: `python3 bridge.py FOLDER [--ros-args ...]`.

This runs in ROS's own Python, from 3.10 on, and imports nothing of foveate. It passes messages on
as the bytes that they are, over two sockets in FOLDER, where foveate listens. Each has three parts:

    to foveate     a subscription's role, a number, the message
                   "graph", 0, JSON: what this node sees of ROS, five times a second
                   "learn", a ticket, "1" or "0"
                   "refused", 0, a sentence
    from foveate   a publisher's topic, 0, the message
                   "topics", 0, JSON: the topic for each of the camera's roles, after each "graph"
                   "reply", the ticket, a sentence if the request failed

"graph" and "topics" are repeated all the time, so either side may restart.
"""

import ctypes
import itertools
import json
import os
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import rclpy
import zmq
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import NameValidationException
from rclpy.executors import ExternalShutdownException
from rclpy.qos import qos_profile_sensor_data
from rclpy.subscription import Subscription
from rclpy.validate_topic_name import validate_topic_name
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import String
from std_srvs.srv import SetBool
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2D, Detection2DArray, Detection3DArray
from visualization_msgs.msg import MarkerArray

# The type, and the queue's depth. All are reliable, which suits every subscriber.
PUBLISHED = {
    "~/detections": (Detection2DArray, 10),
    "~/detections_3d": (Detection3DArray, 10),
    "~/markers": (MarkerArray, 1),
    "~/annotated": (Image, 1),
    "~/answers": (DiagnosticStatus, 10),
    "/tf": (TFMessage, 100),
    "/diagnostics": (DiagnosticArray, 10),
}
IMAGES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}
SUBSCRIBED = {"image": IMAGES, "depth": IMAGES, "info": {"sensor_msgs/msg/CameraInfo": CameraInfo}}
PERIOD = 0.2  # seconds between looks at the graph
PATIENCE = 3.0  # seconds for foveate to answer a service call
BACKLOG = 16  # messages that may wait for a slow foveate; it sees the rest as missing numbers


class Bridge:
    def __init__(self, folder: Path) -> None:
        self._node = node = rclpy.create_node("foveate")
        context: Any = zmq.Context()
        self._up, self._down = context.socket(zmq.PUSH), context.socket(zmq.PULL)
        self._up.linger, self._up.immediate, self._up.sndhwm = 0, True, BACKLOG
        self._up.connect(f"ipc://{folder}/up")
        self._down.connect(f"ipc://{folder}/down")
        self._topics: dict[str, str] = {}
        self._subscribed: dict[str, tuple[tuple[str, str], Any]] = {}
        self._replies: queue.SimpleQueue[tuple[int, str]] = queue.SimpleQueue()
        self._tickets = itertools.count()
        self._publishers = {
            topic: node.create_publisher(kind, topic, depth)
            for topic, (kind, depth) in PUBLISHED.items()
        }
        node.create_subscription(String, "~/find", self._forwarder("find"), 10, raw=True)
        node.create_subscription(Detection2D, "~/teach", self._forwarder("teach"), 10, raw=True)
        node.create_service(SetBool, "~/learn", self._learn)
        # A simulation's clock may stand still.
        node.create_timer(PERIOD, self._send_graph, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def spin(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        rclpy.spin(self._node)

    def _send(self, kind: str, number: int, body: bytes) -> bool:
        try:
            self._up.send_multipart([kind.encode(), b"%d" % number, body], zmq.NOBLOCK, copy=False)
        except zmq.Again:
            return False
        return True

    def _listen(self) -> None:
        with _ending_the_node():
            while True:
                name, number, body = self._down.recv_multipart()
                if name == b"topics":
                    self._topics = json.loads(body)
                elif name == b"reply":
                    self._replies.put((int(number), body.decode()))
                else:
                    self._publishers[name.decode()].publish(body)

    def _forwarder(self, role: str) -> Any:
        """A callback that passes a topic's messages on to foveate, each with a rising number.

        The publisher's own sequence number is preferred, as its gaps show what DDS has lost.
        Humble's rclpy does not give it, so there the messages are counted here.
        """
        count = itertools.count(1)
        if not hasattr(Subscription, "CallbackType"):
            return lambda body: self._send(role, next(count), body)
        return lambda body, info: self._send(
            role, info.get("publication_sequence_number") or next(count), body
        )

    def _learn(self, request: Any, response: Any) -> Any:
        ticket, failure = next(self._tickets), "Foveate does not answer."
        if self._send("learn", ticket, b"%d" % request.data):
            with suppress(queue.Empty):
                while (reply := self._replies.get(timeout=PATIENCE))[0] != ticket:
                    pass
                failure = reply[1]
        response.success, response.message = not failure, failure
        return response

    def _send_graph(self) -> None:
        node, topics = self._node, self._topics
        try:
            inputs = {role: self._subscribe(role, topic) for role, topic in topics.items()}
        except NameValidationException as error:
            self._send("refused", 0, " ".join(str(error).split()).rstrip(" ^").encode())
            inputs = {}
        graph = {
            "node": node.get_fully_qualified_name(),
            "now": node.get_clock().now().nanoseconds,
            "inputs": inputs,
            "images": [] if all(kind for _, kind in inputs.values()) else self._image_topics(),
            "wanted": [t for t, out in self._publishers.items() if out.get_subscription_count()],
        }
        self._send("graph", 0, json.dumps(graph).encode())

    def _image_topics(self) -> list[str]:
        own = self._publishers["~/annotated"].topic_name
        return [
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if name != own and IMAGES.keys() & kinds and self._node.count_publishers(name)
        ]

    def _subscribe(self, role: str, topic: str) -> tuple[str, Any]:
        """Subscribe with the type that is published. Returns the topic's full name and type."""
        node = self._node
        validate_topic_name(topic)
        offered = [info.topic_type for info in node.get_publishers_info_by_topic(topic)]
        kind = max(offered, key=SUBSCRIBED[role].__contains__, default=None)
        followed, subscription = self._subscribed.get(role, (None, None))
        if kind in SUBSCRIBED[role] and followed != (topic, kind):
            if subscription:
                node.destroy_subscription(subscription)
            subscription = node.create_subscription(
                SUBSCRIBED[role][kind],
                topic,
                self._forwarder(role),
                qos_profile_sensor_data,
                raw=True,
            )
            self._subscribed[role] = (topic, kind), subscription
        return node.resolve_topic_name(topic), kind


@contextmanager
def _ending_the_node() -> Iterator[None]:
    """End the whole process if this thread fails, as the bridge needs every thread.

    A signal shuts ROS down in the middle of any call, so errors after that are not failures.
    """
    try:
        yield
    except (KeyboardInterrupt, ExternalShutdownException):
        pass
    except Exception:
        if rclpy.ok():
            traceback.print_exc()
            os._exit(1)


def _end_with_parent(folder: Path) -> None:
    """Clean up and exit when standard input closes, which means that foveate has died."""
    os.read(0, 1)
    with suppress(OSError):
        for name in "up", "down":
            (folder / name).unlink()
        folder.rmdir()
    os.kill(os.getpid(), signal.SIGTERM)


def _keep_freed_memory() -> None:
    """Stop glibc from returning freed pictures to the system, which doubles the time for one."""
    trim_threshold, mmap_threshold = -1, -3
    with suppress(AttributeError):  # another C library
        ctypes.CDLL(None).mallopt(trim_threshold, 2**26)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit("Usage: python3 bridge.py FOLDER [--ros-args ...], as in `foveate ros --link`.")
    folder = Path(sys.argv[1]).absolute()
    _keep_freed_memory()
    try:
        rclpy.init()
    except Exception as error:  # its types are private
        print(f"ROS cannot start: {error}", file=sys.stderr)
        sys.exit(2)
    if "--child" in sys.argv:
        threading.Thread(target=_end_with_parent, args=[folder], daemon=True).start()
    with _ending_the_node():
        Bridge(folder).spin()


if __name__ == "__main__":
    main()
