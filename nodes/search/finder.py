"""The search: follow the best leads first, verify each, and stop when the rest promise nothing."""

import math
from collections.abc import Collection
from itertools import islice

import numpy as np
from msgspec.structs import replace

from foveate.kernels.arrays import Array
from foveate.kernels.geometry import project, rectangle, similarity
from foveate.kernels.index import Index
from foveate.kernels.keypoints import Keypoints
from foveate.kernels.matching import ratio_test
from foveate.kernels.pairing import Field, group_pairs
from foveate.kernels.polygons import overlap
from foveate.kernels.signatures import sign
from foveate.nodes.search.catalog import Catalog, Loaded
from foveate.nodes.search.claims import settle
from foveate.nodes.search.findings import Findings, Match
from foveate.nodes.search.leads import Lead, Scan, shortlist
from foveate.nodes.search.placing import place
from foveate.nodes.search.trial import Trial
from foveate.nodes.search.verify import compare
from foveate.nodes.settings.search import SearchSettings
from foveate.nodes.views import View

PLAIN = 8  # a region with fewer keypoints is not worth a search
EXACT_VIEWS = 16  # a search limited to so few views matches them exactly
LEAST_VOTERS, PIXELS_A_VOTER = 800, 400  # the strongest keypoints suffice to find leads


class Finder:
    """Deterministic, and safe to call from several threads while the catalog stays as it is."""

    def __init__(self, catalog: Catalog, settings: SearchSettings) -> None:
        self._catalog, self._settings = catalog, settings
        self._brief = replace(settings, attempts=math.ceil(settings.attempts / 2))

    @staticmethod
    def warm_up() -> None:
        """Load or compile every kernel of the search, on a picture of noise."""
        rng = np.random.default_rng(0)
        picture = rng.integers(0, 256, (64, 64, 3), np.uint8)
        table = rng.uniform(1, 63, (16, 5)).astype(np.float32)
        keypoints = Keypoints(table, rng.integers(0, 256, (16, 128), np.uint8))
        view = View(picture, rectangle(0, 0, 63, 63), keypoints, np.zeros(0))
        signatures, wanted, index = sign(keypoints.descriptors), np.ones(1, np.bool_), Index()
        index.add(signatures, table[:, :4], 0, wanted)
        index.search(signatures, wanted, 1, 1)
        ratio_test(keypoints.descriptors, keypoints.descriptors, 1.0)
        group_pairs(np.zeros(16), table, table, table[:, 4])
        lead = Lead(0, keypoints.xy, np.arange(16), 1.0)
        place(lead, Loaded(view, signatures), keypoints.xy, Field.of(keypoints, signatures))
        compare(view, picture, np.eye(3)).explains(keypoints.xy)
        overlap(view.outline, view.outline)

    def find(
        self,
        picture: Array,
        keypoints: Keypoints,
        features: Array,
        *,
        only: Collection[int] | None = None,
        without: Collection[int] = (),
        brief: bool = False,
    ) -> Findings:
        """Search some of a BGR picture's keypoints, whose pre-attentive vector is `features`.

        A `brief` search is for a place that gets a second look if it yields a hint.
        """
        catalog, settings = self._catalog, self._brief if brief else self._settings
        wanted = catalog.select(only, without)
        if len(keypoints) < settings.min_pairs or not wanted.any():
            return Findings()
        if not settings.order_keypoints:
            keypoints = keypoints[np.lexsort(keypoints.xy.T)]
        signatures = sign(keypoints.descriptors)
        scan, order = Scan(catalog, settings), features if settings.order_objects else None
        if exact := not settings.shortlist or (only is not None and wanted.sum() <= EXACT_VIEWS):
            leads = scan.leads(wanted, keypoints, order)
        else:
            voters = max(LEAST_VOTERS, picture[..., 0].size // PIXELS_A_VOTER)
            leads = shortlist(catalog, wanted, keypoints, signatures[:voters], order)
        if not settings.verify:
            enough = (lead for lead in leads if len(lead.live) >= settings.min_pairs)
            first = [self._unverified(lead, keypoints.xy[lead.live]) for lead in islice(enough, 1)]
            return Findings(first, comparisons=scan.comparisons)
        trial = Trial(catalog, settings, picture, keypoints, signatures)
        finished = trial.follow_scan(leads) if exact else trial.follow_shortlist(leads)
        if not (exact or brief) and (view_id := trial.near_miss()) is not None:
            # The index finds too little of a pattern that repeats, and may have misplaced it.
            trial.retry(scan.leads_to(view_id, keypoints))
        return Findings(*settle(trial.claims), finished, scan.comparisons)

    def _unverified(self, lead: Lead, live: Array) -> Match:
        """With no geometry, a pose can only bring the middles of the pairs together."""
        pose = similarity(1.0, *(live - lead.stored).mean(axis=0).tolist())
        outline = project(pose, self._catalog.view(lead.view_id).outline)
        owner, confidence = self._catalog.owner(lead.view_id), lead.weight / len(lead.live)
        return Match(owner, lead.view_id, pose, outline, confidence, lead.stored, live)
