"""Pairs of objects that may be one thing learned twice, for a user to judge."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from foveate.kernels.arrays import Array
from foveate.nodes.database.errors import Missing
from foveate.nodes.database.store import Store
from foveate.nodes.features.embedding import SIZES, VECTOR, similarity
from foveate.nodes.settings import StageSettings
lazy from foveate.nodes.search.catalog import Catalog
lazy from foveate.nodes.search.finder import Finder

_LEAST_SIMILARITY = 0.7  # the similarity from which a run would take one for the other
_RIVALS = 3  # other objects that one view may suggest

type Pair = tuple[float, int, int]  # how alike two views are, and their ids


class Duplicate(Struct, frozen=True):
    """To accept it, merge `id` into `into`, which is the named one or else the older."""

    id: int
    into: int
    similarity: float  # up to 1
    view: int  # the most alike of their views
    into_view: int


def suggest_duplicates(
    store: Store, settings: StageSettings, *, keypoints: bool
) -> list[Duplicate]:
    """The likeliest first, and none that a user has parted."""
    with store.snapshot():
        names, owners, parted = store.names(), store.view_owners(), store.refusals.parted()
    pairs = [*_by_embeddings(store, owners), *(_by_print(store, settings) if keypoints else ())]
    found: dict[frozenset[int], Duplicate] = {}
    for alike, *views in sorted(pairs, reverse=True):
        if owners.keys() >= set(views):  # else a run has just learned one
            kept, gone = sorted(views, key=lambda view: (not names[owners[view]], owners[view]))
            ids = owners[gone], owners[kept]
            if frozenset(ids) not in parted:
                found.setdefault(frozenset(ids), Duplicate(*ids, round(alike, 3), gone, kept))
    return list(found.values())


def _by_embeddings(store: Store, owners: dict[int, int]) -> Iterator[Pair]:
    vectors = {view.id: view.embeddings for view in store.scan(owners) if VECTOR in view.embeddings}
    view_ids = list(vectors)
    objects = np.array([owners[view_id] for view_id in view_ids])
    rows: dict[str, Array] = {k: np.zeros((len(view_ids), n), np.float32) for k, n in SIZES.items()}
    for row, embeddings in enumerate(vectors.values()):
        for name in rows.keys() & embeddings.keys():
            if len(embeddings[name]) == SIZES[name]:
                rows[name][row] = embeddings[name]
    for start in range(0, len(view_ids), block := 256):
        columns = {name: values[start : start + block].T for name, values in rows.items()}
        for own, alike in enumerate(similarity(columns, rows).T, start):
            alike[objects == objects[own]] = 0
            for _ in range(_RIVALS):
                if alike[best := alike.argmax()] < _LEAST_SIMILARITY:
                    break
                yield min(float(alike[best]), 1.0), view_ids[own], view_ids[best]
                alike[objects == objects[best]] = 0


def _by_print(store: Store, settings: StageSettings) -> Iterator[Pair]:
    """Each object's best view is searched for the others."""
    catalog = Catalog(store, settings.search)
    finder = Finder(catalog, settings.search)
    for object_id in store.names():
        try:
            view = catalog.view(view_id := store.cover(object_id))
            findings = finder.find(view.image, view.keypoints, view.features, without=[object_id])
        except Missing:  # a run has just forgotten it
            continue
        yield from ((float(match.confidence), view_id, match.view_id) for match in findings.matches)
