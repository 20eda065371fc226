"""Two ids become one when they are shown, more than once, to be one thing learned twice."""

from itertools import combinations

from foveate.nodes.recognition.learning.face_linking import FaceLinker
from foveate.nodes.recognition.tracking.tracker import Tracker
from foveate.nodes.search.catalog import Catalog
from foveate.stream.messages import Scene
from foveate.stream.results import Event

_PROOF_LIFE = 5.0  # seconds within which a second proof must follow the first


class Merging:
    def __init__(self, catalog: Catalog, tracker: Tracker) -> None:
        self._catalog, self._tracker = catalog, tracker
        self._proofs: dict[frozenset[int], float] = {}
        self._linker = FaceLinker()

    def prove(self, first: int, second: int, now: float) -> None:
        """Note that one thing has just been both."""
        if not self._catalog.may_merge(first, second):
            return
        self._proofs = {k: when for k, when in self._proofs.items() if now - when <= _PROOF_LIFE}
        if self._proofs.setdefault(frozenset((first, second)), now) < now:
            self._merge(first, second)

    def link_faces(self, scene: Scene) -> None:
        """The segmenter may take two faces of a box for neighbours, until they turn together."""
        self._linker.follow(scene)
        moving = (track for track in self._tracker.held() if track.firm and track.moving)
        for first, second in combinations(moving, 2):
            ids, faces = (first.object_id, second.object_id), (first.planar, second.planar)
            if (
                faces[0]
                and faces[1]
                and self._catalog.may_merge(*ids)
                and self._linker.joins(faces[0], faces[1], scene)
            ):
                self._merge(*ids)
                self._tracker.join(max(first, second, key=lambda track: track.key), first, second)
                return

    def _merge(self, *ids: int) -> None:
        """Into the named id, or else the older."""
        into, merged = sorted(ids, key=lambda id_: (not self._catalog.name(id_), id_))
        self._catalog.merge(merged, into)
        self._tracker.take_up(Event("merged", merged, into=into))
