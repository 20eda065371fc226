"""Views that claim places in a picture, and which of them win."""

from dataclasses import dataclass

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.polygons import area, overlap
from foveate.nodes.search.findings import Match
from foveate.nodes.search.verify import Likeness

SAME_PLACE = 0.5  # share of one claim's pairs or outline that another accounts for
CLEAR_LEAD = 1.03  # times the evidence of a look-alike that a winner needs
HINT_PAIRS = 10  # that make a pose worth a second look, however it looks


@dataclass(frozen=True, slots=True, eq=False)
class Claim:
    match: Match
    likeness: Likeness
    core: Array  # the polygon that is surely the object's
    paired: Array  # the numbers of its live keypoints
    explained: Array  # for each live keypoint, whether it lies where the picture agrees
    named: bool
    weight: float  # of the lead that it grew from

    def explains(self, keypoints: Array) -> bool:
        return bool(np.count_nonzero(self.explained[keypoints]) > SAME_PLACE * len(keypoints))

    def meets(self, other: "Claim") -> bool:
        """Whether the two are about one thing. Outlines alone also overlap when one is in front."""
        if self.explains(other.paired) or other.explains(self.paired):
            return True
        if self.match.object_id != other.match.object_id:
            return False
        return overlap(self.core, other.core) > SAME_PLACE * min(area(self.core), area(other.core))


def settle(claims: list[Claim]) -> tuple[list[Match], list[Match]]:
    """The matches and the hints."""
    claims = sorted(claims, key=lambda claim: -claim.likeness.evidence)
    winners: list[Claim] = []
    tied: list[Claim] = []
    for claim in claims:
        if claim.likeness.same:
            rival = next((winner for winner in winners if winner.meets(claim)), None)
            if rival is None:
                winners.append(claim)
            elif _is_tie(rival, claim):
                tied += [rival, claim]
    hints = list(dict.fromkeys(tied))
    for claim in claims:
        likeness = claim.likeness
        if likeness.differs or likeness.same or any(other.meets(claim) for other in winners):
            continue
        if winners and likeness.resembles and _is_hidden(likeness, winners):
            winners.append(claim)
        elif likeness.resembles or len(claim.match.live) >= HINT_PAIRS:
            hints.append(claim)
    clear = [claim for claim in winners if claim not in tied]
    return _ranked(clear), _ranked(_distinct(hints))


def _distinct(claims: list[Claim]) -> list[Claim]:
    """The first claim of each object to each place."""
    kept: list[Claim] = []
    for claim in claims:
        own = (other for other in kept if other.match.object_id == claim.match.object_id)
        if not any(other.meets(claim) for other in own):
            kept.append(claim)
    return kept


def _is_tie(winner: Claim, other: Claim) -> bool:
    """Unnamed objects that tie are more likely one thing learned twice than look-alikes."""
    close = winner.likeness.evidence < CLEAR_LEAD * other.likeness.evidence
    return (
        close and winner.named and other.named and winner.match.object_id != other.match.object_id
    )


def _is_hidden(likeness: Likeness, in_front: list[Claim]) -> bool:
    return likeness.behind([claim.likeness for claim in in_front]).same


def _ranked(claims: list[Claim]) -> list[Match]:
    return sorted((claim.match for claim in claims), key=lambda match: -match.confidence)
