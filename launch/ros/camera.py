"""A camera's three topics, as frames for the pipeline and as sentences on what is wrong."""

import math
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cv2

from foveate.kernels.arrays import Array
from foveate.nodes.capture.depth import NO_OPTICS, check_aligned
from foveate.nodes.capture.sources.pushed import LiveFrames
from foveate.nodes.capture.sources.ros_images import RawImages, camera_info, depth_image, header_of
from foveate.ros.link import Graph, Packet
from foveate.ros.pairing import Pairing
from foveate.settings import Settings
from foveate.stream.errors import FoveateError, InputError, Report
from foveate.stream.messages import CameraInfo

_IMAGES = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
_TYPES = {"image": _IMAGES, "depth": _IMAGES, "info": ("sensor_msgs/msg/CameraInfo",)}
_WITHOUT = {
    "image": "Waiting for it.",
    "depth": "Frames go without depth.",
    "info": f"A position {NO_OPTICS}",
}
_KEPT_BYTES = 100_000_000  # bytes of past pictures to teach from: 108 at 640×480


class Camera:
    """Takes the bridge's packets for the roles `image`, `depth` and `info`, on one thread."""

    def __init__(self, frames: LiveFrames, settings: Settings, report: Report) -> None:
        self.troubles: dict[str, str] = {}  # by role; replaced whole, so any thread may read it
        self._frames, self._settings, self._report = frames, settings, report
        self._inputs: dict[str, tuple[str, str | None]] = {}
        self._pairing: Pairing[Any] = Pairing(settings.source.depth_skew)
        self._raw_images = RawImages("the topic")
        self._info: CameraInfo | None = None
        self._recent: deque[tuple[int, Array]] = deque()
        self._heard: dict[str, float] = {}  # when each role last had a message
        self._changed: dict[str, float] = {}  # when each role's publisher last came or went
        self._faults: dict[str, str] = {}  # why each role's last message could not be used
        self._unpaired_since: float | None = None  # since when pictures have found no depth
        self._number: int | None = None
        self._missed = 0

    @property
    def _has_optics(self) -> bool:
        return self._info is not None or self._settings.camera.has_optics

    def accept(self, packet: Packet) -> None:
        role, now = packet.kind, time.monotonic()
        kind = self._inputs.get(role, ("", None))[1]
        if kind not in _TYPES[role]:  # its publisher has gone
            return
        self._heard[role] = now
        with self._noting_faults(role):
            message = packet.message(str(kind))
            stamp = header_of(message).nanoseconds / 1e9
            if role == "depth":
                self._pairing.add_depth(message, stamp, now)
            elif role == "image":
                self._missed += max(0, packet.number - (self._number or packet.number) - 1)
                self._number = packet.number
                self._pairing.add_picture(message, stamp, now)
            else:
                self._calibrate(message)

    def deliver(self) -> None:
        """Hand the newest picture that is ready to the pipeline."""
        now = time.monotonic()
        pairs = self._pairing.take(now)
        self._missed += len(pairs)
        if not pairs:
            return
        message, depth = pairs[-1]
        self._unpaired_since = None if depth else self._unpaired_since or now
        with self._noting_faults("image"):
            image, header = self._raw_images(message), header_of(message)
            depth = depth and self._depth_for(image, depth)
            self._frames.put(
                image, depth=depth, camera_info=self._info, header=header, missed=self._missed - 1
            )
            self._missed = 0
            self._faults.pop("image", None)
            self._recent.append((header.nanoseconds, image))
            while (len(self._recent) - 1) * image.nbytes > _KEPT_BYTES:
                self._recent.popleft()

    def recall(self, nanoseconds: int) -> Array:
        """The picture with this stamp, or for 0 the latest."""
        for stamp, image in reversed(self._recent):
            if nanoseconds in (0, stamp):
                return image
        if not self._recent:
            raise InputError("No picture has come yet.")
        raise InputError(
            f"None of the last {len(self._recent)} pictures has that stamp; 0 means the latest."
        )

    def update_graph(self, graph: Graph) -> None:
        """Take note of who publishes what, and report each new trouble."""
        now = time.monotonic()
        for role, source in graph.inputs.items():
            if source != self._inputs.get(role) or (role != "image" and "image" in self.troubles):
                self._changed[role] = now
        self._inputs = graph.inputs
        if not graph.inputs:  # a new bridge, which does not know the topics yet
            return
        troubles = {
            role: text for role in graph.inputs if (text := self._trouble(role, graph, now))
        }
        if "image" in troubles:  # the rest would only repeat it
            troubles = {"image": troubles["image"]}
        elif "image" in self.troubles:
            self._report(f"{graph.inputs['image'][0]} is delivering.")
        for role, trouble in troubles.items():
            if trouble != self.troubles.get(role):
                self._report(trouble)
        self.troubles = troubles

    def _trouble(self, role: str, graph: Graph, now: float) -> str | None:
        topic, kind = graph.inputs[role]
        patience = self._settings.source.stall_timeout
        silent = now - self._heard.get(role, -math.inf) > patience
        if role == "info" and self._has_optics:
            return None
        if silent and now - self._changed[role] <= patience:  # DDS takes a moment to join a topic
            return self.troubles.get(role)
        if kind and kind not in _TYPES[role]:
            cause = f"{topic} carries {kind}, not {' or '.join(_TYPES[role])}."
        elif silent and kind:
            cause = f"{topic} has sent nothing for {patience:g} s."
        elif silent:
            others = f"; the image topics are {', '.join(sorted(graph.images))}"
            cause = f"Nothing publishes {topic}{others if graph.images and role != 'info' else ''}."
        elif role == "depth" and self._unpaired_since and now - self._unpaired_since > patience:
            skew = f"{1000 * self._settings.source.depth_skew:g} ms"
            cause = f"No picture has a partner in {topic} within {skew}: see source.depth_skew."
        elif role in self._faults:
            cause = f"Cannot use {topic}. {self._faults[role]}"
        else:
            return None
        return f"{cause} {_WITHOUT[role]}"

    @contextmanager
    def _noting_faults(self, role: str) -> Iterator[None]:
        """One bad message must not end a robot's run."""
        try:
            yield
        except FoveateError as error:
            self._faults[role] = str(error)
        except ValueError, cv2.error:
            self._faults[role] = "Its data does not fit its height, width and step."

    def _calibrate(self, message: Any) -> None:
        self._info = camera_info(message, self._inputs["image"][0])
        if not self._info:
            raise InputError("It has no focal length, so the camera was never calibrated.")

    def _depth_for(self, image: Array, message: Any) -> Array | None:
        with self._noting_faults("depth"):
            depth = depth_image(message, "It")
            check_aligned(depth, image)
            self._faults.pop("depth", None)
            return depth if self._has_optics else None
        return None
