"""A user's refusals, applied: what is not learned, not taken for an object, and not merged.

A refusal holds exemplars of a thing. "Never again" refuses what would have been recognized as
that thing. "This is not X" is a nearest-neighbour rule: what is more like the exemplar than like
X's own view is not X. So the real X is still found.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.polygons import inside
from foveate.kernels.matching.exact import ratio_test
from foveate.nodes.database.packing import unpack_exemplar
from foveate.nodes.database.refusals import Refusals
from foveate.nodes.features.embedding import SIZES, VECTOR, similarity
from foveate.nodes.photos.detail import Detail

_PIXELS = 120_000  # at which a thing's print is described
_RATIO = 0.7  # of Lowe's test; strict, since no geometry checks the pairs
# For two prints to be the same: the least pairs, and their least share of the keypoints.
_LEAST_PAIRS, _LEAST_SHARE = 8, 0.1
_PRINTED = 60  # keypoints from which the same print should be found again
_ALIKE = 0.7  # the similarity from which two exemplars show one thing
_ALIKE_UNMATCHED = 0.82  # the same where both have print, which should have matched
# To deny a match, an exemplar needs this many times the pairs that only the object's view has.
# An exemplar from the same camera also matches the real object well, in the print that they share.
_OUTWEIGHS = 3
_CONCLUSIVE = 0.9  # the similarity to an exemplar that denies a thing, however near a view is


class Exemplar(NamedTuple):
    """A thing from one side, with no picture and no places for its keypoints."""

    embeddings: dict[str, Array]
    descriptors: Array

    def similarity(self, embeddings: dict[str, Array]) -> float:
        """0 without the network's vector, as colour alone cannot name a thing."""
        both = VECTOR in embeddings and VECTOR in self.embeddings
        return float(similarity(embeddings, self.embeddings)) if both else 0.0

    def pairs(self, descriptors: Array) -> int:
        """How many of its keypoints these descriptors match; 0 if chance may explain them."""
        fewer = min(len(descriptors), len(self.descriptors))
        if fewer < _LEAST_PAIRS:
            return 0
        count = len(set(ratio_test(descriptors, self.descriptors, _RATIO)[1].tolist()))
        return count if count >= max(_LEAST_PAIRS, _LEAST_SHARE * fewer) else 0

    def shows(self, other: Exemplar) -> bool:
        printed = min(len(self.descriptors), len(other.descriptors)) >= _PRINTED
        alike = self.similarity(other.embeddings) >= (_ALIKE_UNMATCHED if printed else _ALIKE)
        return alike or self.pairs(other.descriptors) > 0


def print_within(picture: Array, outline: Array) -> Array:
    """The descriptors of all that lies in an outline."""
    detail = Detail.of(picture, outline, _PIXELS)
    return detail.keypoints.descriptors[inside(outline, detail.to_photo(detail.keypoints.xy))]


class Exclusions:
    def __init__(self) -> None:
        self._exemplars: dict[int, list[Exemplar]] = {}  # by refusal
        self.never: list[Exemplar] = []
        self.denied: dict[int, list[Exemplar]] = {}  # what each object is not
        self.parted: set[frozenset[int]] = set()

    def load(self, refusals: Refusals) -> set[int]:
        """Returns the objects that a new refusal is about."""
        listed, known = refusals.all(), self._exemplars
        self.parted = refusals.parted()
        self._exemplars = {
            each.id: known.get(each.id) or list(map(_unpacked, refusals.exemplars(each.id)))
            for each in listed
        }
        self.never, denied = [], defaultdict[int, list[Exemplar]](list)
        for each in listed:
            (denied[each.object] if each.kind == "not" else self.never).extend(
                self._exemplars[each.id]
            )
        self.denied = dict(denied)
        return {each.object for each in listed if each.kind == "not" and each.id not in known}

    def refuses(self, embeddings: dict[str, Array], descriptors: Array) -> bool:
        """Whether a thing is never to be learned."""
        return any(exemplar.shows(Exemplar(embeddings, descriptors)) for exemplar in self.never)

    def denies_embeddings(self, object_id: int, embeddings: dict[str, Array], alike: float) -> bool:
        """`alike` is the thing's similarity to the object's nearest view."""
        exemplars, least = self.denied.get(object_id, ()), min(max(alike, _ALIKE), _CONCLUSIVE)
        return any(exemplar.similarity(embeddings) >= least for exemplar in exemplars)

    def denies_print(self, object_id: int, stored: Array, picture: Array, outline: Array) -> bool:
        """`stored` are the descriptors of the view that has been placed at the outline."""
        # All of the thing, as the part that was searched may be just what the two have in common.
        live = print_within(picture, outline)
        own = _matched(live, stored)
        return any(
            exemplar.pairs(live) > _OUTWEIGHS * len(own - _matched(live, exemplar.descriptors))
            for exemplar in self.denied[object_id]
        )

    def denies_any(self, object_id: int, exemplars: Iterable[Exemplar]) -> bool:
        """Whether one of these shows a thing that the object is not."""
        denied = self.denied.get(object_id)
        return bool(denied and any(own.shows(exemplar) for exemplar in exemplars for own in denied))


def _matched(live: Array, stored: Array) -> set[int]:
    return set(ratio_test(live, stored, _RATIO)[0].tolist())


def _unpacked(exemplar: dict[str, bytes]) -> Exemplar:
    embeddings, descriptors = unpack_exemplar(exemplar)
    fitting = {name: v for name, v in embeddings.items() if len(v) == SIZES.get(name)}
    return Exemplar(fitting, descriptors)
