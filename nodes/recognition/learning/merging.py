"""Two ids become one when they are shown, more than once, to be one thing learned twice."""

from foveate.nodes.recognition.tracking.tracker import Tracker
from foveate.nodes.search.catalog import Catalog
from foveate.stream.results import Event

_PROOF_LIFE = 5.0  # seconds within which a second proof must follow the first


class Merging:
    def __init__(self, catalog: Catalog, tracker: Tracker) -> None:
        self._catalog, self._tracker = catalog, tracker
        self._proofs: dict[frozenset[int], float] = {}

    def prove(self, first: int, second: int, now: float) -> None:
        """Note that one thing has just been both. Two named objects are left to the user."""
        if first == second or (self._catalog.name(first) and self._catalog.name(second)):
            return
        self._proofs = {k: when for k, when in self._proofs.items() if now - when <= _PROOF_LIFE}
        if self._proofs.setdefault(frozenset((first, second)), now) < now:
            into, merged = sorted((first, second), key=lambda i: (not self._catalog.name(i), i))
            self._catalog.merge(merged, into)
            self._tracker.take_up(Event("merged", merged, into=into))
