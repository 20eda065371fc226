"""Between masks and outlines."""

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import as_points

_SPECK = 0.12  # of the largest piece's area
_ERROR = 0.7  # pixels by which an outline is simplified
_BITS = 4  # of a pixel, in drawing


def trace(mask: Array) -> Array | None:
    """One polygon round a uint8 mask. Pieces that a finger or a glare has parted are bridged."""
    pieces = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    areas = [cv2.contourArea(piece) for piece in pieces]
    if not pieces or max(areas) < 4:
        return None
    main, *others = (pieces[n] for n in np.argsort(areas)[::-1] if areas[n] > _SPECK * max(areas))
    if others:
        joined = cv2.drawContours(np.zeros_like(mask), [main, *others], -1, (1,), cv2.FILLED)
        for other in others:
            gaps = np.linalg.norm(main - other[:, 0], axis=2)
            ours, theirs = np.unravel_index(gaps.argmin(), gaps.shape)
            cv2.line(joined, main[ours, 0].tolist(), other[theirs, 0].tolist(), (1,), 3)
        main = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][0]
    outline = as_points(cv2.approxPolyDP(main, _ERROR, True))
    return outline if len(outline) > 2 else None


def fill(outline: Array, shape: tuple[int, ...]) -> Array:
    """The uint8 mask of a polygon."""
    corners = np.rint(outline * 2**_BITS).astype(np.int32)
    return cv2.fillPoly(np.zeros(shape[:2], np.uint8), [corners], (1,), shift=_BITS)
