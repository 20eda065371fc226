"""Following one region's leads: each becomes a pose, and then a claim, unless it is outclassed."""

import math
from collections.abc import Iterable
from itertools import islice

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry import as_points, project
from foveate.kernels.keypoints import Keypoints
from foveate.kernels.pairing import Field
from foveate.kernels.polygons import area
from foveate.nodes.database.errors import Missing
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.claims import Claim
from foveate.nodes.search.findings import Match
from foveate.nodes.search.leads import Lead
from foveate.nodes.search.placing import Placement, place
from foveate.nodes.search.verify import VOUCHED, compare
from foveate.nodes.settings.search import SearchSettings
from foveate.nodes.views import View, centrality, focus

ALLOWANCE_KEYPOINTS = 300  # live keypoints that earn one allowance of attempts
PROMISING = 3.0  # the weight of a lead that chance hardly gives
# Share of the heaviest lead that one left untried needs to matter. Among many look-alikes the leads
# never run out, and the object itself would have outweighed them.
CONTENDER = 0.75
DECISIVE = 0.6  # the score from which an object's other views have nothing to add
FINAL = 0.6  # share of the live keypoints that a match must explain for a scan to stop
# To contest the place of a match, a lead needs these shares of its weight and then of its pairs.
RIVAL_WEIGHT, OWN_VIEW_WEIGHT, RIVAL_PAIRS = 0.3, 0.6, 0.5
# Pairs that vouch for a whole photo: how many, the share of it that they span, and how central
# they are beside all its keypoints.
VOUCHING_PAIRS, VOUCHING_SPAN, VOUCHING_CENTRALITY = 20, 0.08, 0.55
UNBOUNDED_CORE = 0.5  # share of its width and height that the object of a whole photo surely fills
NEAR_MISS_PAIRS, RETRIES = 15, 3
EVEN_ODDS_PAIRS = 6  # that halve the confidence


class Trial:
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
        self.claims: list[Claim] = []

    def follow_shortlist(self, leads: Iterable[Lead]) -> bool:
        """Heaviest first, while attempts last. Returns whether no promising lead was left."""
        promising = PROMISING
        for lead in leads:
            promising = max(promising, CONTENDER * lead.weight)
            if self._attempts <= 0 and lead.weight < promising:
                break
            if not self._is_settled(lead):
                if self._attempts <= 0:
                    return False
                self._follow(lead)
        return True

    def follow_scan(self, leads: Iterable[Lead]) -> bool:
        """View by view, up to one that accounts for the region. A scan is never cut short."""
        for lead in leads:
            if (self._attempts > 0 or lead.weight >= PROMISING) and not self._is_settled(lead):
                claim = self._follow(lead)
                if claim and _is_decisive(claim) and claim.explained.mean() > FINAL:
                    break
        return True

    def near_miss(self) -> int | None:
        """The view with most pairs, if those are many and yet nothing was verified."""
        best = max(self.claims, key=lambda claim: len(claim.paired), default=None)
        if best is None or len(best.paired) < NEAR_MISS_PAIRS or best.likeness.differs:
            return None
        return None if any(claim.likeness.same for claim in self.claims) else best.match.view_id

    def retry(self, leads: Iterable[Lead]) -> None:
        for lead in islice(leads, RETRIES):
            self._follow(lead)

    def _follow(self, lead: Lead) -> Claim | None:
        claim = self._claim(lead)
        if claim:
            self.claims.append(claim)
        if not (claim and claim.likeness.same):
            self._attempts -= 1
        return claim

    def _is_settled(self, lead: Lead) -> bool:
        """Whether the lead's place has a claim that it cannot hope to better."""
        owner = self._catalog.owner(lead.view_id)
        for claim in self.claims:
            if claim.match.view_id == lead.view_id:
                beaten = claim.likeness.resembles
            elif claim.match.object_id == owner:
                beaten = _is_decisive(claim) or _outweighs(claim, lead.weight / OWN_VIEW_WEIGHT)
            else:
                beaten = _outweighs(claim, lead.weight / RIVAL_WEIGHT)
            if beaten and claim.explains(lead.live):
                return True
        return False

    def _claim(self, lead: Lead) -> Claim | None:
        try:
            loaded = self._catalog.load(lead.view_id)
        except Missing:  # another process has just removed it
            return None
        placed = place(lead, loaded, self._points, self._field)
        if not placed or placed.places < self._settings.min_pairs or self._is_outnumbered(placed):
            return None
        view, pose, owner = loaded.view, placed.pose, self._catalog.owner(lead.view_id)
        likeness = compare(view, self._picture, pose)
        if VOUCHED <= likeness.share < likeness.standard.share and _is_widespread(placed, view):
            likeness = likeness.vouched()
        confidence = likeness.score**0.5 * placed.places / (placed.places + EVEN_ODDS_PAIRS)
        outline = project(pose, view.outline)
        return Claim(
            Match(owner, lead.view_id, pose, outline, confidence, placed.stored, placed.live),
            likeness,
            core=project(pose, _core(view)),
            paired=placed.paired,
            explained=likeness.explains(self._points),
            named=self._catalog.name(owner) is not None,
            weight=lead.weight,
        )

    def _is_outnumbered(self, placed: Placement) -> bool:
        return any(
            len(placed.paired) < RIVAL_PAIRS * len(rival.paired)
            and rival.likeness.same
            and rival.explains(placed.paired)
            for rival in self.claims
        )


def _is_decisive(claim: Claim) -> bool:
    return claim.likeness.same and claim.likeness.score > DECISIVE


def _outweighs(claim: Claim, weight: float) -> bool:
    return claim.weight > weight and claim.likeness.same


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
