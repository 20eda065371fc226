"""The search: follow the best leads first, verify each, and stop when the rest promise nothing."""

import math
from collections.abc import Collection, Iterator

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry import area, as_points, overlap, project, rectangle, similarity
from foveate.kernels.index import Index
from foveate.kernels.keypoints import Keypoints
from foveate.kernels.matching import ratio_test
from foveate.kernels.pairing import Field, group_pairs
from foveate.kernels.signatures import sign
from foveate.nodes.database.store import Missing
from foveate.nodes.search.catalog import Catalog, Loaded
from foveate.nodes.search.claims import Claim, settle
from foveate.nodes.search.findings import Findings, Match
from foveate.nodes.search.leads import Lead, Scan, shortlist
from foveate.nodes.search.placing import Placement, place
from foveate.nodes.search.verify import compare
from foveate.nodes.settings.search import SearchSettings
from foveate.nodes.views import View, centrality, focus

EXACT_VIEWS = 16  # a search limited to so few views matches them exactly
KEYPOINTS_AN_ALLOWANCE = 300  # of attempts
LEAST_VOTERS, PIXELS_A_VOTER = 600, 400  # the strongest keypoints suffice to find leads
PROMISING = 3.0  # the weight of a lead that chance hardly gives
RIVAL = 0.3  # share of a match's weight that another lead to its place needs to be followed
FINAL = 0.6  # share of the live keypoints that a match must explain for none to be another's
RIVAL_PAIRS = 0.5  # the same, of its pairs, to be compared
OWN_RIVAL = 0.6  # the same, of its weight, for a lead to another view of that object
DECISIVE = 0.6  # the score from which an object's other views have nothing to add
WIDESPREAD = (25, 0.08, 0.7)  # pairs; share of the view that they span; centrality, to its mean
UNBOUNDED_CORE = 0.5  # share of its width and height that the object of a whole photo surely fills


class Finder:
    """Deterministic, and safe to call from several threads while the catalog stays as it is."""

    def __init__(self, catalog: Catalog, settings: SearchSettings) -> None:
        self._catalog, self._settings = catalog, settings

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
    ) -> Findings:
        """Search some of a BGR picture's keypoints, whose pre-attentive vector is `features`."""
        catalog, settings = self._catalog, self._settings
        wanted = catalog.select(only, without)
        if len(keypoints) < settings.min_pairs or not wanted.any():
            return Findings()
        if not settings.order_keypoints:
            keypoints = keypoints[np.lexsort(keypoints.xy.T)]
        signatures = sign(keypoints.descriptors)
        scan, order = Scan(catalog, settings), features if settings.order_objects else None
        exact = not settings.shortlist or (only is not None and wanted.sum() <= EXACT_VIEWS)
        if exact:
            leads = scan.leads(wanted, keypoints, order)
        else:
            voters = max(LEAST_VOTERS, picture[..., 0].size // PIXELS_A_VOTER)
            leads = shortlist(catalog, wanted, keypoints, signatures[:voters], order)
        if not settings.verify:
            lead = next(leads, None)
            return Findings(
                [self._unverified(lead, keypoints.xy[lead.live])] if lead else [],
                comparisons=scan.comparisons,
            )
        claims, finished = self._follow(leads, picture, keypoints, signatures, exact)
        return Findings(*settle(claims), finished, scan.comparisons)

    def _follow(
        self,
        leads: Iterator[Lead],
        picture: Array,
        keypoints: Keypoints,
        signatures: Array,
        exact: bool,
    ) -> tuple[list[Claim], bool]:
        """The claims that the leads give, and whether every promising one was followed."""
        field, points = Field.of(keypoints, signatures), as_points(keypoints.xy)
        attempts = self._settings.attempts * math.ceil(len(keypoints) / KEYPOINTS_AN_ALLOWANCE)
        claims: list[Claim] = []
        for lead in leads:
            if not attempts and lead.weight < PROMISING:
                if exact:  # its leads come by view, and not by weight
                    continue
                break
            if self._is_settled(lead, claims):
                continue
            if not attempts and not exact:
                return claims, False
            claim = self._claim(lead, picture, points, field, claims)
            if claim is None or not claim.likeness.same:
                attempts = max(attempts - 1, 0)
            if claim is not None:
                claims.append(claim)
                # The early stop: the next view is not even matched if this one accounts for all.
                if exact and self._is_final(claim):
                    break
        return claims, True

    def _is_final(self, claim: Claim) -> bool:
        likeness = claim.likeness
        return likeness.same and likeness.score > DECISIVE and claim.explained.mean() > FINAL

    def _is_settled(self, lead: Lead, claims: list[Claim]) -> bool:
        """Whether the lead's place has a claim that it cannot hope to better."""
        owner = self._catalog.owner(lead.view_id)
        for claim in claims:
            likeness, match = claim.likeness, claim.match
            own = match.object_id == owner
            outclassed = lead.weight < (OWN_RIVAL if own else RIVAL) * claim.weight
            outclassed |= own and likeness.score > DECISIVE
            repeated = match.view_id == lead.view_id and likeness.resembles
            if (repeated or (outclassed and likeness.same)) and claim.explains(lead.live):
                return True
        return False

    def _claim(
        self, lead: Lead, picture: Array, points: Array, field: Field, claims: list[Claim]
    ) -> Claim | None:
        try:
            loaded = self._catalog.load(lead.view_id)
        except Missing:  # another process has just removed it
            return None
        placed = place(lead, loaded, points, field)
        if placed is None or placed.places < self._settings.min_pairs:
            return None
        for rival in claims:
            outclassed = len(placed.paired) < RIVAL_PAIRS * len(rival.paired)
            if outclassed and rival.likeness.same and rival.explains(placed.paired):
                return None
        view, pose = loaded.view, placed.pose
        likeness = compare(view, picture, pose)
        if _is_widespread(placed, view):
            likeness = likeness.vouched()
        confidence = likeness.score**0.5 * placed.places / (placed.places + 3)
        owner, outline = self._catalog.owner(lead.view_id), project(pose, view.outline)
        match = Match(owner, lead.view_id, pose, outline, confidence, placed.stored, placed.live)
        if focus(view.outline, view.taught).any():
            middle = view.outline.mean(axis=0)
            outline = project(pose, middle + UNBOUNDED_CORE * (view.outline - middle))
        explained, named = likeness.explains(points), self._catalog.name(owner) is not None
        return Claim(match, likeness, outline, placed.paired, explained, named, lead.weight)

    def _unverified(self, lead: Lead, live: Array) -> Match:
        """With no geometry, a pose can only bring the middles of the pairs together."""
        pose = similarity(1.0, *(live - lead.stored).mean(axis=0).tolist())
        outline = project(pose, self._catalog.view(lead.view_id).outline)
        owner, confidence = self._catalog.owner(lead.view_id), lead.weight / len(lead.live)
        return Match(owner, lead.view_id, pose, outline, confidence, lead.stored, live)


def _is_widespread(placed: Placement, view: View) -> bool:
    """Whether many pairs span a whole photo's middle: more than a logo, and not its background."""
    pairs, span, central = WIDESPREAD
    middle = focus(view.outline, view.taught)
    if placed.places < pairs or not middle.any():
        return False
    ours, usual = (centrality(middle, xy).mean() for xy in (placed.stored, view.keypoints.xy))
    spanned = area(cv2.convexHull(placed.stored)) / area(view.outline)
    return bool(spanned >= span and ours >= central * usual)
