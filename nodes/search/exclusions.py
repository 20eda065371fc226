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
_LEAST_PAIRS, _LEAST_SHARE = 8, 0.1  # of the keypoints, for one print to be another
_PRINTED = 60  # keypoints from which the same print should be found again
_ALIKE, _ALIKE_UNMATCHED = 0.7, 0.82  # the similarity of one thing; where its print does not fit
# Times as many pairs as only the object's view has. An exemplar from the same camera matches the
# object itself well too, in the print that the two share.
_OUTWEIGHS = 3
_SAME_LOOK = 0.9  # the similarity to an exemplar that no view outweighs


class Look(NamedTuple):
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

    def shows(self, other: Look) -> bool:
        printed = min(len(self.descriptors), len(other.descriptors)) >= _PRINTED
        alike = self.similarity(other.embeddings) >= (_ALIKE_UNMATCHED if printed else _ALIKE)
        return alike or self.pairs(other.descriptors) > 0


def print_within(picture: Array, outline: Array) -> Array:
    """The descriptors of all that lies in an outline."""
    detail = Detail.of(picture, outline, _PIXELS)
    return detail.keypoints.descriptors[inside(outline, detail.to_photo(detail.keypoints.xy))]


class Exclusions:
    def __init__(self) -> None:
        self._looks: dict[int, list[Look]] = {}  # by refusal
        self.never: list[Look] = []
        self.denied: dict[int, list[Look]] = {}  # what each object is not
        self.parted: set[frozenset[int]] = set()

    def load(self, refusals: Refusals) -> set[int]:
        """Returns the objects that a new refusal is about."""
        listed, known = refusals.all(), self._looks
        self.parted = refusals.parted()
        self._looks = {
            each.id: known.get(each.id) or list(map(_look, refusals.exemplars(each.id)))
            for each in listed
        }
        self.never, denied = [], defaultdict[int, list[Look]](list)
        for each in listed:
            (denied[each.object] if each.kind == "not" else self.never).extend(self._looks[each.id])
        self.denied = dict(denied)
        return {each.object for each in listed if each.kind == "not" and each.id not in known}

    def refuses(self, embeddings: dict[str, Array], descriptors: Array) -> bool:
        """Whether a thing is never to be learned."""
        return any(look.shows(Look(embeddings, descriptors)) for look in self.never)

    def denies_looks(self, object_id: int, embeddings: dict[str, Array], alike: float) -> bool:
        """`alike` is the thing's similarity to the object's nearest view."""
        looks, least = self.denied.get(object_id, ()), min(max(alike, _ALIKE), _SAME_LOOK)
        return any(look.similarity(embeddings) >= least for look in looks)

    def denies_print(self, object_id: int, stored: Array, picture: Array, outline: Array) -> bool:
        """`stored` are the descriptors of the view that has been placed at the outline."""
        # All of the thing, as the part that was searched may be just what the two have in common.
        live = print_within(picture, outline)
        own = _matched(live, stored)
        return any(
            look.pairs(live) > _OUTWEIGHS * len(own - _matched(live, look.descriptors))
            for look in self.denied[object_id]
        )

    def denies_any(self, object_id: int, looks: Iterable[Look]) -> bool:
        """Whether one of these shows a thing that the object is not."""
        denied = self.denied.get(object_id)
        return bool(denied and any(own.shows(look) for look in looks for own in denied))


def _matched(live: Array, stored: Array) -> set[int]:
    return set(ratio_test(live, stored, _RATIO)[0].tolist())


def _look(exemplar: dict[str, bytes]) -> Look:
    embeddings, descriptors = unpack_exemplar(exemplar)
    fitting = {name: v for name, v in embeddings.items() if len(v) == SIZES.get(name)}
    return Look(fitting, descriptors)
