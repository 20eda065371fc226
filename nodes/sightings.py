"""An outline as it is reported: cut to the picture, boxed and rounded."""

import numpy as np

from foveate.kernels.arrays import Array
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
    if outline.min() < 0 or (outline.max(axis=0) > size).any():
        outline = clip(outline, size).clip(0, size)
        if not area(outline):
            return None
    points = outline.astype(np.float64).round(1)
    (x0, y0), (x1, y1) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    return Sighting(
        object_id,
        name,
        track,
        round(float(confidence), 3),
        (x0, y0, x1, y1),
        [(x, y) for x, y in points.tolist()],
        bearings.of((x0 + x1) / 2, (y0 + y1) / 2, size),
    )
