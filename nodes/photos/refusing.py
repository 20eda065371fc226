"""Making refusals: from an object that is forgotten for good, or from a thing in a picture."""

from collections.abc import Sequence

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import as_points
from foveate.kernels.geometry.polygons import area, clip
from foveate.nodes.capture.sources.images import as_bgr
from foveate.nodes.database.packing import pack_exemplar
from foveate.nodes.database.records import ViewRecord
from foveate.nodes.database.refusals import Refusal
from foveate.nodes.database.regrouping import split
from foveate.nodes.database.store import Store
from foveate.nodes.features.embedding import VECTOR
from foveate.nodes.features.segmentation import NO_THING, Segmenter
from foveate.nodes.photos.teach import make_view
from foveate.nodes.search.exclusions import Exemplar, print_within
from foveate.nodes.settings import StageSettings
from foveate.stream.errors import InputError


def exemplars_within(
    image: Array, outline: Sequence[Sequence[float]] | Array, settings: StageSettings
) -> list[Exemplar]:
    """The thing in a reported outline."""
    picture, segmenter = as_bgr(image), Segmenter(settings)
    polygon = _checked(outline, picture)
    exemplars = [Exemplar(segmenter.embed(picture, polygon), print_within(picture, polygon))]
    # A run compares its own mask, which may take in more or less than a placed view's outline.
    if (found := segmenter.segment(picture, polygon)) and found.objectness > NO_THING:
        exemplars.append(Exemplar(found.embeddings, exemplars[0].descriptors[:0]))
    return exemplars


def exemplars_of_subject(
    image: Array, box: Sequence[float] | None, settings: StageSettings
) -> list[Exemplar]:
    """The thing that teaching would cut out."""
    view = make_view(image, box, settings)
    return [Exemplar(view.embeddings, print_within(view.image, view.outline))]


def reject(store: Store, object_id: int, exemplars: list[Exemplar]) -> Refusal:
    """Record that a thing is not this object, and split off the views that it has learned of it."""
    if not any(VECTOR in each.embeddings or each.pairs(each.descriptors) for each in exemplars):
        raise InputError("That thing has too little texture to be told apart without the network.")
    with store.transaction():
        thing = store.get(object_id)
        views = list(store.scan(store.views_of(thing.id)))
        true = [view for view in views if view.taught] or views[:1]
        own = [_exemplar(view) for view in true]
        wrong = [
            view.id
            for view in views
            if not (view.taught or view is true[0])
            and _is_nearer(_exemplar(view), exemplars, than=own)
        ]
        if wrong:
            split(store, wrong)
        refusal = store.refusals.add(
            "not", thing.id, thing.name, [pack_exemplar(*k) for k in exemplars]
        )
        store.require_room(0)
        return refusal


def _is_nearer(view: Exemplar, exemplars: list[Exemplar], than: list[Exemplar]) -> bool:
    def nearness(others: list[Exemplar]) -> tuple[int, float]:
        return (
            max(other.pairs(view.descriptors) for other in others),
            max(other.similarity(view.embeddings) for other in others),
        )

    return any(each.shows(view) for each in exemplars) and nearness(exemplars) > nearness(than)


def _exemplar(view: ViewRecord) -> Exemplar:
    return Exemplar(view.embeddings, view.keypoints.descriptors)


def _checked(outline: Sequence[Sequence[float]] | Array, picture: Array) -> Array:
    try:
        points = np.array(outline, np.float64)
    except TypeError, ValueError:
        points = np.zeros(0)
    if points.shape[1:] == (2,) and len(points) > 2 and abs(points).max() < 1e6:
        polygon = clip(as_points(points), (picture.shape[1], picture.shape[0]))
        if area(polygon) >= 1:
            return polygon
    raise InputError("The outline must be three or more points (x, y) round a part of the picture.")
