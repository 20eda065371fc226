"""An approximate nearest-neighbour index of signatures that grows a leaf at a time.

It is a k-d tree with large leaves. A full leaf splits at the mean of its widest axis, so the tree
follows the data, adding a keypoint costs the same at any size, and nothing is ever rebuilt.
A search visits a fixed number of leaves, nearest first.
"""

from typing import NamedTuple

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.jit.compiler import inline, kernel
from foveate.kernels.jit.dots import SIGNATURE, copy_signature, prefetch, signature_distance

LEAF = 64  # entries
NOBODY = 1 << 28  # the squared distance of a neighbour that was not found
_SPLIT_AXES = 32  # the later axes are mostly noise
_AT_ONCE = 256  # new entries that look for their leaves together
_PENDING = 256  # branches that one search remembers
_AXIS, _THRESHOLD, _LOW, _HIGH = range(4)  # a child is a branch's number, or ~leaf


class Tree(NamedTuple):
    branches: Array  # (leaves, 4) int32; branch 0 only points to the root
    sizes: Array  # (leaves,) int32
    signatures: Array  # (entries, 64) int8; leaf n starts at entry n · LEAF
    labels: Array  # (entries,) int32
    places: Array  # (entries,) int64, each four float16: x, y, scale, angle


class Neighbours(NamedTuple):
    """Each query's nearest entries, nearest first."""

    distances: Array  # (N, count) int32, squared
    labels: Array  # (N, count) int32
    places: Array  # (N, count, 4) float16


class Index:
    """Entries carry a label. `wanted[label]` says whether they still count."""

    def __init__(self, expected: int = 0) -> None:
        # Untouched pages cost no memory, so ample room makes growing by a copy very rare.
        self._tree = _empty_tree(4 * expected // LEAF + 32_768)
        self._tree.branches[0] = 0, 128, ~0, ~0
        self._leaves = 1

    def add(self, signatures: Array, places: Array, labels: Array | int, wanted: Array) -> None:
        """Add entries. Those no longer wanted give up their room as leaves fill."""
        if self._leaves + len(signatures) > len(self._tree.sizes):
            self._grow(2 * (self._leaves + len(signatures)))
        places = np.array(places, np.float16, order="C").view(np.int64).ravel()
        own = np.full(len(places), labels, np.int32)
        self._leaves = _add(*self._tree, self._leaves, signatures, places, own, wanted)

    def search(self, signatures: Array, wanted: Array, count: int, leaves: int) -> Neighbours:
        """The `count` nearest wanted entries to each signature, within its nearest `leaves`."""
        distances = np.full((len(signatures), count), NOBODY, np.int32)
        entries = np.zeros_like(distances)
        _search(*self._tree[:4], signatures, wanted, leaves, distances, entries)
        places = self._tree.places.take(entries)[..., None].view(np.float16)
        return Neighbours(distances, self._tree.labels.take(entries), places)

    def _grow(self, leaves: int) -> None:
        grown = _empty_tree(leaves)
        for old, new in zip(self._tree, grown, strict=True):
            used = len(old) // len(self._tree.sizes) * self._leaves
            new[:used] = old[:used]
        self._tree = grown


def _empty_tree(leaves: int) -> Tree:
    return Tree(
        np.zeros((leaves, 4), np.int32),
        np.zeros(leaves, np.int32),
        np.zeros((leaves * LEAF, SIGNATURE), np.int8),
        np.zeros(leaves * LEAF, np.int32),
        np.zeros(leaves * LEAF, np.int64),
    )


@kernel
def _add(
    branches: Array,
    sizes: Array,
    signatures: Array,
    labels: Array,
    places: Array,
    leaves: int,
    new_signatures: Array,
    new_places: Array,
    new_labels: Array,
    wanted: Array,
) -> int:
    parents = np.empty(_AT_ONCE, np.uint32)
    for i in range(len(new_signatures)):
        if i % _AT_ONCE == 0:
            _descend(branches, sizes, signatures, new_signatures[i : i + _AT_ONCE], parents)
        # Signed, as leaves are negative.
        parent, side, node = 0, _LOW, int(np.int64(parents[i % _AT_ONCE]))
        while node >= 0:
            parent = node
            side = _LOW + (new_signatures[i, branches[node, _AXIS]] >= branches[node, _THRESHOLD])
            node = branches[parent, side]
        leaf = ~node
        entry = leaf * LEAF + sizes[leaf]
        copy_signature(signatures, entry, new_signatures, i)
        places[entry], labels[entry] = new_places[i], new_labels[i]
        sizes[leaf] += 1
        if sizes[leaf] == LEAF:
            _split(branches, sizes, signatures, labels, places, leaf, leaves, wanted)
            if sizes[leaves]:
                branches[parent, side] = leaves
                leaves += 1
    return leaves


@inline
def _descend(branches: Array, sizes: Array, signatures: Array, new: Array, parents: Array) -> None:
    """Find each one's last branch, a level at a time, so that the waits for memory overlap."""
    for i in range(len(new)):
        parents[i] = 0
    descending = True
    while descending:
        descending = False
        for i in range(len(new)):
            at = parents[i]
            high = new[i, np.uint32(branches[at, _AXIS])] >= branches[at, _THRESHOLD]
            child = branches[at, np.uint32(_LOW + np.int32(high))]
            parents[i] = child if child >= 0 else at
            descending |= child >= 0
    for i in range(len(new)):
        for side in range(_LOW, _HIGH + 1):
            child = branches[parents[i], side]
            if child < 0:
                prefetch(signatures, ~child * LEAF + sizes[~child])


@kernel
def _split(
    branches: Array,
    sizes: Array,
    signatures: Array,
    labels: Array,
    places: Array,
    leaf: int,
    fresh: int,
    wanted: Array,
) -> None:
    """Drop a full leaf's unwanted entries; if that frees little, move half to the fresh leaf."""
    sums, squares = np.zeros(_SPLIT_AXES, np.int32), np.zeros(_SPLIT_AXES, np.int32)
    first, kept, axis, widest = leaf * LEAF, 0, 0, 0
    for entry in range(first, first + LEAF):
        if wanted[labels[entry]]:
            kept += 1
            for k in range(len(sums)):
                value = np.int32(signatures[np.uintp(entry), k])
                sums[k], squares[k] = (
                    np.int32(sums[k] + value),
                    np.int32(squares[k] + value * value),
                )
    for k in range(_SPLIT_AXES):
        if kept * squares[k] - sums[k] * sums[k] > widest:
            axis, widest = k, kept * squares[k] - sums[k] * sums[k]
    threshold = sums[axis] // max(kept, 1) + 1 if kept > 3 * LEAF // 4 else 128
    branch = branches[fresh]
    branch[_AXIS], branch[_THRESHOLD], branch[_LOW], branch[_HIGH] = axis, threshold, ~leaf, ~fresh
    sizes[leaf] = 0
    for entry in range(first, first + LEAF):
        # No axis can part identical signatures, and half a leaf of them is as good as more.
        if wanted[labels[entry]] and (widest or sizes[leaf] < LEAF // 2):
            home = fresh if signatures[entry, axis] >= threshold else leaf
            moved = home * LEAF + sizes[home]
            copy_signature(signatures, moved, signatures, entry)
            places[moved], labels[moved] = places[entry], labels[entry]
            sizes[home] += 1


@kernel
def _search(
    branches: Array,
    sizes: Array,
    signatures: Array,
    labels: Array,
    queries: Array,
    wanted: Array,
    leaves: int,
    distances: Array,
    entries: Array,
) -> None:
    pending = np.empty(_PENDING, np.int64)  # a distance to a branch, above that branch's number
    measured = np.empty(LEAF, np.int32)
    chosen, last = np.empty(leaves, np.int64), distances.shape[1] - 1
    for i in range(len(queries)):
        count = _nearest_leaves(branches, queries[i], pending, chosen)
        nearest, found, worst = distances[i], entries[i], distances[i, last]
        for visit in range(count):
            first, size = chosen[visit] * LEAF, sizes[chosen[visit]]
            following = chosen[min(visit + 1, count - 1)] * LEAF
            for k in range(size):
                prefetch(signatures, following + k)
                measured[k] = signature_distance(queries, i, signatures, first + k)
            for k in range(size):
                distance, entry = measured[k], first + k
                if distance < worst and wanted[labels[entry]]:
                    rank = last
                    while rank and nearest[rank - 1] > distance:
                        nearest[rank], found[rank] = nearest[rank - 1], found[rank - 1]
                        rank -= 1
                    nearest[rank], found[rank] = distance, entry
                    worst = nearest[last]


@kernel
def _nearest_leaves(branches: Array, query: Array, pending: Array, chosen: Array) -> int:
    """Fill `chosen`, best bin first, and return how many leaves that took."""
    node, bound, waiting = np.int64(branches[0, _LOW]), 0, 0
    for count in range(len(chosen)):
        while node >= 0:
            gap = 2 * (query[branches[node, _AXIS]] - branches[node, _THRESHOLD]) + 1
            near = _LOW + (gap > 0)
            if waiting < _PENDING:
                far = branches[node, _LOW + _HIGH - near]
                pending[waiting] = (bound + gap * gap) << 32 | far & 0xFFFFFFFF
                waiting += 1
            node = np.int64(branches[node, near])
        chosen[count] = ~node
        if not waiting:
            return count + 1
        least, place = pending[0], 0
        for k in range(waiting):
            least = min(least, pending[k])
        while pending[place] != least:
            place += 1
        node, bound = np.int64(np.int32(least & 0xFFFFFFFF)), least >> 32
        waiting -= 1
        pending[place] = pending[waiting]
    return len(chosen)
