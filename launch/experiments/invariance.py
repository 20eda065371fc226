"""Draper and Lionelle's test: do the fixations follow the picture when it is transformed?"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
from msgspec import Struct

from foveate.attention import attend
from foveate.kernels.arrays import Array
from foveate.stream.errors import InputError

CANVAS = 840  # pixels a side
DIAGONAL = 700  # of the photo, which stays on the canvas however it is turned: 560×420 for 4:3
FIXATIONS = 25  # on each picture, as in the paper
TOLERANCE = CANVAS / 48  # pixels; a fixation with no counterpart this near is a gross error
_MIDDLE = (CANVAS - 1) / 2


class Transform(NamedTuple):
    name: str
    matrix: Array  # (2, 3), from the canvas to its copy
    zoom: float = 1.0

    def apply(self, canvas: Array) -> Array:
        if self.zoom != 1:
            return cv2.resize(
                canvas, None, fx=self.zoom, fy=self.zoom, interpolation=cv2.INTER_AREA
            )
        return cv2.warpAffine(canvas, self.matrix, (CANVAS, CANVAS))

    def undo(self, points: Array) -> Array:
        inverse = cv2.invertAffineTransform(self.matrix)
        moved: Array = points @ inverse[:, :2].T + inverse[:, 2]
        return moved


def _affine(across: float, down: float, right: float, lower: float) -> Array:
    return np.array([[across, 0, right], [0, down, lower]], np.float64)


RIGID = (
    *(Transform(f"Translate {d}", _affine(1, 1, d, d)) for d in (1, 7, 32)),
    Transform("Reflect H", _affine(1, -1, 0, CANVAS - 1)),
    Transform("Reflect V", _affine(-1, 1, CANVAS - 1, 0)),
    *(
        Transform(f"Rotate {angle}", cv2.getRotationMatrix2D((_MIDDLE, _MIDDLE), angle, 1))
        for angle in range(45, 360, 45)
    ),
)
SCALINGS = tuple(
    Transform(f"Scale 1/{n}", _affine(1 / n, 1 / n, (1 / n - 1) / 2, (1 / n - 1) / 2), 1 / n)
    for n in (2, 4)
)


class Errors(Struct):
    gross_error_percent: float  # fixations with no counterpart within the tolerance
    median_drift_px: float | None  # on the canvas; None where most fixations are gross errors


class Invariance(Struct):
    """Means over the photos."""

    model: str
    photos: int
    distinct_places: float  # fixations, where those within the tolerance count as one
    rigid: Errors  # over the 12 translations, reflections and rotations
    scaling: Errors
    transforms: dict[str, Errors]


def measure_invariance(photos: Iterable[Array], model: str) -> Invariance:
    """The figures for one model. A photo without fixations, such as a black one, is left out."""
    trials: dict[str, list[Errors]] = {transform.name: [] for transform in RIGID + SCALINGS}
    places = []
    for photo in photos:
        canvas = on_canvas(photo)
        original = _positions(canvas, model, 1.0)
        if not len(original):
            continue
        places.append(distinct_places(original))
        for transform in RIGID + SCALINGS:
            moved = _positions(transform.apply(canvas), model, transform.zoom)
            trials[transform.name].append(compare(original, transform.undo(moved)))
    if not places:
        raise InputError("None of the photos has anything to attend to.")
    rigid, scaling = (
        _mean([errors for transform in kind for errors in trials[transform.name]])
        for kind in (RIGID, SCALINGS)
    )
    each = {name: _mean(errors) for name, errors in trials.items()}
    return Invariance(model, len(places), float(np.mean(places)), rigid, scaling, each)


def on_canvas(photo: Array) -> Array:
    zoom = DIAGONAL / math.hypot(*photo.shape[:2])
    height, width = (max(round(side * zoom), 1) for side in photo.shape[:2])
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    canvas = np.zeros((CANVAS, CANVAS, 3), np.uint8)
    top, left = (CANVAS - height) // 2, (CANVAS - width) // 2
    canvas[top : top + height, left : left + width] = cv2.resize(
        photo, (width, height), interpolation=method
    )
    return canvas


def compare(original: Array, compensated: Array) -> Errors:
    """Section 4's two measures, from each original fixation to the nearest of the others."""
    distances = np.linalg.norm(original[:, None] - compensated, axis=2).min(axis=1, initial=np.inf)
    gross = float(np.mean(distances > TOLERANCE))
    return Errors(100 * gross, float(np.median(distances)) if gross < 0.5 else None)


def distinct_places(points: Array) -> int:
    kept: list[Array] = []
    for point in points:
        if all(math.dist(point, other) > TOLERANCE for other in kept):
            kept.append(point)
    return len(kept)


def _positions(image: Array, model: str, mask_scale: float) -> Array:
    fixations = attend(image, model, FIXATIONS, mask_scale=mask_scale)
    return np.array([(fixation.x, fixation.y) for fixation in fixations]).reshape(-1, 2)


def _mean(trials: list[Errors]) -> Errors:
    drifts = [errors.median_drift_px for errors in trials if errors.median_drift_px is not None]
    gross = float(np.mean([errors.gross_error_percent for errors in trials]))
    return Errors(gross, float(np.mean(drifts)) if drifts else None)
