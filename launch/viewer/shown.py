"""One frame as a page gets it."""

from typing import NamedTuple

import cv2
import msgspec
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.resizing import shrink
from foveate.stream.messages import Inspection, Layers
from foveate.stream.results import Glance, Result

JPEG_QUALITY = 80


class Shown(NamedTuple):
    """A frame with all that a page may draw on it."""

    serial: int
    result: Result
    picture: Array
    inspection: Inspection
    trail: tuple[tuple[float, Glance], ...]  # the latest fixations, each with its time

    def packet(self, side: int) -> bytes:
        """A length, that many bytes of JSON, then the JPEG: outlines travel with their picture."""
        layers = self.inspection.layers
        header = msgspec.json.encode(
            {
                "serial": self.serial,
                "result": self.result,
                "trail": self.trail,
                "layers": layers and _plain(layers),
                "evidence": self.inspection.evidence,
            },
            enc_hook=lambda array: np.round(array.astype(float), 2).tolist(),
        )
        picture = self.picture
        if (zoom := side / max(picture.shape[:2])) < 1:
            height, width = (max(1, round(length * zoom)) for length in picture.shape[:2])
            picture = shrink(picture, (width, height))
        jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
        return len(header).to_bytes(4) + header + jpeg.tobytes()


def _plain(layers: Layers) -> dict[str, object]:
    height, width = layers.saliency.shape
    return {
        "saliency": {"width": width, "height": height, "values": layers.saliency.tobytes()},
        "masks": layers.masks,
        "keypoints": layers.keypoints[:, :4],
    }
