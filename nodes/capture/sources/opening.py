"""From what a user gives as the source to an open one. Decoders are imported only when used."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from foveate.nodes.outputs.writable import check_writable
from foveate.nodes.settings.camera import CameraSettings
from foveate.nodes.settings.source import SourceSettings
from foveate.stream.errors import InputError
lazy from foveate.nodes.capture.sources import (
    bag,
    camera,
    demo,
    depth,
    images,
    network,
    stills,
    video,
)
lazy from foveate.nodes.capture.sources.feed import Feed
lazy from foveate.nodes.capture.sources.live import Paced, Watched
lazy from foveate.nodes.capture.sources.pushed import LiveFrames
lazy from foveate.nodes.capture.sources.recording import Recorder
lazy from foveate.nodes.capture.sources.source import Replay, Source
lazy from foveate.nodes.database.visits import fingerprint
lazy from foveate.stream.errors import Report

type _Readable = int | str | os.PathLike[str] | Iterable[object]
type Spec = _Readable | LiveFrames

DEMO = "demo:"
STDIN = "-"
_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+]+://")
_CAMERA_NUMBER = re.compile(r"[0-9]{1,3}")
_BAG_SUFFIXES = (".mcap", ".db3")


def describe(spec: Spec) -> str:
    """A source's name for people, without any password."""
    if isinstance(spec, int):
        return f"Camera {spec}"
    if not isinstance(spec, str | os.PathLike):
        return _given_name(spec) or "The given frames"
    text = os.fspath(spec)
    if _CAMERA_NUMBER.fullmatch(text) and isinstance(spec, str):
        return f"Camera {text}"
    if text in (DEMO, STDIN):
        return "The demo scene" if text == DEMO else "Standard input"
    return text if ":" not in text or os.path.lexists(text) else _without_secrets(text)


def open_source(
    spec: Spec,
    settings: SourceSettings,
    *,
    report: Report,
    realtime: bool = False,
    skip: float = 0,
    camera: CameraSettings | None = None,
) -> Source:
    """Open a source, or raise `InputError`. `report` is told of trouble, from any thread.

    A `realtime` file starts at the time `skip`, so that a restarted run can go on where it was.
    """

    if settings.record:
        check_writable(Path(settings.record))
    name, camera = describe(spec), camera or CameraSettings()
    if isinstance(spec, str) and _CAMERA_NUMBER.fullmatch(spec):
        spec = int(spec)
    try:
        source = _source(spec, name, settings, realtime, report, skip, camera)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from None
    source.camera, source.report = camera, report
    source.name = name if isinstance(spec, int | str | os.PathLike) else _given_name(spec)
    if isinstance(spec, str | os.PathLike) and spec not in (DEMO, STDIN):
        with suppress(OSError):
            if Path(spec).is_file() or Path(spec).is_dir():
                source.fingerprint = fingerprint(Path(spec), settings.topic)
    if settings.record:
        source.recorder = Recorder(Path(settings.record), report, camera)
    return source


def _given_name(spec: Spec) -> str | None:
    return spec.name if isinstance(spec, LiveFrames) else None


def _without_secrets(url: str) -> str:
    """A URL without its login and query.

    It errs towards hiding too much, as a password may hold any character and a URL be mistyped.
    """
    scheme = re.match(r"[a-zA-Z][a-zA-Z0-9+]*:/+|", url)
    assert scheme
    rest = url[scheme.end() :]
    login = rest.rfind("@") + 1
    secret = re.search(r"[?;]|(pass\w*|pwd|token|key|auth\w*)=", rest, re.IGNORECASE)
    end = secret.end() if secret else len(rest)
    if end < login:  # either the password holds a "?", or the query holds an "@"
        return f"{scheme[0]}***"
    return f"{scheme[0]}{'***@' if login else ''}{rest[login:end]}{'***' if secret else ''}"


def _source(
    spec: Spec,
    name: str,
    settings: SourceSettings,
    realtime: bool,
    report: Report,
    skip: float,
    optics: CameraSettings,
) -> Source:
    if not isinstance(spec, int | str) and isinstance(spec, LiveFrames):
        return spec.open(settings)
    opener = partial(_open_feed, spec, name, settings, realtime, report)
    if settings.depth:
        if _is_camera(spec):
            raise InputError(f"{name} is live, so recorded depth cannot be paired with it.")
        path = Path(spec) if isinstance(spec, str | os.PathLike) else None
        bag_path = path if path and is_bag(path) else None
        opener = partial(depth.open_with_depth, opener, bag_path, settings, optics, report)
    again = opener if _can_reopen(spec) else None
    try:
        feed = opener()
    except InputError as error:
        if settings.wait and (_is_camera(spec) or _is_url(spec)):
            return Watched(error, opener, name, settings, report)
        raise
    if feed.endless:
        return Watched(feed, again, name, settings, report)
    again = again if settings.loop else None
    return Paced(feed, again, skip) if realtime else Replay(feed, again)


def _is_url(spec: Spec) -> bool:
    return isinstance(spec, str) and bool(_URL.match(spec))


def _is_camera(spec: Spec) -> bool:
    if not isinstance(spec, str | os.PathLike):
        return isinstance(spec, int)
    path = Path(spec)
    unplugged = path.is_relative_to("/dev") and not path.is_relative_to("/dev/shm")
    return path.is_char_device() or (unplugged and not path.exists())


def _can_reopen(spec: Spec) -> bool:
    if isinstance(spec, str | os.PathLike):
        return spec != STDIN and (_is_url(spec) or not Path(spec).is_fifo())
    return isinstance(spec, int | list | tuple)


def _open_feed(
    spec: _Readable, name: str, settings: SourceSettings, realtime: bool, report: Report
) -> Feed:

    if isinstance(spec, int):
        return camera.open_camera(spec, name, settings, report)
    if not isinstance(spec, str | os.PathLike):
        return stills.open_arrays(spec, name, settings.rate)
    if spec == DEMO:
        return demo.open_demo(name)
    if spec == STDIN:
        return video.open_pipe(None, name, settings, report, live=realtime)
    if _is_url(spec):
        return network.open_url(str(spec), name, settings, report)
    if not spec:
        raise InputError("The source's name is empty.")
    try:
        if _is_camera(spec):
            return camera.open_camera(os.fspath(spec), name, settings, report)
        if Path(spec).is_fifo():
            return video.open_pipe(Path(spec), name, settings, report, live=realtime)
        return _open_path(Path(spec), name, settings, report)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from None


def _open_path(path: Path, name: str, settings: SourceSettings, report: Report) -> Feed:

    path.stat()  # fail here, under `name`: a missing file may be a mistyped URL with a password
    suffix = path.suffix.lower()
    if is_bag(path):
        return bag.open_bag(path, name, settings.topic, depth=settings.depth)
    if path.is_dir():
        return stills.open_photos(images.list_images(path), name, settings.rate, report)
    if suffix in images.IMAGE_SUFFIXES and suffix != ".gif":
        return stills.open_photos([path], name, settings.rate, report)
    return video.open_file(path, name, settings, report)


def is_bag(path: Path) -> bool:
    """Whether it is a ROS 2 bag's folder, or one of its files."""
    if path.suffix.lower() in _BAG_SUFFIXES:
        return True
    return path.is_dir() and any(f.suffix in (*_BAG_SUFFIXES, ".zstd") for f in path.iterdir())
