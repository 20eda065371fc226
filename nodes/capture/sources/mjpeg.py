"""A camera's JPEG frames.

OpenCV's own decoding prints a warning for each padded frame, passes a cut one as whole, and gives
the previous picture for one that is garbage. FFmpeg is silent, and can be told to be strict.
"""

import av

from foveate.kernels.arrays import Array
from foveate.nodes.capture.sources.decoder import MAX_VIDEO_PIXELS
from foveate.nodes.capture.sources.pixels import Converter

_START_OF_SCAN, _END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"
_UNFILLED = bytes(32)


class JpegFrames:
    def __init__(self) -> None:
        self._convert = Converter()
        self._decoder = av.VideoCodecContext.create("mjpeg", "r")
        self._decoder.options = {"err_detect": "explode", "max_pixels": str(MAX_VIDEO_PIXELS)}
        self._decoder.thread_count = 1

    def decode(self, data: bytes) -> Array | None:
        """The picture, or None if it is not whole."""
        # Zeros decode without an error, so a cut frame in a cleared buffer needs its own check.
        ended = data.rfind(_END_OF_IMAGE) > data.rfind(_START_OF_SCAN)
        if not data or (data.endswith(_UNFILLED) and not ended):
            return None
        try:
            frames = self._decoder.decode(av.Packet(data))
            return self._convert(frames[0]) if frames else None
        except av.FFmpegError:
            return None
