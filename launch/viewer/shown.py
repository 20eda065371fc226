"""One frame as a page gets it."""

from functools import cached_property

import cv2
import msgspec
import numpy as np

from foveate.kernels.arrays import Array
from foveate.stream.messages import Inspection, Layers
from foveate.stream.results import Result

JPEG_QUALITY = 80


class Shown:
    """It is encoded once, and only if a page asks for it."""

    def __init__(
        self, serial: int, result: Result, picture: Array, inspection: Inspection, max_side: int
    ) -> None:
        self.serial = serial
        self.result = result
        self.picture = picture
        self.inspection = inspection
        self._max_side = max_side

    @cached_property
    def packet(self) -> bytes:
        """A length, that many bytes of JSON, then the JPEG: outlines travel with their picture."""
        layers = self.inspection.layers
        header = msgspec.json.encode(
            {
                "serial": self.serial,
                "result": self.result,
                "layers": layers and _plain(layers),
                "evidence": self.inspection.evidence,
            },
            enc_hook=lambda array: np.round(array.astype(float), 2).tolist(),
        )
        picture = self.picture
        if (zoom := self._max_side / max(picture.shape[:2])) < 1:
            height, width = (max(1, round(side * zoom)) for side in picture.shape[:2])
            picture = cv2.resize(picture, (width, height))
        jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
        return len(header).to_bytes(4) + header + jpeg.tobytes()


def _plain(layers: Layers) -> dict[str, object]:
    height, width = layers.saliency.shape
    return {
        "saliency": {"width": width, "height": height, "values": layers.saliency.tobytes()},
        "masks": layers.masks,
        "keypoints": layers.keypoints[:, :4],
    }
