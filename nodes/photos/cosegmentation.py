"""Outlining an object in cluttered photos: it is what they have in common."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import project
from foveate.kernels.geometry.polygons import area, hull
from foveate.kernels.matching.pairing import Field
from foveate.kernels.matching.projection import project_descriptors
from foveate.nodes.database.view import View, cut_view, focus
from foveate.nodes.search.catalog import Loaded
from foveate.nodes.search.geometric import place
from foveate.nodes.search.hypotheses import exact_hypotheses
from foveate.nodes.search.photometric import compare

NEIGHBOURS = 4  # photos before and after each that it is compared with
RATIO = 0.85  # of Lowe's test; lax, since geometry checks the pairs
HYPOTHESES = 3  # that are verified for each pair of photos
LEAST_PAIRS = 30  # a plainer thing needs all of its photo to be found
LEAST_SHARE = 0.2  # of a photo's centre-weighted area, that a common piece must cover
LARGEST = 0.4  # share of a photo; more takes in the background, or needs no outline
SOLID = 0.6  # share of an outline that must agree; a deep thing, like a house, gives less
FURTHER = 0.5  # share of the best piece's weight that makes another worth having
FLAT = 0.5  # share of all pieces that the best must cover; a round thing matches in strips


class Lesson(NamedTuple):
    """What one photo teaches."""

    best: View  # by itself
    whole: Callable[[], View] | None = None  # makes the whole photo's view, if others may cut it


def outline_together(lessons: Iterable[Lesson]) -> Iterator[View]:
    """Views of one object. Print that a photo shares with others outlines it best of all."""
    waiting: list[_Photo] = []
    recent: deque[_Photo] = deque(maxlen=2 * NEIGHBOURS + 1)
    views = []
    for lesson in lessons:
        recent.append(_Photo(lesson))
        waiting.append(recent[-1])
        if len(waiting) > NEIGHBOURS:
            views.append(_outlined(waiting.pop(0), recent))
    views += [_outlined(own, recent) for own in waiting]
    # All outlined views get the strict standard if one does, or a look-alike would match the rest.
    strict = any(view.agreed for view in views)
    for view in views:
        yield replace(view, agreed=True) if strict and not is_unbounded(view) else view


def is_unbounded(view: View) -> bool:
    return bool(focus(view.outline, view.taught).any())


class _Photo:
    def __init__(self, lesson: Lesson) -> None:
        self.lesson = lesson

    @cached_property
    def loaded(self) -> Loaded:
        view = self.lesson.whole() if self.lesson.whole else self.lesson.best
        return Loaded(view, project_descriptors(view.keypoints.descriptors))


def _outlined(photo: _Photo, photos: Iterable[_Photo]) -> View:
    others = [other.loaded for other in photos if other is not photo and photo.lesson.whole]
    if not others:
        return photo.lesson.best
    own, view = photo.loaded, photo.loaded.view
    parts = [part for other in others for part in _common_parts(own, other)]
    share, outline = max(parts, key=lambda part: part[0], default=(0.0, view.outline))
    if share < LEAST_SHARE:
        return photo.lesson.best
    whole = hull([outline for weight, outline in parts if weight >= FURTHER * share])
    flat = area(outline) >= FLAT * area(whole)
    cut, _ = cut_view(
        view.image, outline if flat else whole, view.keypoints, view.features, True, view.embeddings
    )
    return replace(cut, agreed=flat)


def _common_parts(own: Loaded, other: Loaded) -> Iterator[tuple[float, Array]]:
    """For each likely pose, the weight and outline of the piece that the other view shows too."""
    view, live = own.view, other.view.keypoints
    field = Field.of(live, other.signatures)
    for hypothesis in islice(exact_hypotheses(0, view.keypoints, live, RATIO), HYPOTHESES):
        placed = place(hypothesis, own, live.xy, field)
        if placed is None or placed.places < LEAST_PAIRS:
            continue
        photometric = compare(view, other.view.image, placed.pose)
        if not photometric.same:
            continue
        labels = cv2.connectedComponents(photometric.agreeing.view(np.uint8))[1].view(np.int32)
        weights = np.bincount(labels.ravel(), (photometric.weights * photometric.agreeing).ravel())
        windows = np.argwhere(labels == weights.argmax())[:, ::-1]
        piece = hull([windows])
        filled = cv2.fillConvexPoly(np.zeros_like(labels), piece.astype(np.int32), (1,))
        outline = project(np.linalg.solve(placed.pose, photometric.pose), piece)
        solid = len(windows) >= SOLID * filled[photometric.weights > 0].sum()
        if solid and area(outline) <= LARGEST * area(view.outline):
            yield float(weights.max()), outline
