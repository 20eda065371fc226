"""A pipeline whose frames come from ROS, and whose results go there too."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, Self

import msgspec

from foveate.nodes.capture.sources.pushed import LiveFrames
from foveate.nodes.capture.sources.ros_images import camera_info_topic
from foveate.nodes.outputs.drawing import annotate
from foveate.nodes.ros import detections_2d, detections_3d, message_types
from foveate.pipeline.supervisor import Pipeline
from foveate.ros import messages
from foveate.ros.asking import Requests
from foveate.ros.camera import Camera
from foveate.ros.child import Child, node_name, ros_python
from foveate.ros.link import Graph, Link, Packet
from foveate.settings import Settings
from foveate.stream.errors import InputError, Report
from foveate.stream.health import Health
from foveate.stream.messages import Header, Recognized

_LOG = logging.getLogger("foveate")
_TICK = 0.05  # seconds that the serving thread waits for a packet
_DIAGNOSTICS_PERIOD = 1.0  # seconds
_NO_FRAME = "The pictures have no frame_id, so objects get no frame in TF."


class Wiring(NamedTuple):
    """The topics to read, and how to reach ROS."""

    image: str
    camera_info: str | None = None  # by default, beside the image topic
    python: str | None = None  # by default, the first on the PATH that has rclpy
    link: Path | None = None  # the folder of a bridge that someone else starts
    ros_args: Sequence[str] = ()


class RosPipeline(Pipeline):
    """Each result is published as it is taken. Depth is the topic `settings.source.depth`."""

    def __init__(
        self,
        wiring: Wiring,
        db: Path,
        settings: Settings,
        *,
        learn: bool = True,
        find: str | None = None,
        report: Report = _LOG.warning,
    ) -> None:
        frames = LiveFrames(wiring.image)
        super().__init__(frames, db, settings, learn=learn, find=find, report=report)
        self._node = _Node(self, frames, wiring, report)

    def __enter__(self) -> Self:
        with ExitStack() as undo:
            undo.callback(self.close)
            self._node.join_graph()
            super().__enter__()
            self._node.raise_if_broken()
            undo.pop_all()
        return self

    def take(self, timeout: float) -> Recognized | None:
        try:
            recognized = super().take(timeout)
        except EOFError:
            self._node.raise_if_broken()
            raise
        if recognized and recognized.header:
            self._node.publish(recognized, recognized.header)
        return recognized

    def health(self) -> Health:
        health = super().health()
        health.trouble = self._node.trouble or health.trouble
        return health

    def close(self) -> None:
        super().close()
        self._node.close()


class _Node(ExitStack):
    """Serves the bridge from a thread of its own, until the pipeline stops."""

    def __init__(
        self, pipeline: Pipeline, frames: LiveFrames, wiring: Wiring, report: Report
    ) -> None:
        super().__init__()
        message_types()  # raises if rosbags is not installed
        if wiring.link and (wiring.python or wiring.ros_args):
            raise InputError("With --link, give ROS's Python and arguments to the bridge itself.")
        self._pipeline, self._wiring, self._report = pipeline, wiring, report
        self._settings = settings = pipeline.settings
        self._python = None if wiring.link else ros_python(wiring.python)
        info = wiring.camera_info or camera_info_topic(wiring.image)
        self._topics = {"image": wiring.image, "info": info}
        if settings.source.depth:
            self._topics["depth"] = settings.source.depth
        self._camera = Camera(frames, settings, report)
        self._graph = Graph()
        self._child: Child | None = None
        self._silence = 0.0  # seconds since the bridge was last heard
        self._diagnosed = 0.0
        self._frameless = False
        self._broken: BaseException | None = None

    @property
    def trouble(self) -> str | None:
        """Why no frames come."""
        return self._missing_bridge() or self._camera.troubles.get("image")

    def join_graph(self) -> None:
        self._link = link = self.enter_context(Link(self._wiring.link))
        if self._python:
            name, ros_args = node_name(self._settings.camera.name), self._wiring.ros_args
            child = Child(self._python, link.folder, name, ros_args, self._report)
            self._child = self.enter_context(child)
        requests = Requests(self._pipeline, self._camera, link, self._report)
        self._requests = self.enter_context(requests)
        server = threading.Thread(target=self._serve, name="ros", daemon=True)
        server.start()
        self.callback(server.join)
        # Wait for ROS to accept the topics, so that a bad one fails before a database is made.
        while self._child and not (self._graph.inputs or self._pipeline.stopped):
            time.sleep(_TICK)
        self.raise_if_broken()

    def raise_if_broken(self) -> None:
        if self._broken:
            raise self._broken from None

    def publish(self, recognized: Recognized, header: Header) -> None:
        link, graph, result = self._link, self._graph, recognized.result
        seen = result, header, self._settings.camera
        link.publish("~/detections", detections_2d(*seen))
        link.publish("~/detections_3d", detections_3d(*seen))
        if (frames := messages.transforms(*seen, graph.node)).transforms:
            if header.frame_id:
                link.publish("/tf", frames)
            elif not self._frameless:
                self._report(_NO_FRAME)
            self._frameless = not header.frame_id
        if "~/markers" in graph.wanted:
            link.publish("~/markers", messages.markers(*seen))
        if "~/annotated" in graph.wanted and recognized.picture is not None:
            link.publish(
                "~/annotated", messages.image(annotate(recognized.picture, result), header)
            )

    def _serve(self) -> None:
        try:
            while not self._pipeline.stopped:
                self._serve_once()
        except BaseException as error:
            self._broken = error
            self._pipeline.stop()

    def _serve_once(self) -> None:
        packets, was_missing = self._link.receive(_TICK), self._missing_bridge()
        # Counted in ticks and not by the clock, so that a suspended machine is no hang.
        self._silence = 0.0 if packets else self._silence + _TICK
        for packet in packets:
            self._accept(packet)
        self._camera.deliver()
        if self._child:
            hung = self._silence > self._settings.supervisor.hang_timeout
            self._child.check(heard=bool(packets), hung=hung)
        elif was_missing != self._missing_bridge():
            self._report(self._missing_bridge() or "The bridge to ROS has joined.")

    def _missing_bridge(self) -> str | None:
        if self._wiring.link and self._silence > self._settings.source.stall_timeout:
            return f"No bridge to ROS has joined at {self._wiring.link}. Waiting for it."
        return None

    def _accept(self, packet: Packet) -> None:
        if packet.kind == "graph":
            self._update_graph(msgspec.json.decode(packet.body, type=Graph))
        elif packet.kind == "refused":
            raise InputError(f"ROS refuses a topic. {bytes(packet.body).decode()}")
        elif packet.kind in ("find", "learn", "teach"):
            self._requests.accept(packet)
        else:
            self._camera.accept(packet)

    def _update_graph(self, graph: Graph) -> None:
        self._graph = graph
        self._link.send("topics", msgspec.json.encode(self._topics))
        self._camera.update_graph(graph)
        filming = "~/annotated" in graph.wanted or self._settings.output.video is not None
        if filming != self._pipeline.controls.filming:
            self._pipeline.steer(filming=filming)
        if time.monotonic() - self._diagnosed >= _DIAGNOSTICS_PERIOD - _TICK:
            self._diagnosed = time.monotonic()
            self._diagnose(graph)

    def _diagnose(self, graph: Graph) -> None:
        warnings = [text for role, text in self._camera.troubles.items() if role != "image"]
        warnings += [_NO_FRAME] * self._frameless
        state = self._pipeline.health(), self._pipeline.controls, warnings
        self._link.publish("/diagnostics", messages.diagnostics(*state, graph.node, graph.now))
