"""Pairing a recording's pictures with their depth, from a folder or from a bag's topic."""

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from foveate.kernels.arrays import Array
from foveate.nodes.capture.depth import NO_OPTICS, check_aligned
from foveate.nodes.capture.sources.bag import image_connections, open_reader
from foveate.nodes.capture.sources.depth_folder import DepthFolder
from foveate.nodes.capture.sources.feed import Feed, Shot, Shots
from foveate.nodes.capture.sources.ros_images import depth_image, header_of
from foveate.nodes.ros import message_types
from foveate.nodes.settings.camera import CameraSettings
from foveate.nodes.settings.source import SourceSettings
from foveate.stream.closing import Closing
from foveate.stream.errors import FoveateError, InputError, Report


def open_with_depth(
    open_feed: Callable[[], Feed],
    bag: Path | None,
    settings: SourceSettings,
    camera: CameraSettings,
    report: Report,
) -> Feed:
    with ExitStack() as opened:
        depths = _open_depths(bag, settings)
        opened.push(depths)
        feed = opened.enter_context(closing(open_feed()))
        if feed.endless:
            raise InputError(f"{feed.name} is live, so recorded depth cannot be paired with it.")
        shots = _paired(feed, depths, camera, report, opened.pop_all())
    return Feed(feed.name, shots, f"{feed.format} with depth", feed.rate, feed.total)


def _open_depths(bag: Path | None, settings: SourceSettings) -> DepthFolder | _DepthTopic:
    name = str(settings.depth)
    if bag and not Path(name).is_dir():
        return _DepthTopic(bag, name, settings.depth_skew)
    return DepthFolder(Path(name), settings.depth_skew)


def _paired(
    feed: Feed,
    depths: DepthFolder | _DepthTopic,
    camera: CameraSettings,
    report: Report,
    opened: ExitStack,
) -> Shots:
    told = False
    with opened:
        for number, shot in enumerate(feed):
            info = shot.camera_info or depths.camera_info
            if not (info or camera.has_optics):
                raise InputError(f"Depth {NO_OPTICS}")
            depth = depths.partner(shot, number)
            if depth is not None:
                check_aligned(depth, shot.image)
            elif not told:
                told = True
                report(
                    f"Frame {number} of {feed.name} has no partner in {depths.name}. "
                    "Such frames go without depth."
                )
            yield shot._replace(depth=depth, camera_info=info)


class _DepthTopic(Closing):
    """A bag's depth topic, read one message ahead so that the nearest stamp can be chosen."""

    camera_info = None

    def __init__(self, bag: Path, topic: str, skew: float) -> None:
        message_types()  # raises if rosbags is not installed
        self._reader, self._skew = open_reader(bag, str(bag)), skew
        self.name = f"{topic} within {1000 * skew:g} ms"
        self._topic = f"The depth topic {topic}"
        try:
            self._connections = image_connections(self._reader, str(bag), topic, setting="depth")
            self._messages = self._read()
            self._nearest, self._next = next(self._messages), next(self._messages, None)
        except BaseException:
            self.close()
            raise

    def partner(self, shot: Shot, _: int) -> Array | None:
        time = shot.stamp or 0.0
        while self._next and abs(self._next[0] - time) <= abs(self._nearest[0] - time):
            self._nearest, self._next = self._next, next(self._messages, None)
        stamp, message = self._nearest
        return depth_image(message, self._topic) if abs(stamp - time) <= self._skew else None

    def close(self) -> None:
        self._reader.close()

    def _read(self) -> Generator[tuple[float, Any]]:
        try:
            for connection, received, data in self._reader.messages(self._connections):
                message = message_types().deserialize_cdr(data, connection.msgtype)
                yield (header_of(message).nanoseconds or received) / 10**9, message
        except Exception:
            raise FoveateError(f"{self._topic} is damaged or cut off.") from None
