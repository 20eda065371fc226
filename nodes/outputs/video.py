"""The annotated video, as H.264 that plays in a browser."""

from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from foveate.kernels.arrays import Array
from foveate.nodes.capture.sources.h264 import H264Writer, is_mp4
from foveate.nodes.outputs.drawing import annotate
from foveate.nodes.outputs.kinds import VIDEO, VIDEO_MARK
from foveate.nodes.outputs.sink import Sink
from foveate.nodes.outputs.writable import check_writable
from foveate.stream.errors import FoveateError, InputError
from foveate.stream.messages import Recognized

_OPTIONS = {"preset": "superfast", "crf": "21"}
_MAX_SIDE = 4096  # pixels; the most that hardware decoders play


class VideoOut(Sink):
    """Needs results that carry their picture. The first one sets the video's size."""

    def __init__(self, path: Path | str) -> None:
        self._path = Path(path)
        if not is_mp4(self._path) and self._path.suffix.lower() != ".mkv":
            raise InputError(f"The video {path} is H.264, so name it .mp4, .mov or .mkv.")
        check_writable(self._path, VIDEO)
        self._writer: H264Writer | None = None
        self._reformatter = VideoReformatter()
        self._size = (0, 0)
        self._start = 0.0

    def write(self, recognized: Recognized) -> None:
        if recognized.picture is None:
            raise ValueError("VideoOut needs results with pictures: set Controls.filming.")
        result = recognized.result
        try:
            if self._writer is None:
                self._size, self._start = _video_size(*result.size), result.time
                self._writer = H264Writer(self._path, "libx264", _OPTIONS, VIDEO_MARK)
            picture = _fitted(annotate(recognized.picture, result), *self._size)
            self._writer.write(self._yuv(picture), result.time - self._start)
        except av.FFmpegError as error:
            raise self._failure(error) from None

    def close(self) -> None:
        try:
            if self._writer:
                self._writer.close()
        except av.FFmpegError as error:
            raise self._failure(error) from None

    def _yuv(self, picture: Array) -> av.VideoFrame:
        return self._reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(picture, "bgr24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )

    def _failure(self, error: av.FFmpegError) -> FoveateError:
        return FoveateError(f"Cannot write to {self._path}: {error.strerror}.")


def _video_size(width: int, height: int) -> tuple[int, int]:
    """The picture's size within `_MAX_SIDE`, made even, as browsers play only even sizes."""
    zoom = min(1, _MAX_SIDE / max(width, height))
    width, height = max(round(width * zoom), 1), max(round(height * zoom), 1)
    return width + width % 2, height + height % 2


def _fitted(picture: Array, width: int, height: int) -> Array:
    """The picture in the video's size, with black bars if it has another shape."""
    rows, columns = picture.shape[:2]
    if (columns + columns % 2, rows + rows % 2) == (width, height):
        return cv2.copyMakeBorder(picture, 0, rows % 2, 0, columns % 2, cv2.BORDER_REPLICATE)
    zoom = min(width / columns, height / rows)
    columns, rows = max(round(columns * zoom), 1), max(round(rows * zoom), 1)
    left, top = (width - columns) // 2, (height - rows) // 2
    canvas = np.zeros((height, width, 3), np.uint8)
    canvas[top : top + rows, left : left + columns] = cv2.resize(
        picture, (columns, rows), interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    )
    return canvas
