"""What other nodes may ask for: finding, teaching by box, and switching learning."""

import asyncio
import math
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from foveate.database import Database
from foveate.kernels.arrays import Array
from foveate.nodes.capture.sources.ros_images import header_of
from foveate.nodes.capture.upright import to_upright, upright
from foveate.nodes.database.records import valid_name
from foveate.nodes.settings.camera import CameraSettings
from foveate.pipeline.supervisor import Pipeline
from foveate.ros import messages
from foveate.ros.camera import Camera
from foveate.ros.link import Link, Packet
from foveate.settings import Settings
from foveate.stream.closing import Closing
from foveate.stream.errors import FoveateError, InputError, Report
lazy from foveate.viewer.helper import Helper

type Box = tuple[float, float, float, float]

_MOST_WAITING = 8  # requests to teach; each holds a picture in memory


class Requests(Closing):
    def __init__(self, pipeline: Pipeline, camera: Camera, link: Link, report: Report) -> None:
        self._pipeline, self._camera, self._link, self._report = pipeline, camera, link, report
        self._teacher = ThreadPoolExecutor(1, "teacher")
        self._lessons: list[Future[None]] = []

    def accept(self, packet: Packet) -> None:
        try:
            if packet.kind == "learn":
                self._pipeline.steer(learn=bytes(packet.body) == b"1")
                self._link.send("reply", b"", packet.number)
            elif packet.kind == "find":
                name = packet.message("std_msgs/msg/String").data
                self._pipeline.steer(find=name or None)
                self._answer("find", f"Looking for {name or 'nothing in particular'}.")
            else:
                self._queue_teaching(packet.message("vision_msgs/msg/Detection2D"))
        except FoveateError as error:
            if packet.kind == "learn":
                self._link.send("reply", str(error).encode(errors="replace"), packet.number)
            else:
                self._answer(packet.kind, str(error), messages.ERROR)

    def close(self) -> None:
        self._teacher.shutdown(cancel_futures=True)

    def _answer(self, request: str, sentence: str, level: int = messages.OK, **values: Any) -> None:
        self._report(sentence)
        self._link.publish("~/answers", messages.status(level, request, sentence, values))

    def _queue_teaching(self, detection: Any) -> None:
        if not self._pipeline.may_learn:
            raise InputError("This run has its database open for reading only, so it cannot learn.")
        if not detection.results:
            raise InputError("Teaching needs a name, as the class_id of the first of the results.")
        self._lessons = [lesson for lesson in self._lessons if not lesson.done()]
        if len(self._lessons) >= _MOST_WAITING:
            raise InputError(f"{_MOST_WAITING} boxes wait to be taught, so this one is not.")
        name = valid_name(detection.results[0].hypothesis.class_id)
        camera = self._pipeline.settings.camera
        picture = self._camera.recall(header_of(detection).nanoseconds)
        box = upright_box(detection.bbox, picture, camera)
        self._lessons.append(self._teacher.submit(self._teach, name, upright(picture, camera), box))

    def _teach(self, name: str, picture: Array, box: Box) -> None:
        lesson = self._pipeline.db, self._pipeline.settings, name, picture, box
        try:
            object_id = asyncio.run(_in_helper(*lesson))
        except FoveateError as error:
            self._answer("teach", str(error), messages.ERROR, name=name)
        else:
            self._answer("teach", f"Taught {name}, as object {object_id}.", name=name, id=object_id)


def upright_box(bbox: Any, picture: Array, camera: CameraSettings) -> Box:
    """A `BoundingBox2D` in the camera's own picture, as corners in the upright one."""
    middle, turn = bbox.center.position, -1 if camera.quarter_turns % 2 else 1
    if not (math.isfinite(middle.x + middle.y) and bbox.size_x > 0 and bbox.size_y > 0):
        raise InputError("Teaching needs a box: a centre, and size_x and size_y above 0.")
    height, width = picture.shape[:2]
    x, y = to_upright(middle.x - width / 2, middle.y - height / 2, camera)
    (width, height), (across, down) = (width, height)[::turn], (bbox.size_x, bbox.size_y)[::turn]
    x, y = x + width / 2, y + height / 2
    return x - across / 2, y - down / 2, x + across / 2, y + down / 2


async def _in_helper(db: Path, settings: Settings, name: str, picture: Array, box: Box) -> int:
    """Teaching loads Numba, which would hold up the frames that pass through this process."""
    helper = Helper()
    try:
        return await helper.call(_teach, db, settings, name, picture, box)
    finally:
        await helper.close()


def _teach(db: Path, settings: Settings, name: str, picture: Array, box: Box) -> int:
    with Database(db, mode="write", settings=settings) as database:
        return database.teach(name, picture, box)
