"""An outline as it is reported: cut to the picture, boxed and rounded."""

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.boxes import box_of
from foveate.kernels.geometry.polygons import area, clip
from foveate.nodes.bearing import Bearings
from foveate.stream.results import Sighting


def sighting(
    object_id: int,
    name: str | None,
    track: int,
    confidence: float,
    outline: Array,
    size: tuple[int, int],
    bearings: Bearings,
) -> Sighting | None:
    """None if no part of the outline lies in a picture of this size."""
    x0, y0, x1, y1 = box_of(outline).tolist()
    if min(x0, y0) < 0 or x1 > size[0] or y1 > size[1]:
        outline = clip(outline, size).clip(0, size)
        if not area(outline):
            return None
    xs, ys = outline.T.astype(np.float64).round(1).tolist()
    x0, y0, x1, y1 = min(xs), min(ys), max(xs), max(ys)
    return Sighting(
        object_id,
        name,
        track,
        round(float(confidence), 3),
        (x0, y0, x1, y1),
        list(zip(xs, ys, strict=True)),
        bearings.of((x0 + x1) / 2, (y0 + y1) / 2, size),
    )
