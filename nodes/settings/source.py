"""Settings of the frame source."""

from typing import Annotated, Literal

from msgspec import Meta

from foveate.nodes.settings.section import Section

Pixels = Annotated[int, Meta(ge=1, le=8192)]
Seconds = Annotated[float, Meta(gt=0, le=3600)]


class SourceSettings(Section, frozen=True):
    # Width and height to ask a camera for. It gives the nearest that it has.
    size: tuple[Pixels, Pixels] | None = None
    # Frames a second: asked of a camera, and assumed for pictures that carry no times (30).
    rate: Annotated[float, Meta(ge=0.01, le=1000)] | None = None
    # The four-letter pixel format to ask a camera for. MJPG allows more frames a second over USB;
    # YUYV is uncompressed.
    format: Annotated[str, Meta(pattern=r"\A[ -~]{4}\Z")] = "MJPG"
    # Wait for a camera or stream that is absent at the start, instead of refusing to run.
    wait: bool = False
    # Seconds that a camera or stream may take to give its first frame. More suits rare key frames.
    open_timeout: Seconds = 10.0
    # Seconds without a frame before a camera or stream is reopened. More suits a poor network.
    stall_timeout: Seconds = 3.0
    # Seconds of identical frames, up to a key frame, before a camera or stream is reopened;
    # 0 allows them for ever.
    freeze_timeout: Annotated[float, Meta(ge=0, le=3600)] = 5.0
    # How RTSP carries frames. TCP loses none; UDP has less delay on a poor network.
    transport: Literal["tcp", "udp"] = "tcp"
    # Check the certificate of an https:// or rtsps:// source. A camera's own is rarely valid.
    verify_tls: bool = True
    # The image topic of a ROS 2 bag that has several.
    topic: str | None = None
    # Depth that is aligned with the picture: a folder of 16-bit PNGs in millimetres, or a topic.
    depth: Annotated[str, Meta(min_length=1)] | None = None
    # Seconds by which a picture and its depth may differ. More pairs more frames, and misplaces
    # what moves.
    depth_skew: Annotated[float, Meta(ge=0, le=10)] = 0.02
    # Play a file again and again.
    loop: bool = False
    # A video file in which to save the frames and their times, without loss.
    record: Annotated[str, Meta(min_length=1)] | None = None
