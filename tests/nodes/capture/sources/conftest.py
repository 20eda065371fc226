"""Small videos whose frames show their own number, and ways to read and to await a source."""

import shutil
import time
from fractions import Fraction

import av
import numpy as np
import pytest

from foveate.nodes.capture.sources.opening import open_source
from foveate.nodes.settings.source import SourceSettings


class Films:
    """Frame n is noise beside a band of the grey level 6 n."""

    def __init__(self, folder):
        self.folder = folder

    @staticmethod
    def picture(number, size=(96, 64)):
        image = np.random.default_rng(number).integers(0, 256, (*size[::-1], 3), np.uint8)
        image[:, :32] = 6 * number % 240
        return image

    @staticmethod
    def numbers(frames):
        return [round((frame.image[:, :16].mean() + 0.8) / 6) for frame in frames]

    def write(self, name, pictures=30, *, codec="libx264", ticks=None, prepare=None, **layout):
        """`ticks` are the frames' times in thirtieths of a second."""
        if isinstance(pictures, int):
            pictures = [self.picture(number) for number in range(pictures)]
        path = self.folder / name
        with av.open(f"file:{path}", "w", options=layout) as container:
            stream = container.add_stream(codec, 30, {"bf": "0", "g": "10"})
            encoder = stream.codec_context
            encoder.height, encoder.width = pictures[0].shape[:2]
            encoder.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
            if prepare:
                prepare(stream)
            for number, picture in enumerate(pictures):
                frame = av.VideoFrame.from_ndarray(picture, "bgr24")
                frame.pts, frame.time_base = ticks[number] if ticks else number, Fraction(1, 30)
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        return path


class Reader:
    """Opens sources, and keeps their frames and reports."""

    def __init__(self):
        self.reports = []
        self.frames = []

    def open(self, spec, *, realtime=False, skip=0, **settings):
        settings = SourceSettings(**settings)
        return open_source(spec, settings, realtime=realtime, skip=skip, report=self.reports.append)

    def all(self, spec, **options):
        self.frames = []
        with self.open(spec, **options) as source, pytest.raises(EOFError):
            self.until(source, lambda: False)
        return self.frames

    def until(self, source, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.reports
            if frame := source.read(0.05):
                self.frames.append(frame)

    def take(self, source, count):
        wanted = len(self.frames) + count
        self.until(source, lambda: len(self.frames) == wanted)
        return self.frames[-count:]

    def said(self, words):
        return any(words in report for report in self.reports)


@pytest.fixture
def films(tmp_path):
    return Films(tmp_path)


@pytest.fixture
def reader():
    return Reader()


@pytest.fixture(scope="session")
def ffmpeg():
    if not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not on PATH")
    return ["ffmpeg", "-nostdin", "-v", "error"]
