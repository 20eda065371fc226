"""Two ids that claim one place are one thing learned twice, or look-alikes."""

from collections import Counter

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry import area
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.findings import Match
from foveate.nodes.search.verify import compare
from foveate.nodes.video.follower import Follower
from foveate.nodes.video.tracks import Track, Tracker, iou
from foveate.stream.results import Event

_PROOFS = 2  # sightings that must agree before a merge, which cannot be undone
_SUPPORT = 0.5
_SMALLEST_PART = 0.2  # of the whole's area
_CLEARLY_BETTER = 0.03  # of likeness


class Duplicates:
    def __init__(self, catalog: Catalog, tracker: Tracker) -> None:
        self._catalog = catalog
        self._tracker = tracker
        self._proofs: Counter[tuple[int, int]] = Counter()

    def displaces(self, match: Match, follower: Follower, rival: Track, picture: Array) -> bool:
        """Whether a match may have a track in spite of a rival, which then may end."""
        theirs = rival.follower
        if iou(follower.outline, theirs.outline) < 0.5:
            # A named thing is reported even as part of something else.
            named = self._catalog.name(match.object_id) is not None
            return named or area(follower.outline) > area(theirs.outline)
        ours, their = (compare(f.view, picture, f.pose).score for f in (follower, theirs))
        if ours <= their + _CLEARLY_BETTER or self._same_thing(match, follower, rival):
            return False
        self._tracker.end(rival)
        return True

    def merge_if_proved(self, match: Match, follower: Follower, rival: Track) -> None:
        """Merge into the named id, or else the older."""
        if match.object_id == rival.object_id or not self._same_thing(match, follower, rival):
            return
        ids = (match.object_id, rival.object_id)
        into, merged = sorted(ids, key=lambda id_: (self._catalog.name(id_) is None, id_))
        self._proofs[merged, into] += 1
        rival.check_soon()
        if self._proofs[merged, into] >= _PROOFS:
            self._catalog.merge(merged, into)
            del self._proofs[merged, into]
            self._tracker.take_up(Event("merged", merged, into=into))

    def _same_thing(self, match: Match, follower: Follower, rival: Track) -> bool:
        """Whether the two stored views show the same, where this frame says that they overlap."""
        names = [self._catalog.name(id_) for id_ in (match.object_id, rival.object_id)]
        part, whole = sorted((follower, rival.follower), key=lambda f: area(f.outline))
        least = 0.5 if any(names) else _SMALLEST_PART
        return (
            not all(names)
            and min(part.support, whole.support) >= _SUPPORT
            and iou(part.outline, whole.outline) >= least
            and compare(part.view, whole.view.image, np.linalg.solve(whole.pose, part.pose)).same
        )
