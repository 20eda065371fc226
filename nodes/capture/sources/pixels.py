"""Decoded video frames as upright 8-bit BGR, with square pixels."""

import math
import threading
from functools import cache, lru_cache

import av
import cv2
import numpy as np
from av.filter import Graph

from foveate.kernels.arrays import Array
from foveate.nodes.capture.sources.images import as_bgr

_UNEVEN, _ABSURD = 0.02, 1.2  # logs of a pixel's aspect: less is rounding, and more a wrong tag
_PQ, _HLG, _BT2020 = 16, 18, 9  # code points of ITU-T H.273
_WHITE_NITS = 203  # HDR's paper white (ITU-R BT.2408)
_KNEE = 0.5  # the share of paper white above which highlights are compressed
_LINEAR_WHITE = 16383  # leaves room in 16 bits for colours outside the gamut
# Linear light, in BGR order (ITU-R BT.2087).
_BT2020_TO_BT709 = np.array(
    [[1.1187, -0.1006, -0.0182], [-0.0083, 1.1329, -0.1246], [-0.0728, -0.5876, 1.6605]]
)


class Converter:
    """Converts the frames of one stream, whose size and format may change."""

    def __init__(self, aspect: float = 1.0) -> None:
        """`aspect` is a pixel's width over its height."""
        self._aspect = aspect if _UNEVEN < abs(math.log(aspect)) < _ABSURD else None
        self._turn: tuple[bool, bool, bool] | None = None

    def __call__(self, frame: av.VideoFrame) -> Array:
        kind = frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range
        graph = _to_bgr(*kind, threading.get_ident())
        if self._turn is None:
            self._turn = _turn_of(frame)
        graph.vpush(frame)
        image: Array = graph.vpull().to_ndarray()
        if image.shape[2] == 4:
            image = as_bgr(image)
        if frame.color_trc in (_PQ, _HLG):
            image = _tone_mapped(image, frame.color_trc, frame.color_primaries)
        if self._aspect:
            image = cv2.resize(image, (math.ceil(frame.width * self._aspect), frame.height))
        return _upright(image, *self._turn)


@lru_cache(maxsize=4)  # only the cycle collector frees a graph, so a reopening must not make one
def _to_bgr(width: int, height: int, format: str, matrix: int, levels: int, thread: int) -> Graph:
    """A filter graph for one thread. Unlike `reformat`, it reuses buffers once they are free."""
    layout = av.VideoFormat(format)
    if layout.has_palette or any(part.is_alpha for part in layout.components):
        steps = ["bgra"]
    elif format.startswith("yuv420p1"):  # two vectorized steps beat one generic step
        steps = ["yuv420p", "bgr24"]
    else:
        steps = ["bgr24"]
    graph = Graph()
    graph.threads = 1
    given = f"video_size={width}x{height}:pix_fmt={format}:colorspace={matrix}:range={levels}"
    # The scaler refuses the reserved values that some encoders write for these two.
    untag = "color_primaries=unknown:color_trc=unknown"
    filters = [graph.add("buffer", f"{given}:time_base=1"), graph.add("setparams", untag)]
    for step in steps:
        filters += [graph.add("scale", "flags=bilinear"), graph.add("format", step)]
    graph.link_nodes(*filters, graph.add("buffersink")).configure()
    return graph


def _turn_of(frame: av.VideoFrame) -> tuple[bool, bool, bool]:
    """Whether the display matrix swaps the axes, and then mirrors x, and y."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, False, False
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    return (True, c < 0, b < 0) if abs(b) > abs(a) else (False, a < 0, d < 0)


def _upright(image: Array, swap: bool, mirror_x: bool, mirror_y: bool) -> Array:
    if swap:
        image = cv2.transpose(image)
    if mirror_x or mirror_y:
        image = cv2.flip(image, -1 if mirror_x and mirror_y else int(mirror_x))
    return np.ascontiguousarray(image)


def _tone_mapped(image: Array, transfer: int, primaries: int) -> Array:
    """HDR as an ordinary camera would have shown the scene."""
    to_linear, to_srgb = _tone_tables(transfer)
    light = cv2.LUT(image, to_linear)
    if primaries == _BT2020:
        light = cv2.transform(light, _BT2020_TO_BT709)
    return cv2.LUT(light, to_srgb)


@cache
def _tone_tables(transfer: int) -> tuple[Array, Array]:
    light = _nits(np.linspace(0, 1, 256), transfer) / _WHITE_NITS
    excess = np.maximum(light - _KNEE, 0)
    light = np.minimum(light, _KNEE) + excess / (1 + excess / (1 - _KNEE))
    linear = np.minimum(np.arange(65536) / _LINEAR_WHITE, 1)
    srgb = np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.rint(light * _LINEAR_WHITE).astype(np.uint16), np.rint(255 * srgb).astype(np.uint8)


def _nits(signal: Array, transfer: int) -> Array:
    """The light that a signal from 0 to 1 stands for (ITU-R BT.2100)."""
    nits: Array
    if transfer == _PQ:
        power = signal ** (1 / 78.84375)
        ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        nits = 10_000 * ratio ** (1 / 0.1593017578125)
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    return nits
