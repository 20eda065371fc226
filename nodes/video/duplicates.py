"""Two ids in one place are one thing learned twice, two of its sides, or look-alikes."""

from collections import Counter
from itertools import combinations

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.polygons import area, iou
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.verify import compare
from foveate.nodes.video.follower import Follower
from foveate.nodes.video.hinges import Hinges
from foveate.nodes.video.tracker import Tracker
from foveate.nodes.video.tracks import Track
from foveate.stream.messages import Scene
from foveate.stream.results import Event

_PROOFS = 2  # sightings that must agree before a merge, which cannot be undone
_SUPPORT = 0.5
_SMALLEST_PART = 0.2  # of the whole's area
_CLEARLY_BETTER = 0.03  # of likeness


class Duplicates:
    def __init__(self, catalog: Catalog, tracker: Tracker) -> None:
        self._catalog = catalog
        self._tracker = tracker
        self._proofs: Counter[frozenset[int]] = Counter()
        self._hinges = Hinges()

    def displaces(self, object_id: int, follower: Follower, rival: Track, picture: Array) -> bool:
        """Whether a match may have a track in spite of a rival, which then may end."""
        theirs, named = rival.follower, self._catalog.name(object_id) is not None
        if iou(follower.outline, theirs.outline) < 0.5:
            # A named thing is reported even as part of something else.
            return named or area(follower.outline) > area(theirs.outline)
        ours, their = (compare(f.view, picture, f.pose).score for f in (follower, theirs))
        better = ours > their + _CLEARLY_BETTER
        if self._same_thing(object_id, follower, rival):
            better = named
        if better:
            self._tracker.end(rival)
        return better

    def merge_if_proved(self, object_id: int, follower: Follower, rival: Track) -> None:
        if self._same_thing(object_id, follower, rival):
            pair = frozenset((object_id, rival.object_id))
            self._proofs[pair] += 1
            rival.check_soon()
            if self._proofs[pair] >= _PROOFS:
                self._merge(*pair)
                del self._proofs[pair]

    def merge_sides(self, scene: Scene) -> None:
        """Merge two tracks that are faces of one turning object, and their ids."""
        self._hinges.follow(scene)
        for older, younger in combinations(self._tracker.held(), 2):
            ids = older.object_id, younger.object_id
            if (
                self._may_merge(*ids)
                and self._hinges.judge(older.follower, younger.follower, scene) == "joined"
            ):
                self._merge(*ids)
                self._tracker.join(older, younger)
                return

    def _may_merge(self, first: int, second: int) -> bool:
        return first != second and None in (self._catalog.name(first), self._catalog.name(second))

    def _merge(self, *ids: int) -> None:
        """Into the named id, or else the older."""
        into, merged = sorted(ids, key=lambda id_: (self._catalog.name(id_) is None, id_))
        self._catalog.merge(merged, into)
        self._tracker.take_up(Event("merged", merged, into=into))

    def _same_thing(self, object_id: int, follower: Follower, rival: Track) -> bool:
        """Whether the two stored views show the same, where this frame says that they overlap."""
        named = any(self._catalog.name(id_) for id_ in (object_id, rival.object_id))
        part, whole = sorted((follower, rival.follower), key=lambda f: area(f.outline))
        return (
            self._may_merge(object_id, rival.object_id)
            and min(part.support, whole.support) >= _SUPPORT
            and iou(part.outline, whole.outline) >= (0.5 if named else _SMALLEST_PART)
            and compare(part.view, whole.view.image, np.linalg.solve(whole.pose, part.pose)).same
        )
