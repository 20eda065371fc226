"""Whether a picture shows a view's colours and details where a pose says that it should.

A part that bears no resemblance may be hidden, so it proves nothing. What gives a look-alike away
is the same pattern in another colour, or another pattern where nothing can be in front.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import project, rectangle, zoom_at
from foveate.kernels.geometry.polygons import inside, marked
from foveate.kernels.matching.appearance import Patch, correlate, rectify
from foveate.kernels.matching.colour import colour_errors, is_grey
from foveate.nodes.database.view import View, focus
from foveate.nodes.search.mismatch import AGREES, TEXTURED, other_panel, other_word, uncovered
from foveate.nodes.search.templates import template, whole_windows

OTHER_COLOUR = (0.9, 1.6)  # the errors from which a colour may be, and surely is, another
BEYOND_EDGE = 0.35  # how much a window outside the picture counts against the share that agrees
MIN_WINDOWS = 12  # that agree; chance gives fewer
VOUCHED = 0.075  # the share that is enough if keypoints are the proof
RESEMBLES = 0.4  # of the share that is needed: more than chance gives
_ALTERED_SCORE = 0.5  # the factor on the score of a view whose print differs somewhere
_LEAST_VISIBLE = 0.4  # share of a view that counts as visible, so that a sliver cannot prove it
_WORST_COLOUR = 2  # the cap on one window's colour error, so that a few cannot decide the mean


class Standard(NamedTuple):
    share: float  # that must agree; a logo that a whole brand shares gives less
    recoloured: float  # the most of that share which may be in another colour
    flat: float  # the share from which the object is flat enough to read its words


OUTLINED = Standard(share=0.3, recoloured=0.16, flat=0.5)
# All of an agreed outline matched between taught photos, so a large mismatch means a look-alike.
AGREED = OUTLINED._replace(share=0.65)
# A whole photo is partly background, and may be of something deep and unevenly lit, like a house.
UNBOUNDED = Standard(share=0.23, recoloured=0.22, flat=0.8)


@dataclass(frozen=True, slots=True, eq=False)
class PhotometricScore:
    """Shares are of the view's textured windows."""

    share: float = 0.0  # that agrees in pattern
    recoloured: float = 0.0  # the share of those in another colour
    colour_error: float = 0.0  # their mean, where 1 is just another colour
    altered: bool = False  # a word, an emblem or a panel differs
    standard: Standard = OUTLINED
    area: float = 0.0  # square pixels of the picture that agree
    agreeing: Array = field(default_factory=lambda: np.zeros((1, 1), np.bool_))  # by window
    weights: Array = field(default_factory=lambda: np.zeros((1, 1)))  # of each, in the share
    pose: Array = field(default_factory=lambda: np.eye(3))  # from (column, row) to the picture

    @property
    def score(self) -> float:
        """From 0 to 1, to rank look-alikes."""
        return self.share * self._hue * (_ALTERED_SCORE if self.altered else 1.0)

    @property
    def evidence(self) -> float:
        """Like `score`, but a view of a whole object outranks a view of its part."""
        return self.area * self._hue**3

    @property
    def _hue(self) -> float:
        return float(np.exp(-(self.colour_error**2)))

    @property
    def resembles(self) -> bool:
        """Whether more agrees in pattern than chance would give."""
        return self.share >= RESEMBLES * self.standard.share

    @property
    def differs(self) -> bool:
        """Whether there is evidence of another object, and not just too little of this one."""
        return self.resembles and (self.altered or self.recoloured > self.standard.recoloured)

    @property
    def same(self) -> bool:
        return self.share >= self.standard.share and not self.differs

    def explains(self, points: Array) -> Array:
        """Which of the picture's points lie in a window that agrees."""
        return marked(self.agreeing, project(cv2.invert(self.pose)[1], points))

    def vouched(self) -> PhotometricScore:
        """The score if keypoints are proof enough, as on a thing too deep for one pose."""
        return replace(self, standard=self.standard._replace(share=VOUCHED))

    def behind(self, others: list[PhotometricScore]) -> PhotometricScore:
        """The score if what the others explain is known to hide this object."""
        missed = np.nonzero(~self.agreeing & (self.weights > 0))
        points = project(self.pose, np.transpose(missed[::-1]))
        hidden = np.any([other.explains(points) for other in others], axis=0)
        excused = float(self.weights[missed][hidden].sum())
        return replace(self, share=min(1.0, self.share / max(1 - excused, _LEAST_VISIBLE)))


def _standard(view: View) -> Standard:
    if view.agreed:
        return AGREED
    return UNBOUNDED if focus(view.outline, view.taught).any() else OUTLINED


def compare(view: View, picture: Array, pose: Array) -> PhotometricScore:
    """Compare a view with a BGR picture, where `pose` takes the view to the picture."""
    if (stored := template(view, pose)) is None:
        return PhotometricScore()
    rectified = rectify(picture, pose @ stored.to_view, stored.patch.detail.shape[::-1])
    live = Patch.of(rectified)
    windows = correlate(stored.patch, live)
    frame = rectangle(0, 0, picture.shape[1] - 1, picture.shape[0] - 1)
    shown = whole_windows(inside(frame, project(pose, stored.cells)), stored.own.shape)
    seen, textured = stored.own & shown, stored.own & (windows.stored_contrast > TEXTURED)
    agreeing = textured & shown & (windows.correlation > AGREES)
    if np.count_nonzero(agreeing) < MIN_WINDOWS:
        return PhotometricScore()
    grid = pose @ stored.grid
    window_area = zoom_at(grid, shown.shape[1] / 2, shown.shape[0] / 2) ** 2
    # From close up, it is no mismatch that the rest of the view is out of the picture.
    filled = min(1.0, np.count_nonzero(seen) * window_area / picture[..., 0].size)
    counted = stored.weights * textured * np.where(shown, 1.0, BEYOND_EDGE * (1 - filled))
    counted /= counted.sum()
    if stored.grey or is_grey(picture, rectified):
        errors = np.zeros(agreeing.shape, np.float32)
    else:
        errors = colour_errors(stored.tones, live.tones(windows.shifts), agreeing)
    worse, votes = errors[agreeing], counted[agreeing]
    share = float(votes.sum())
    standard = _standard(view)
    altered = share >= standard.flat and other_word(windows, seen, agreeing, errors)
    if (
        standard is not UNBOUNDED
        and not altered
        and other_panel(windows, agreeing, counted * shown)
    ):
        altered = uncovered(view.outline, stored, agreeing, picture, pose)
    return PhotometricScore(
        share=share,
        recoloured=float(votes @ np.interp(worse, OTHER_COLOUR, (0, 1))) / share,
        colour_error=float(votes @ np.minimum(worse, _WORST_COLOUR)) / share,
        altered=altered,
        standard=standard,
        area=float((stored.weights * windows.correlation)[agreeing].sum()) * window_area,
        agreeing=agreeing,
        weights=counted,
        pose=grid,
    )
