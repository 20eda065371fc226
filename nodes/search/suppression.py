"""Non-maximum suppression: of the detections at one place, the best becomes a match."""

from dataclasses import dataclass

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.polygons import area, overlap
from foveate.nodes.database.view import View
from foveate.nodes.search.duplicates import is_same_picture
from foveate.nodes.search.findings import Match
from foveate.nodes.search.photometric import PhotometricScore

SAME_PLACE = 0.5  # share of one detection's pairs or outline that another accounts for
CLEAR_MARGIN = 1.03  # times the evidence of a look-alike that a winner needs


@dataclass(frozen=True, slots=True, eq=False)
class Detection:
    match: Match
    photometric: PhotometricScore
    core: Array  # the polygon that is surely the object's
    paired: Array  # the numbers of its live keypoints
    explained: Array  # for each live keypoint, whether it lies where the picture agrees
    named: bool
    weight: float  # of the hypothesis that it grew from
    view: View

    def explains(self, keypoints: Array) -> bool:
        return bool(np.count_nonzero(self.explained[keypoints]) > SAME_PLACE * len(keypoints))

    def meets(self, other: Detection) -> bool:
        """Whether the two are about one thing. Outlines alone also overlap when one is in front."""
        if self.explains(other.paired) or other.explains(self.paired):
            return True
        if self.match.object_id != other.match.object_id:
            return False
        return overlap(self.core, other.core) > SAME_PLACE * min(area(self.core), area(other.core))


def suppress_non_maxima(
    detections: list[Detection],
) -> tuple[list[Match], list[Match], list[Match]]:
    """The matches, the hints, and the matches that are refuted or tied."""
    detections = sorted(detections, key=lambda detection: -detection.photometric.evidence)
    winners: list[Detection] = []
    tied: list[Detection] = []
    for detection in detections:
        if detection.photometric.same and not _is_overruled(detection, detections):
            rival = next((winner for winner in winners if winner.meets(detection)), None)
            if rival is None:
                winners.append(detection)
            elif _is_tie(rival, detection):
                pose = np.linalg.solve(detection.match.pose, rival.match.pose)
                if not is_same_picture(rival.view, detection.view, pose):
                    tied += [rival, detection]
                elif detection.match.object_id < rival.match.object_id and rival not in tied:
                    winners[winners.index(rival)] = detection  # taught twice: the older name wins
    hints = list(dict.fromkeys(tied))
    for detection in detections:
        photometric = detection.photometric
        if (
            photometric.differs
            or photometric.same
            or any(other.meets(detection) for other in winners)
        ):
            continue
        if winners and photometric.resembles and _is_hidden(photometric, winners):
            winners.append(detection)
        elif photometric.resembles:
            hints.append(detection)
    clear = [detection for detection in winners if detection not in tied]
    refuted = [detection for detection in detections if detection.photometric.differs]
    refuted += dict.fromkeys(tied)  # so that embeddings do not guess where print cannot tell
    return _ranked(clear), _ranked(_distinct(hints)), _ranked(refuted)


def _is_overruled(detection: Detection, detections: list[Detection]) -> bool:
    """Whether a view of the same object, which more keypoints place there, shows a look-alike."""
    return any(
        other.photometric.differs
        and other.match.object_id == detection.match.object_id
        and len(other.paired) > len(detection.paired)
        and other.meets(detection)
        for other in detections
    )


def _distinct(detections: list[Detection]) -> list[Detection]:
    """The first detection of each object at each place."""
    kept: list[Detection] = []
    for detection in detections:
        own = (other for other in kept if other.match.object_id == detection.match.object_id)
        if not any(other.meets(detection) for other in own):
            kept.append(detection)
    return kept


def _is_tie(winner: Detection, other: Detection) -> bool:
    """Unnamed objects that tie are more likely one thing learned twice than look-alikes."""
    close = winner.photometric.evidence < CLEAR_MARGIN * other.photometric.evidence
    return (
        close and winner.named and other.named and winner.match.object_id != other.match.object_id
    )


def _is_hidden(photometric: PhotometricScore, in_front: list[Detection]) -> bool:
    return photometric.behind([detection.photometric for detection in in_front]).same


def _ranked(detections: list[Detection]) -> list[Match]:
    return sorted(
        (detection.match for detection in detections), key=lambda match: -match.confidence
    )
