"""Verifying one region's hypotheses: each gets a pose and a score, and so becomes a detection."""

import math
from collections.abc import Iterable
from itertools import islice

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import as_points, project
from foveate.kernels.geometry.polygons import area
from foveate.kernels.matching.pairing import Field
from foveate.kernels.sift.keypoints import Keypoints
from foveate.nodes.database.errors import Missing
from foveate.nodes.database.view import View, centrality, focus
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.findings import Match
from foveate.nodes.search.geometric import Placement, place
from foveate.nodes.search.hypotheses import Hypothesis
from foveate.nodes.search.photometric import VOUCHED, compare
from foveate.nodes.search.suppression import Detection
from foveate.nodes.settings.search import SearchSettings

ALLOWANCE_KEYPOINTS = 300  # a region gets `attempts` for every so many live keypoints
PROMISING = 3.0  # the weight of a hypothesis that chance hardly gives
# An untried hypothesis leaves a search unfinished only if it has this share of the best one's
# weight. Among many look-alikes, weak hypotheses never run out.
CONTENDER = 0.75
DECISIVE = 0.6  # the score from which an object's other views have nothing to add
FINAL = 0.6  # share of the live keypoints that a match must explain for a scan to stop
# Where a match lies already, a hypothesis is verified only if it has a share of that match's weight
# (one for another object, one for another view of the same).
RIVAL_WEIGHT, OWN_VIEW_WEIGHT = 0.3, 0.6
# When pairs alone prove a view that is a whole photo: their number, the share of its area that
# they span, and their centrality as a share of that of all its keypoints.
VOUCHING_PAIRS, VOUCHING_SPAN, VOUCHING_CENTRALITY = 20, 0.08, 0.55
UNBOUNDED_CORE = 0.5  # share of its width and height that the object of a whole photo surely fills
NEAR_MISS_PAIRS = 15  # from which an unverified view is matched again, without the index
RETRIES = 3  # hypotheses that are then tried
EVEN_ODDS_PAIRS = 6  # the number of pairs at which the confidence is halved


class HypothesisLoop:
    def __init__(
        self,
        catalog: Catalog,
        settings: SearchSettings,
        picture: Array,
        keypoints: Keypoints,
        signatures: Array,
    ) -> None:
        self._catalog, self._settings, self._picture = catalog, settings, picture
        self._points, self._field = as_points(keypoints.xy), Field.of(keypoints, signatures)
        self._attempts = settings.attempts * math.ceil(len(keypoints) / ALLOWANCE_KEYPOINTS)
        self.detections: list[Detection] = []

    def follow_shortlist(self, hypotheses: Iterable[Hypothesis]) -> bool:
        """Heaviest first, while attempts last. Returns whether no promising one was left."""
        promising = PROMISING
        for hypothesis in hypotheses:
            promising = max(promising, CONTENDER * hypothesis.weight)
            if self._attempts <= 0 and hypothesis.weight < promising:
                break
            if not self._is_settled(hypothesis):
                if self._attempts <= 0:
                    return False
                self._follow(hypothesis)
        return True

    def follow_scan(self, hypotheses: Iterable[Hypothesis]) -> bool:
        """View by view, up to one that accounts for the region. A scan is never cut short."""
        for hypothesis in hypotheses:
            if (self._attempts > 0 or hypothesis.weight >= PROMISING) and not self._is_settled(
                hypothesis
            ):
                detection = self._follow(hypothesis)
                if detection and _is_decisive(detection) and detection.explained.mean() > FINAL:
                    break
        return True

    def near_miss(self) -> int | None:
        """The view with most pairs, if those are many and yet nothing was verified."""
        best = max(self.detections, key=lambda detection: len(detection.paired), default=None)
        if best is None or len(best.paired) < NEAR_MISS_PAIRS or best.photometric.differs:
            return None
        return (
            None
            if any(detection.photometric.same for detection in self.detections)
            else best.match.view_id
        )

    def retry(self, hypotheses: Iterable[Hypothesis]) -> None:
        for hypothesis in islice(hypotheses, RETRIES):
            self._follow(hypothesis)

    def _follow(self, hypothesis: Hypothesis) -> Detection | None:
        detection = self._verify(hypothesis)
        if detection:
            self.detections.append(detection)
        if not (detection and detection.photometric.same):
            self._attempts -= 1
        return detection

    def _is_settled(self, hypothesis: Hypothesis) -> bool:
        """Whether a detection that this hypothesis is unlikely to beat explains its keypoints."""
        owner = self._catalog.owner(hypothesis.view_id)
        for detection in self.detections:
            if detection.match.view_id == hypothesis.view_id:
                beaten = detection.photometric.resembles
            elif detection.match.object_id == owner:
                beaten = _is_decisive(detection) or _outweighs(
                    detection, hypothesis.weight / OWN_VIEW_WEIGHT
                )
            else:
                beaten = _outweighs(detection, hypothesis.weight / RIVAL_WEIGHT)
            if beaten and detection.explains(hypothesis.live):
                return True
        return False

    def _verify(self, hypothesis: Hypothesis) -> Detection | None:
        try:
            loaded = self._catalog.load(hypothesis.view_id)
        except Missing:  # another process has just removed it
            return None
        placed = place(hypothesis, loaded, self._points, self._field)
        if not placed or placed.places < self._settings.min_pairs:
            return None
        view, pose, owner = loaded.view, placed.pose, self._catalog.owner(hypothesis.view_id)
        photometric = compare(view, self._picture, pose)
        if VOUCHED <= photometric.share < photometric.standard.share and _is_widespread(
            placed, view
        ):
            photometric = photometric.vouched()
        confidence = photometric.score**0.5 * placed.places / (placed.places + EVEN_ODDS_PAIRS)
        outline = project(pose, view.outline)
        return Detection(
            Match(owner, hypothesis.view_id, pose, outline, confidence, placed.stored, placed.live),
            photometric,
            core=project(pose, _core(view)),
            paired=placed.paired,
            explained=photometric.explains(self._points),
            named=self._catalog.name(owner) is not None,
            weight=hypothesis.weight,
            view=view,
        )


def _is_decisive(detection: Detection) -> bool:
    return detection.photometric.same and detection.photometric.score > DECISIVE


def _outweighs(detection: Detection, weight: float) -> bool:
    return detection.weight > weight and detection.photometric.same


def _core(view: View) -> Array:
    if not focus(view.outline, view.taught).any():
        return view.outline
    middle = (view.outline[0] + view.outline[2]) / 2
    return np.asarray(middle + UNBOUNDED_CORE * (view.outline - middle))


def _is_widespread(placed: Placement, view: View) -> bool:
    """Whether many pairs span a whole photo's middle: more than a logo, and not its background."""
    middle = focus(view.outline, view.taught)
    if placed.places < VOUCHING_PAIRS or not middle.any():
        return False
    ours, usual = (centrality(middle, xy).mean() for xy in (placed.stored, view.keypoints.xy))
    spanned = area(cv2.convexHull(placed.stored)) / area(view.outline)
    return bool(spanned >= VOUCHING_SPAN and ours >= VOUCHING_CENTRALITY * usual)
