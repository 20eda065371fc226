"""Whether a picture shows a view's colours and details where a pose says that it should.

A part that bears no resemblance may be hidden, so it proves nothing. What gives a look-alike away
is the same pattern in another colour, or another pattern in the same colours amid what agrees.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from foveate.kernels.appearance import CELL, SLACK, Windows, measure_windows, rectify
from foveate.kernels.arrays import Array
from foveate.kernels.geometry import inside, project, rectangle, similarity, zoom_at
from foveate.nodes.search.colour import colour_errors
from foveate.nodes.views import View, centrality, focus

PATCH_PIXELS = 14_000  # at which a view is compared: more reads smaller words, more slowly
TEXTURED = 2.5  # grey levels of detail in a window
PRINTED = 8.0  # the same, of legible print
AGREES = 0.7  # correlation
DIFFERS = 0.62  # correlation
OTHER_COLOUR = (0.9, 1.6)  # the errors from which a colour may be, and surely is, another
BEYOND_EDGE = 0.35  # how much a window outside the picture counts against the share that agrees
MIN_WINDOWS = 12  # that agree; chance gives fewer
MIN_SHARE = 0.3  # that agrees; a logo that a whole brand shares gives less
MIN_SHARE_UNBOUNDED = 0.17  # for a view that is partly background
MAX_RECOLOURED = 0.16  # share of what agrees
FAITHFUL = 0.8  # the median correlation from which a flaw is not put down to depth or blur
CLOSE = 0.87  # the same, of the windows around that flaw
WORD_WINDOWS = 3  # altered side by side


@dataclass(frozen=True, slots=True, eq=False)
class Likeness:
    """Shares are of the view's textured windows."""

    share: float = 0.0  # that agrees in pattern
    recoloured: float = 0.0  # the share of those in another colour
    colour_error: float = 0.0  # their mean, where 1 is just another colour
    altered: bool = False  # a word or an emblem differs
    needed: float = MIN_SHARE
    area: float = 0.0  # square pixels of the picture that agree
    agreeing: Array = field(default_factory=lambda: np.zeros((1, 1), np.bool_))  # by window
    weights: Array = field(default_factory=lambda: np.zeros((1, 1)))  # of each, in the share
    pose: Array = field(default_factory=lambda: np.eye(3))  # from (column, row) to the picture

    @property
    def score(self) -> float:
        """From 0 to 1, to rank look-alikes."""
        return self.share * self._hue * (0.5 if self.altered else 1.0)

    @property
    def evidence(self) -> float:
        """Like `score`, but a view of a whole object outranks a view of its part."""
        return self.area * self._hue**2

    @property
    def _hue(self) -> float:
        return float(np.exp(-(self.colour_error**2)))

    @property
    def resembles(self) -> bool:
        """Whether more agrees in pattern than chance would give."""
        return self.share >= self.needed / 2 and np.count_nonzero(self.agreeing) >= MIN_WINDOWS

    @property
    def differs(self) -> bool:
        """Whether there is evidence of another object, and not just too little of this one."""
        return self.resembles and (self.altered or self.recoloured > MAX_RECOLOURED)

    @property
    def same(self) -> bool:
        return self.resembles and self.share >= self.needed and not self.differs

    def explains(self, points: Array) -> Array:
        """Which of the picture's points lie in a window that agrees."""
        grid = project(np.linalg.inv(self.pose), points) + 0.5
        within = inside(rectangle(0, 0, *self.agreeing.shape[::-1]), grid)
        columns, rows = grid[within].T.astype(np.intp)
        within[within] = self.agreeing[rows, columns]
        return within

    def behind(self, others: list[Likeness]) -> Likeness:
        """The likeness if what the others explain is known to hide this object."""
        missed = np.nonzero(~self.agreeing & (self.weights > 0))
        points = project(self.pose, np.transpose(missed[::-1]))
        hidden = np.any([other.explains(points) for other in others], axis=0)
        excused = float(self.weights[missed][hidden].sum())
        return replace(self, share=min(1.0, self.share / max(1 - excused, 0.4)))


def compare(view: View, picture: Array, pose: Array) -> Likeness:
    """Compare a view with a BGR picture, where `pose` takes the view to the picture."""
    x, y, width, height = cv2.boundingRect(view.outline)
    zoom = zoom_at(pose, x + width / 2, y + height / 2)
    step = max((width * height / PATCH_PIXELS) ** 0.5, 1.0, 1 / max(zoom, 1e-6))
    if not (np.isfinite(pose).all() and min(width, height) >= 3 * CELL * step):
        return Likeness()
    columns, rows = (round(side / step / CELL) for side in (width, height))
    size = columns * CELL + 2 * SLACK, rows * CELL + 2 * SLACK
    to_view = similarity(step, x - SLACK * step, y - SLACK * step)
    windows = measure_windows(
        rectify(view.image, to_view, size), rectify(picture, pose @ to_view, size)
    )
    first_centre = SLACK + CELL - 0.5
    grid = to_view @ similarity(CELL, first_centre, first_centre)
    own, shown, weights = _layout(view, picture, grid, pose, rows, columns)
    textured = own & (windows.stored_contrast > TEXTURED)
    agreeing = textured & shown & (windows.correlation > AGREES)
    if not agreeing.any():
        return Likeness()
    window_area = (zoom * step * CELL) ** 2
    # From close up, it is no flaw that the rest of the view is out of the picture.
    filled = min(1.0, np.count_nonzero(own & shown) * window_area / picture[..., 0].size)
    counted = weights * textured * np.where(shown, 1.0, BEYOND_EDGE * (1 - filled))
    counted /= counted.sum()
    errors = colour_errors(windows.stored_tones, windows.live_tones, agreeing)
    worse, votes = errors[agreeing], counted[agreeing]
    share = float(votes.sum())
    return Likeness(
        share=share,
        recoloured=float(votes @ np.interp(worse, OTHER_COLOUR, (0, 1))) / share,
        colour_error=float(votes @ np.minimum(worse, 2)) / share,
        altered=_altered(windows, own & shown, agreeing, errors),
        needed=MIN_SHARE_UNBOUNDED if focus(view.outline, view.taught).any() else MIN_SHARE,
        area=float((weights * windows.correlation)[agreeing].sum()) * window_area,
        agreeing=agreeing,
        weights=counted,
        pose=pose @ grid,
    )


def _layout(
    view: View, picture: Array, grid: Array, pose: Array, rows: int, columns: int
) -> tuple[Array, Array, Array]:
    """For each window: whether it is in the outline, whether in the picture, and its weight."""
    cells = project(grid, np.indices((columns, rows)).T - 0.5)
    frame = rectangle(0, 0, picture.shape[1] - 1, picture.shape[0] - 1)
    within = np.array([inside(view.outline, cells), inside(frame, project(pose, cells))])
    within = within.reshape(2, rows, columns)
    within = within[:, 1:] & within[:, :-1]
    own, shown = within[:, :, 1:] & within[:, :, :-1]
    corners = cells.reshape(rows, columns, 2)
    middles = (corners[1:, 1:] + corners[:-1, :-1]) / 2
    return own, shown, centrality(focus(view.outline, view.taught), middles)


def _altered(windows: Windows, seen: Array, agreeing: Array, errors: Array) -> bool:
    """Whether other print, in the same colours, lies amid parts that agree closely.

    A finger reaches in from the edge, and glare or blur takes contrast away, so neither counts.
    """
    correlation, stored, live = windows[:3]
    textured = seen & (stored > TEXTURED)
    if 2 * np.count_nonzero(correlation[textured] > FAITHFUL) < np.count_nonzero(textured):
        return False
    live = live * (stored[agreeing].sum() / live[agreeing].sum())
    low, high = np.minimum(stored, live), np.maximum(stored, live)
    flawed = seen & (correlation < AGREES) & (high > 1.5 * TEXTURED)
    printed = flawed & (low > PRINTED) & (low > 0.55 * high) & (errors < 1)
    other = printed & (correlation < DIFFERS)
    if np.count_nonzero(other) < WORD_WINDOWS:
        return False
    labels = cv2.connectedComponents(flawed.view(np.uint8))[1]
    inner = cv2.erode(seen.view(np.uint8), None, borderValue=(0,)).view(np.bool_)
    for label in np.flatnonzero(np.bincount(labels[other]) >= WORD_WINDOWS):
        flaw = labels == label
        if inner[flaw].all() and printed[flaw].mean() >= 0.4:
            near = cv2.dilate(flaw.view(np.uint8), None, iterations=2).view(np.bool_)
            ring = correlation[near & textured & ~flaw]
            if 2 * np.count_nonzero(ring > CLOSE) > len(ring):
                return True
    return False
