"""The search: follow the best leads first, verify each, and let look-alikes compete."""

from collections.abc import Collection

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry import inside, project, similarity
from foveate.kernels.keypoints import Keypoints
from foveate.kernels.signatures import sign
from foveate.nodes.database.store import Missing
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.findings import Findings, Match
from foveate.nodes.search.leads import Lead, Scan, shortlist
from foveate.nodes.search.placing import place
from foveate.nodes.search.verify import compare
from foveate.nodes.settings.search import SearchSettings

EXACT_VIEWS = 16  # a search limited to so few views matches them exactly


class Finder:
    def __init__(self, catalog: Catalog, settings: SearchSettings) -> None:
        self._catalog, self._settings = catalog, settings

    def find(
        self,
        picture: Array,
        keypoints: Keypoints,
        features: Array,
        *,
        only: Collection[int] | None = None,
        without: Collection[int] = (),
    ) -> Findings:
        catalog, settings = self._catalog, self._settings
        wanted = catalog.select(only, without)
        if len(keypoints) < settings.min_pairs or not wanted.any():
            return Findings()
        signatures = sign(keypoints.descriptors)
        scan = Scan(catalog, settings)
        order = features if settings.order_objects else None
        if not settings.shortlist or (only is not None and wanted.sum() <= EXACT_VIEWS):
            leads = scan.leads(wanted, keypoints, order)
        else:
            leads = shortlist(catalog, wanted, keypoints, signatures, order)
        if not settings.verify:
            lead = next(leads, None)
            return Findings([self._unverified(lead)] if lead else [], comparisons=scan.comparisons)
        by_x = np.argsort(keypoints.table[:, 0], kind="stable")
        table, signatures = keypoints.table[by_x], signatures[by_x]
        matches: list[Match] = []
        hints: list[Match] = []
        for _, lead in zip(range(settings.attempts), leads, strict=False):
            if any(
                m.object_id == catalog.owner(lead.view_id)
                and inside(m.outline, lead.live).mean() > 0.5
                for m in matches
            ):
                continue
            try:
                loaded = catalog.load(lead.view_id)
            except Missing:
                continue
            placed = place(lead, loaded, table, signatures)
            if placed is None or placed.places < settings.min_pairs:
                continue
            likeness = compare(loaded.view, picture, placed.pose)
            outline = project(placed.pose, loaded.view.outline)
            match = Match(
                catalog.owner(lead.view_id),
                lead.view_id,
                placed.pose,
                outline,
                likeness.score,
                placed.stored,
                placed.live,
            )
            (matches if likeness.same else hints).append(match)
        matches.sort(key=lambda match: -match.confidence)
        winners = [
            m
            for i, m in enumerate(matches)
            if not any(inside(o.outline, m.live).mean() > 0.5 for o in matches[:i])
        ]
        return Findings(winners, hints, [], True, scan.comparisons)

    def _unverified(self, lead: Lead) -> Match:
        """With no geometry, a pose can only bring the middles of the pairs together."""
        pose = similarity(1.0, *(lead.live - lead.stored).mean(axis=0).tolist())
        outline = project(pose, self._catalog.view(lead.view_id).outline)
        owner, confidence = self._catalog.owner(lead.view_id), lead.weight / len(lead.live)
        return Match(owner, lead.view_id, pose, outline, confidence, lead.stored, lead.live)
