"""What a search compares of every view at once, as arrays with one row, or slot, for each view."""

import numpy as np

from foveate.kernels.arrays import Array
from foveate.nodes.database.records import FEATURES, ViewRecord
from foveate.nodes.database.view import View, focus
from foveate.nodes.features.embedding import SIZES, VECTOR, similarity

_SHORTLISTED = 500  # views whose colours are compared, as those are four times the vector's size


class ViewTable:
    """Slots are never reused: a removed view's is only marked as no longer `alive`."""

    def __init__(self) -> None:
        self.used = 0  # slots; the arrays have spare rows beyond them
        self.view_ids: Array = np.zeros(0, np.int64)
        self.alive: Array = np.zeros(0, np.bool_)
        self.focus: Array = np.zeros((0, 2), np.float32)
        self.solid: Array = np.zeros(0, np.bool_)  # not shown to be flat by matching other photos
        self.keypoint_counts: Array = np.zeros(0, np.int32)
        self._features: Array = np.zeros((0, FEATURES), np.float32)
        self._embeddings = {name: np.zeros((0, n), np.float32) for name, n in SIZES.items()}

    def append(self, view_id: int, view: View | ViewRecord) -> int:
        """Returns the view's slot."""
        slot = self.used
        self.used += 1
        if slot == len(self.alive):
            self.view_ids, self.alive, self.solid = map(
                _grown, (self.view_ids, self.alive, self.solid)
            )
            self._features, self.focus = _grown(self._features), _grown(self.focus)
            self.keypoint_counts = _grown(self.keypoint_counts)
            self._embeddings = {name: _grown(rows) for name, rows in self._embeddings.items()}
        self.view_ids[slot], self.alive[slot], self._features[slot] = view_id, True, view.features
        self.focus[slot] = focus(view.outline, view.taught)
        self.solid[slot] = not view.agreed
        self.keypoint_counts[slot] = len(view.keypoints)
        self.embed(slot, view.embeddings)
        return slot

    def embed(self, slot: int, vectors: dict[str, Array]) -> None:
        """Vectors of an unknown name or size are ignored."""
        for name, rows in self._embeddings.items():
            if name in vectors and len(vectors[name]) == rows.shape[1]:
                rows[slot] = vectors[name]

    def embedded(self) -> Array:
        """For each used slot, whether it holds a view that has the network's vector."""
        vectors = self._embeddings[VECTOR]
        return np.asarray(self.alive[: self.used] & (vectors[: self.used, 0] != 0))

    def unembedded(self) -> Array:
        """The slots of the views that lack it."""
        return np.flatnonzero(self.alive & ~self._embeddings[VECTOR].any(axis=1))

    def feature_distances(self, slots: Array, features: Array) -> Array:
        gaps = self._features[slots] - features
        return np.asarray(np.einsum("ij,ij->i", gaps, gaps))

    def similarities(self, embeddings: dict[str, Array]) -> Array:
        return similarity(embeddings, {k: v[: self.used] for k, v in self._embeddings.items()})

    def shortlisted_similarities(
        self, embeddings: dict[str, Array], usable: Array, needed: list[int]
    ) -> Array:
        """`similarities` of the `usable` slots that are `needed` or nearest by vector; else -1."""
        if self.used <= _SHORTLISTED:
            return np.where(usable, self.similarities(embeddings), -1.0)
        cosines = np.where(usable, self._embeddings[VECTOR][: self.used] @ embeddings[VECTOR], -1)
        slots = [*np.argpartition(-cosines, _SHORTLISTED)[:_SHORTLISTED].tolist(), *needed]
        alike = np.full(self.used, -1, np.float32)
        alike[slots] = similarity(embeddings, {k: v[slots] for k, v in self._embeddings.items()})
        return np.where(usable, alike, -1.0)

    def similarity_to_mean(self, embeddings: dict[str, Array], slots: list[int]) -> float:
        sums = {k: rows[slots].sum(axis=0) for k, rows in self._embeddings.items()}
        return float(
            similarity(embeddings, {k: v / (np.linalg.norm(v) + 1e-9) for k, v in sums.items()})
        )


def _grown(rows: Array) -> Array:
    more = np.zeros((2 * len(rows) + 16, *rows.shape[1:]), rows.dtype)
    more[: len(rows)] = rows
    return more
