"""Two ids in one place are one thing learned twice, two of its sides, or look-alikes."""

from collections import Counter
from itertools import combinations

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.polygons import area, iou
from foveate.nodes.recognition.learning.face_linking import Hinges
from foveate.nodes.recognition.tracking.planar import PlanarTracker
from foveate.nodes.recognition.tracking.tracker import Tracker
from foveate.nodes.recognition.tracking.tracks import Track
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.photometric import compare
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

    def displaces(
        self, object_id: int, planar: PlanarTracker, rival: Track, picture: Array
    ) -> bool:
        """Whether a match may have a track in spite of a rival, which then may end."""
        theirs, named = rival.planar, self._catalog.name(object_id) is not None
        if iou(planar.outline, theirs.outline) < 0.5:
            # A named thing is reported even as part of something else.
            return named or area(planar.outline) > area(theirs.outline)
        ours, their = (compare(f.view, picture, f.pose).score for f in (planar, theirs))
        better = ours > their + _CLEARLY_BETTER
        if self._same_thing(object_id, planar, rival):
            better = named
        if better:
            self._tracker.end(rival)
        return better

    def merge_if_proved(self, object_id: int, planar: PlanarTracker, rival: Track) -> None:
        if self._same_thing(object_id, planar, rival):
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
                and self._hinges.judge(older.planar, younger.planar, scene) == "joined"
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

    def _same_thing(self, object_id: int, planar: PlanarTracker, rival: Track) -> bool:
        """Whether the two stored views show the same, where this frame says that they overlap."""
        named = any(self._catalog.name(id_) for id_ in (object_id, rival.object_id))
        part, whole = sorted((planar, rival.planar), key=lambda f: area(f.outline))
        return (
            self._may_merge(object_id, rival.object_id)
            and min(part.inlier_ratio, whole.inlier_ratio) >= _SUPPORT
            and iou(part.outline, whole.outline) >= (0.5 if named else _SMALLEST_PART)
            and compare(part.view, whole.view.image, np.linalg.solve(whole.pose, part.pose)).same
        )
