"""Whether a picture shows a view's colours and details where a pose says that it should.

A part that bears no resemblance may be hidden, so it proves nothing. What gives a look-alike away
is a part with the same pattern in another colour, or another pattern amid what agrees.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from foveate.kernels.appearance import CELL, SLACK, cell_means, correlate, rectify
from foveate.kernels.arrays import Array
from foveate.kernels.geometry import inside, project, rectangle, similarity, zoom_at
from foveate.nodes.views import View

PATCH_PIXELS = 14_000
TEXTURED = 2.5  # grey levels of detail in a window
AGREES = 0.65  # correlation
DIFFERS = 0.5
DARK = 24.0  # grey levels added before taking logarithms, so that noise in the dark has no colour
MAX_CAST = 0.45  # the most that the light shifts a colour, as a log ratio of two channels
OTHER_COLOUR = 0.25  # the same, for what is left once the light is allowed for
_LOGS = np.log(np.arange(256, dtype=np.float32) + DARK)
_OPPONENTS = np.array([[0, -1, 1], [0.7, -0.35, -0.35]], np.float32)
_WINDOW = np.ones((2, 2), np.uint8)


@dataclass(frozen=True, slots=True)
class Likeness:
    agreeing: float = 0.0
    recoloured: float = 0.0
    altered: float = 0.0
    area: float = 0.0
    windows: int = 0

    @property
    def score(self) -> float:
        return self.agreeing * (1 - self.recoloured)

    @property
    def same(self) -> bool:
        return self.agreeing > 0.25 and self.recoloured < 0.3


def compare(view: View, picture: Array, pose: Array, part: Array | None = None) -> Likeness:
    """Compare the view, or a polygon that is `part` of it, with the picture under `pose`."""
    outline = view.outline if part is None else part
    x, y, width, height = cv2.boundingRect(outline)
    zoom = zoom_at(pose, x + width / 2, y + height / 2)
    step = max((width * height / PATCH_PIXELS) ** 0.5, 1.0, 1 / max(zoom, 1e-6))
    columns, rows = (round(side / step / CELL) for side in (width, height))
    if min(columns, rows) < 2:
        return Likeness()
    size = columns * CELL + 2 * SLACK, rows * CELL + 2 * SLACK
    to_view = similarity(step, x - SLACK * step, y - SLACK * step)
    stored, live = rectify(view.image, to_view, size), rectify(picture, pose @ to_view, size)
    usable = _usable_cells(outline, to_view, pose, picture, rows, columns)
    correlation, contrast, _ = correlate(stored, live)
    whole = _windows(usable) == 4
    textured = whole & (contrast > TEXTURED)
    agreeing = textured & (correlation > AGREES)
    a, b = cell_means(stored), cell_means(live)
    count = np.count_nonzero(agreeing)
    if not count:
        return Likeness()
    shift = cv2.transform(cv2.LUT(b, _LOGS) - cv2.LUT(a, _LOGS), _OPPONENTS)
    trusted = cv2.dilate(np.pad(agreeing, (0, 1)).view(np.uint8), _WINDOW).view(np.bool_)
    cast = np.median(shift[trusted], axis=0).clip(-MAX_CAST, MAX_CAST)
    other = np.hypot(*(shift[trusted] - cast).T) > OTHER_COLOUR
    return Likeness(
        count / np.count_nonzero(textured),
        float(other.mean()),
        0.0,
        count * (step * zoom * CELL) ** 2,
        count,
    )


def _usable_cells(
    outline: Array, to_view: Array, pose: Array, picture: Array, rows: int, columns: int
) -> Array:
    """The cells that lie in both the outline and the picture."""
    to_view = to_view @ similarity(CELL, SLACK + CELL / 2 - 0.5, SLACK + CELL / 2 - 0.5)
    centres = project(to_view, np.mgrid[:columns, :rows].T)
    frame = rectangle(0, 0, picture.shape[1] - 1, picture.shape[0] - 1)
    usable = inside(outline, centres) & inside(frame, project(pose, centres))
    return usable.reshape(rows, columns)


def _windows(cells: Array) -> Array:
    """The sum over each window's four cells."""
    pairs = cells[:-1].astype(np.float32) + cells[1:]
    return pairs[:, :-1] + pairs[:, 1:]
