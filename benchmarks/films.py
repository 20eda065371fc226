"""Reading, writing, cutting and looping video files."""

import math
import time
from contextlib import suppress
from itertools import chain

import av
import cv2

RATE = 30
VGA, FULL_HD, ULTRA_HD = (640, 480), (1920, 1080), (3840, 2160)


def write(path, frames):
    first = next(frames)
    with av.open(path, "w") as container:
        stream = container.add_stream("h264", RATE, {"preset": "veryfast", "crf": "21"})
        stream.codec_context.height, stream.codec_context.width = first.shape[:2]
        for frame in chain([first], frames):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "bgr24")))
        container.mux(stream.encode())
    return path


def read(path):
    video = cv2.VideoCapture(str(path))
    if not video.isOpened():
        raise ValueError(f"{path} is not a video.")
    while (frame := video.read()[1]) is not None:
        yield frame


def looped(path, size):
    """Its frames at this size, without end."""
    next(read(path))  # a film without frames would loop for ever
    while True:
        yield from (cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in read(path))


def length(path):
    with av.open(path) as container:
        return container.duration / av.time_base


def frame_count(path):
    with av.open(path) as container:
        return sum(packet.size > 0 for packet in container.demux(video=0))


def lasting(film, path, seconds):
    """The film, cut or repeated to about this length without being encoded anew."""
    span, last = length(film), None
    with av.open(path, "w") as target:
        for turn in range(math.ceil(seconds / span)):
            with av.open(film) as source:
                track = source.streams.video[0]
                if not turn:
                    copy = target.add_stream_from_template(track)
                shift = turn * math.ceil(span / track.time_base) - (track.start_time or 0)
                for packet in filter(lambda each: each.size, source.demux(track)):
                    packet.pts = None if packet.pts is None else packet.pts + shift
                    # Matroska gives its first packets no decoding time.
                    packet.dts = last = last if packet.dts is None else packet.dts + shift
                    if (packet.dts or 0) * track.time_base >= seconds:
                        break
                    packet.stream = copy
                    target.mux(packet)
    return path


def decoding_seconds(film):
    """Every frame on every core, without even converting its colours."""
    start = time.perf_counter()
    with av.open(film) as container:
        track = container.streams.video[0]
        track.codec_context.thread_type = "AUTO"
        for packet in container.demux(track):
            with suppress(av.InvalidDataError):
                track.decode(packet)
    return time.perf_counter() - start
