"""The search: verify hypotheses, best first, until those that are left are too weak."""

import math
from collections.abc import Collection
from itertools import islice

import numpy as np
from msgspec.structs import replace

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import project, rectangle, similarity
from foveate.kernels.geometry.polygons import overlap
from foveate.kernels.matching.colour import is_grey
from foveate.kernels.matching.exact import ratio_test
from foveate.kernels.matching.index import Index
from foveate.kernels.matching.pairing import Field, group_pairs
from foveate.kernels.matching.projection import project_descriptors
from foveate.kernels.sift.keypoints import Keypoints
from foveate.nodes.database.view import View
from foveate.nodes.search.catalog import Catalog, Loaded
from foveate.nodes.search.findings import Findings, Match
from foveate.nodes.search.geometric import place
from foveate.nodes.search.hypotheses import Hypothesis, Scan, shortlist
from foveate.nodes.search.hypothesis_loop import HypothesisLoop
from foveate.nodes.search.photometric import compare
from foveate.nodes.search.suppression import suppress_non_maxima
from foveate.nodes.settings.search import SearchSettings

PLAIN = 8  # a region with fewer keypoints is not worth a search
# The confidence needed by an object whose taught photos match each other closely. A look-alike
# seldom reaches it.
LIKE_ITS_PHOTOS = 0.65
EXACT_VIEWS = 16  # a search limited to so few views matches them exactly
# Only the strongest keypoints query the index: at least so many, or one for so many pixels.
LEAST_VOTERS, PIXELS_A_VOTER = 800, 400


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
        signatures, wanted, index = (
            project_descriptors(keypoints.descriptors),
            np.ones(1, np.bool_),
            Index(),
        )
        index.add(signatures, table[:, :4], 0, wanted)
        index.search(signatures, wanted, 1, 1)
        ratio_test(keypoints.descriptors, keypoints.descriptors, 1.0)
        group_pairs(np.zeros(16), table, table, table[:, 4])
        hypothesis = Hypothesis(0, keypoints.xy, np.arange(16), 1.0)
        place(hypothesis, Loaded(view, signatures), keypoints.xy, Field.of(keypoints, signatures))
        compare(view, picture, np.eye(3)).explains(keypoints.xy)
        is_grey(picture, picture)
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

        A `brief` search makes half the attempts, where a find is unlikely.
        """
        catalog, settings = self._catalog, self._brief if brief else self._settings
        wanted = catalog.select(only, without)
        if len(keypoints) < settings.min_pairs or not wanted.any():
            return Findings()
        if not settings.order_keypoints:
            keypoints = keypoints[np.lexsort(keypoints.xy.T)]
        signatures = project_descriptors(keypoints.descriptors)
        scan, order = Scan(catalog, settings), features if settings.order_objects else None
        if exact := not settings.shortlist or (only is not None and wanted.sum() <= EXACT_VIEWS):
            hypotheses = scan.hypotheses(wanted, keypoints, order)
        else:
            voters = max(LEAST_VOTERS, picture[..., 0].size // PIXELS_A_VOTER)
            hypotheses = shortlist(catalog, wanted, keypoints, signatures[:voters], order)
        if not settings.verify:
            enough = (
                hypothesis
                for hypothesis in hypotheses
                if len(hypothesis.live) >= settings.min_pairs
            )
            first = [
                self._unverified(hypothesis, keypoints.xy[hypothesis.live])
                for hypothesis in islice(enough, 1)
            ]
            return Findings(first, comparisons=scan.comparisons)
        loop = HypothesisLoop(catalog, settings, picture, keypoints, signatures)
        finished = loop.follow_scan(hypotheses) if exact else loop.follow_shortlist(hypotheses)
        if not (exact or brief) and (view_id := loop.near_miss()) is not None:
            # The index finds too little of a pattern that repeats, and may have misplaced it.
            loop.retry(scan.hypotheses_for(view_id, keypoints))
        matches, hints, refuted = suppress_non_maxima(loop.detections)
        weak = [
            m for m in matches if m.confidence < LIKE_ITS_PHOTOS and catalog.is_flat(m.object_id)
        ]
        matches = [match for match in matches if match not in weak]
        if denied := [match for match in matches if catalog.is_denied(match, picture)]:
            # The search stopped at these, so the things' own objects may not have been tried.
            ids = {match.object_id for match in denied}
            without = {*without, *ids}
            rest = self.find(picture, keypoints, features, only=only, without=without, brief=brief)
            kept = rest.matches + [m for m in matches if m.object_id in ids and m not in denied]
            kept.sort(key=lambda match: -match.confidence)
            return Findings(kept, rest.hints, rest.refuted, rest.finished, rest.comparisons)
        return Findings(matches, weak + hints, refuted, finished, scan.comparisons)

    def _unverified(self, hypothesis: Hypothesis, live: Array) -> Match:
        """With no geometry, the pose is just the mean shift of the pairs."""
        pose = similarity(1.0, *(live - hypothesis.stored).mean(axis=0).tolist())
        outline = project(pose, self._catalog.view(hypothesis.view_id).outline)
        owner, confidence = (
            self._catalog.owner(hypothesis.view_id),
            hypothesis.weight / len(hypothesis.live),
        )
        return Match(owner, hypothesis.view_id, pose, outline, confidence, hypothesis.stored, live)
