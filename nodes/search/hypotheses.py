"""Hypotheses: each is a view, with pairs of keypoints that may belong to one copy of it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.jit.dots import BLOCK
from foveate.kernels.matching.exact import ratio_test
from foveate.kernels.matching.index import NOBODY
from foveate.kernels.matching.pairing import SMALLEST_GROUP, group_pairs
from foveate.kernels.matching.projection import UNIT
from foveate.kernels.sift.keypoints import Keypoints
from foveate.nodes.database.errors import Missing
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.settings.search import SearchSettings

NEIGHBOURS = 10  # for each live keypoint; the last shows how near an unrelated keypoint gets
CHANCE = (0.3 * UNIT, 0.55 * UNIT)  # bounds on that distance, for many views of a thing or few
LIGHTEST_PAIR = 0.07  # share by which a pair must be nearer than chance to count
FEATURE_BONUS = (
    0.2  # share of priority lost by the view with the least similar pre-attentive vector
)


class Hypothesis(NamedTuple):
    view_id: int
    stored: Array  # (N, 2)
    live: Array  # (N,), the numbers of live keypoints
    weight: float  # the sum of how much nearer than chance each pair is, from 0 to 1


def shortlist(
    catalog: Catalog,
    wanted: Array,
    live: Keypoints,
    signatures: Array,
    features: Array | None,
) -> Iterator[Hypothesis]:
    """Hypotheses from the index, heaviest first."""
    near = catalog.neighbours(signatures, wanted, NEIGHBOURS)
    distances = np.sqrt(near.distances, dtype=np.float32)
    weights = 1 - distances / distances[:, -1:].clip(*CHANCE)
    counted = (weights > LIGHTEST_PAIR) & (near.distances < NOBODY)
    counted[:, -1] = False
    rows, ranks = np.nonzero(counted)
    slots, weights = near.labels[rows, ranks], weights[rows, ranks]
    order = np.flatnonzero(np.bincount(slots)[slots] >= SMALLEST_GROUP)
    order = order[np.argsort(slots[order] - weights[order] / np.float64(2), kind="stable")]
    slots, rows = slots[order], rows[order]
    stored, places = near.places[rows, ranks[order]].astype(np.float32), live.table[rows]
    weights = weights[order] * np.sqrt(catalog.centrality(slots, stored[:, :2]))
    groups, totals = group_pairs(slots, stored, places, weights)
    group_slots = np.zeros(len(totals), np.int32)
    group_slots[groups[groups >= 0]] = slots[groups >= 0]
    priority = totals
    if features is not None and len(totals):
        gaps = catalog.feature_distances(group_slots, features)
        priority = totals * (1 - FEATURE_BONUS * gaps / (gaps.max() + 1e-12))
    view_ids = catalog.view_ids(group_slots)
    for group in np.argsort(-priority, kind="stable").tolist():
        (own,) = (groups == group).nonzero()
        yield Hypothesis(view_ids[group], stored[own, :2], rows[own], float(totals[group]))


def exact_hypotheses(
    view_id: int, stored: Keypoints, live: Keypoints, ratio: float
) -> Iterator[Hypothesis]:
    """Hypotheses for one view, from the pairs that pass the ratio test."""
    rows, partners, ratios = ratio_test(live.descriptors, stored.descriptors, ratio)
    order = np.argsort(ratios, kind="stable")
    first, second = stored.table[partners[order]], live.table[rows[order]]
    groups, totals = group_pairs(np.zeros_like(order), first, second, 1 - ratios[order])
    for group, weight in enumerate(totals.tolist()):
        own = groups == group
        yield Hypothesis(view_id, first[own, :2], rows[order[own]], weight)


class Scan:
    """Hypotheses from exact matching, a view at a time, as in Bonaiuto and Itti's section 2.2.2."""

    def __init__(self, catalog: Catalog, settings: SearchSettings) -> None:
        self._catalog, self._settings = catalog, settings
        self.comparisons = 0

    def hypotheses(
        self, wanted: Array, live: Keypoints, features: Array | None
    ) -> Iterator[Hypothesis]:
        slots = np.flatnonzero(wanted)
        if features is not None:
            slots = slots[
                np.argsort(self._catalog.feature_distances(slots, features), kind="stable")
            ]
        for view_id in self._catalog.view_ids(slots):
            yield from self.hypotheses_for(view_id, live)

    def hypotheses_for(self, view_id: int, live: Keypoints) -> Iterator[Hypothesis]:
        try:
            stored = self._catalog.view(view_id).keypoints
        except Missing:  # another process has just removed it
            return
        pairs = self._consistent_pairs if self._settings.verify else self._first_pairs
        yield from pairs(view_id, stored, live)

    def _consistent_pairs(
        self, view_id: int, stored: Keypoints, live: Keypoints
    ) -> Iterator[Hypothesis]:
        self.comparisons += len(live) * len(stored)
        return exact_hypotheses(view_id, stored, live, self._settings.ratio)

    def _first_pairs(
        self, view_id: int, stored: Keypoints, live: Keypoints
    ) -> Iterator[Hypothesis]:
        """Stop at the keypoint that makes enough pairs."""
        needed = self._settings.min_pairs
        pairs: list[tuple[int, int, float]] = []
        for start in range(0, len(live), 2 * BLOCK):
            some = live.descriptors[start : start + 2 * BLOCK]
            rows, partners, ratios = ratio_test(some, stored.descriptors, self._settings.ratio)
            pairs += zip((rows + start).tolist(), partners.tolist(), ratios.tolist(), strict=True)
            if len(pairs) >= needed:
                rows, partners, ratios = map(np.array, zip(*pairs[:needed], strict=True))
                self.comparisons += (int(rows[-1]) + 1) * len(stored)
                yield Hypothesis(view_id, stored.xy[partners], rows, float((1 - ratios).sum()))
                return
        self.comparisons += len(live) * len(stored)
