"""The database in memory: what a search needs at once, and the views that it has used lately."""

from collections import OrderedDict
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import batched
from threading import Lock
from typing import NamedTuple

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.matching.index import Index, Neighbours
from foveate.kernels.matching.projection import project_descriptors
from foveate.kernels.sift.keypoints import Keypoints
from foveate.nodes.database.errors import Missing, NoRoom, Outdated
from foveate.nodes.database.records import DESCRIPTOR_BYTES, ViewRecord
from foveate.nodes.database.store import Store
from foveate.nodes.database.view import View, centrality
from foveate.nodes.search.exclusions import Exclusions, Exemplar
from foveate.nodes.search.findings import Match
from foveate.nodes.search.view_table import ViewTable
from foveate.nodes.settings.search import SearchSettings
from foveate.stream.results import Event

CACHE_BYTES = 128_000_000  # of decoded views
AT_ONCE = 200  # new views that one refresh takes up; a large import must not look like a hang


class Loaded(NamedTuple):
    view: View
    signatures: Array

    @property
    def bytes(self) -> int:
        return self.view.image.nbytes + self.view.keypoints.descriptors.nbytes * 2


class Catalog:
    """Every write goes to the store first. Several threads may read while none writes."""

    def __init__(self, store: Store, settings: SearchSettings) -> None:
        self._store, self._settings = store, settings
        self._names: dict[int, str | None] = {}
        self._views: dict[int, list[int]] = {}
        self._owners: dict[int, int] = {}
        self._slots: dict[int, int] = {}  # by view: its label in the index, and row in the table
        self._table = ViewTable()
        self._index = Index(store.used_bytes() // DESCRIPTOR_BYTES)
        self._cache: OrderedDict[int, Loaded] = OrderedDict()
        self._cached_bytes = 0
        self._loading = Lock()
        self._behind = self._polled = False
        self.exclusions = Exclusions()
        self.corrected: set[int] = set()  # objects that have lost a view, or gained a refusal
        self._take_up_changes(None)
        self.corrected.clear()

    def __contains__(self, object_id: object) -> bool:
        return object_id in self._names

    @property
    def newest_view(self) -> int:
        """A number that rises with every view that is added."""
        return self._table.used

    def name(self, object_id: int) -> str | None:
        return self._names[object_id]

    def resolve(self, name_or_id: str | int) -> int:
        return self._store.resolve(name_or_id)

    def size(self, object_id: int) -> float | None:
        """The object's longest side, in metres."""
        size = self._store.sizes.get(object_id)
        return size.metres if size else None

    def remember_size(self, object_id: int, metres: float) -> None:
        """Store a size that depth has measured. It never replaces one that a user gave."""
        self._store.sizes.measure(object_id, metres)

    def views_of(self, object_id: int) -> list[int]:
        return list(self._views.get(object_id, ()))

    def owner(self, view_id: int) -> int:
        return self._owners[view_id]

    def view(self, view_id: int) -> View:
        """Raises `Missing` if another process has just removed it."""
        return self.load(view_id).view

    def load(self, view_id: int) -> Loaded:
        with self._loading:
            if view_id not in self._cache:
                view = self._store.view(view_id)
                self._cache[view_id] = Loaded(view, project_descriptors(view.keypoints.descriptors))
                self._cached_bytes += self._cache[view_id].bytes
            self._cache.move_to_end(view_id)
            while self._cached_bytes > CACHE_BYTES and len(self._cache) > 1:
                self._cached_bytes -= self._cache.popitem(last=False)[1].bytes
            return self._cache[view_id]

    def select(self, only: Collection[int] | None, without: Collection[int]) -> Array:
        """Which slots hold views of the objects in `only` (of any, if None) but not `without`."""
        wanted = self._table.alive.copy() if only is None else np.zeros_like(self._table.alive)
        for object_ids, value in ((only or (), True), (without, False)):
            wanted[[slot for i in object_ids for slot in self._slots_of(i)]] = value
        return wanted

    def view_ids(self, slots: Array) -> list[int]:
        return list(self._table.view_ids[slots].tolist())

    def feature_distances(self, slots: Array, features: Array) -> Array:
        """The squared distance of each view's pre-attentive vector from `features`."""
        return self._table.feature_distances(slots, features)

    def centrality(self, slots: Array, points: Array) -> Array:
        return centrality(self._table.focus[slots], points)

    def neighbours(self, signatures: Array, wanted: Array, count: int) -> Neighbours:
        """The nearest stored keypoints in the wanted slots, labelled by slot."""
        return self._index.search(signatures, wanted, count, self._settings.leaves)

    def keypoint_count(self, view_id: int) -> int:
        return int(self._table.keypoint_counts[self._slots[view_id]])

    def similarities(self, embeddings: dict[str, Array]) -> Array:
        """The similarity of each slot's view to these embeddings."""
        return self._table.similarities(embeddings)

    def needs_embeddings(self) -> bool:
        """Whether any object needs embeddings to be found, because it is not known to be flat."""
        return not all(map(self.is_flat, self._views))

    def most_similar(
        self, embeddings: dict[str, Array], count: int, also: int = 0
    ) -> list[tuple[int, int, float]]:
        """(object, best view, similarity) of the `count` nearest objects, and then of `also`."""
        usable = self._table.embedded()
        needed = [s for i in (also, *self.exclusions.denied) for s in self._slots_of(i)]
        alike = self._table.shortlisted_similarities(embeddings, usable, needed)
        for object_id in self.exclusions.denied:
            slots = self._slots_of(object_id)
            if self.exclusions.denies_embeddings(
                object_id, embeddings, alike[slots].max(initial=0)
            ):
                alike[slots] = -1
        left = alike.copy()
        best: dict[int, int] = {}
        while len(best) < count and left.max(initial=-1) > -1:
            slot = int(left.argmax())
            owner = self._owners[int(self._table.view_ids[slot])]
            best[owner], left[self._slots_of(owner)] = slot, -1
        if own := [slot for slot in self._slots_of(also) if usable[slot]]:
            best[also] = max(own, key=lambda slot: alike[slot])
        return [
            (i, int(self._table.view_ids[slot]), float(alike[slot])) for i, slot in best.items()
        ]

    def similarity_to_mean(self, embeddings: dict[str, Array], object_id: int) -> float:
        """The similarity to the mean of the object's views."""
        return self._table.similarity_to_mean(embeddings, self._slots_of(object_id))

    def is_denied(self, match: Match, picture: Array) -> bool:
        """Whether a user has said that the thing there is not this object."""
        return match.object_id in self.exclusions.denied and self.exclusions.denies_print(
            match.object_id, self.view(match.view_id).keypoints.descriptors, picture, match.outline
        )

    def is_flat(self, object_id: int) -> bool:
        """Whether its own photos have shown that keypoints find it."""
        return not self._table.solid[self._slots_of(object_id)].all()

    def unembedded(self) -> list[int]:
        """The views that lack the network's vector, as format 1 and a run without it leave them."""
        return self.view_ids(self._table.unembedded())

    def embed(self, embeddings: dict[int, dict[str, Array]]) -> None:
        """Give views these vectors, in memory only."""
        for view_id, vectors in embeddings.items():
            self._table.embed(self._slots[view_id], vectors)

    def _slots_of(self, object_id: int) -> list[int]:
        return [self._slots[view_id] for view_id in self.views_of(object_id)]

    def add_object(self, view: View, name: str | None = None) -> tuple[int, int]:
        with self._up_to_date():
            object_id, (view_id,) = self._store.add_object([view], name)
        self._names[object_id] = name
        self._index_keypoints([self._enter(view_id, object_id, view)])
        return object_id, view_id

    def add_view(self, object_id: int, view: View) -> int:
        if object_id not in self:
            raise Missing(f"There is no object {object_id} in {self._store.path}.")
        view_id = self._store.add_view(object_id, view)
        self._index_keypoints([self._enter(view_id, object_id, view)])
        return view_id

    def may_merge(self, first: int, second: int) -> bool:
        """Two named objects are left to the user, and so are two that a user has told apart."""
        return not (
            first == second
            or (self.name(first) and self.name(second))
            or frozenset((first, second)) in self.exclusions.parted
            or self.exclusions.denies_any(first, self._exemplars(second))
            or self.exclusions.denies_any(second, self._exemplars(first))
        )

    def _exemplars(self, object_id: int) -> Iterator[Exemplar]:
        for view in map(self.view, self.views_of(object_id)):
            yield Exemplar(view.embeddings, view.keypoints.descriptors)

    def merge(self, object_id: int, into: int) -> None:
        with self._up_to_date():
            self._store.merge(object_id, into)
            self._load_corrections()
        if object_id != into and object_id in self and into in self:
            name = self._names.pop(object_id)
            self._names[into] = self._names[into] or name
            for view_id in self.views_of(object_id):
                self._assign(view_id, into)

    def make_room(self, keep: Collection[int] = ()) -> list[int]:
        """Call before learning. Returns the objects that the size limit has pushed out."""
        forgotten = self._store.make_room(keep)
        for object_id in forgotten:
            self._discard(object_id)
        return forgotten

    def refresh(self) -> list[Event]:
        """Take up what other processes have changed, and say which objects are gone."""
        self._polled = True
        try:
            return self._take_up_changes(AT_ONCE) if self._store.changed() or self._behind else []
        except NoRoom:  # the file is locked or replaced, which learning reports
            self._behind = True
            return []

    def _take_up_changes(self, most: int | None) -> list[Event]:
        with self._store.snapshot():
            names, owners = self._store.names(), self._store.view_owners()
            gone = sorted(self._names.keys() - names.keys())
            aliases = self._store.aliases() if gone else {}
            self._load_corrections()
        self._names = names
        self.corrected |= {owner for _, owner in self._owners.items() - owners.items()} - {*gone}
        self._drop(self._owners.keys() - owners.keys())
        changed = sorted(owners.items() - self._owners.items())
        new = [view_id for view_id, _ in changed if view_id not in self._owners]
        for view_id, object_id in changed:
            if view_id in self._owners:
                self._assign(view_id, object_id)
        self._behind = True  # until the last is in, as a lock may cut the scan short
        self._read_views(new[:most], owners)
        self._behind = any(view_id not in self._owners for view_id in new)
        return [
            Event("merged", old, into=aliases[old]) if old in aliases else Event("forgotten", old)
            for old in gone
        ]

    @contextmanager
    def _up_to_date(self) -> Iterator[None]:
        """A transaction that a run may enter only if it knows all that the file holds.

        Another camera may have just learned the same thing, or a user have just corrected it.
        """
        with self._store.transaction():
            if self._polled and (self._behind or self._store.is_stale()):
                raise Outdated(f"The database {self._store.path} has just been changed.")
            yield

    def _load_corrections(self) -> None:
        self._store.sizes.load()
        self.corrected |= self.exclusions.load(self._store.refusals)

    def _read_views(self, view_ids: list[int], owners: dict[int, int]) -> None:
        """One batch is read while the one before it is indexed."""
        with ThreadPoolExecutor(1) as indexer:
            indexing: Future[None] | None = None
            for batch in batched(view_ids, AT_ONCE, strict=False):
                records = list(self._store.scan(batch))
                entered = [self._enter(record.id, owners[record.id], record) for record in records]
                if indexing:
                    indexing.result()
                indexing = indexer.submit(self._index_keypoints, entered)
            if indexing:
                indexing.result()

    def _index_keypoints(self, entered: list[tuple[int, Keypoints]]) -> None:
        if self._settings.shortlist and entered:
            slots, each = zip(*entered, strict=True)
            signatures = project_descriptors(np.concatenate([k.descriptors for k in each]))
            places = np.concatenate([keypoints.table[:, :4] for keypoints in each])
            self._index.add(
                signatures, places, np.repeat(slots, [*map(len, each)]), self._table.alive
            )

    def _enter(
        self, view_id: int, object_id: int, view: View | ViewRecord
    ) -> tuple[int, Keypoints]:
        """Returns its slot and its keypoints, which are still to be indexed."""
        slot = self._slots[view_id] = self._table.append(view_id, view)
        self._assign(view_id, object_id)
        return slot, view.keypoints

    def _assign(self, view_id: int, object_id: int) -> None:
        self._unassign(view_id)
        self._owners[view_id] = object_id
        self._views[object_id] = sorted([*self.views_of(object_id), view_id])

    def _unassign(self, view_id: int) -> None:
        if (owner := self._owners.pop(view_id, None)) is not None:
            self._views[owner].remove(view_id)
            if not self._views[owner]:
                del self._views[owner]

    def _discard(self, object_id: int) -> None:
        self._names.pop(object_id, None)
        self._drop(self.views_of(object_id))

    def _drop(self, view_ids: Iterable[int]) -> None:
        for view_id in view_ids:
            self._unassign(view_id)
            if view_id in self._slots:
                self._table.alive[self._slots.pop(view_id)] = False
            if view_id in self._cache:
                self._cached_bytes -= self._cache.pop(view_id).bytes
