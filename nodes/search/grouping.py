"""Telling two sides of one copy from two copies."""

from dataclasses import replace

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import project
from foveate.kernels.geometry.polygons import area, hull, seam, shared_share
from foveate.kernels.matching.exact import ratio_test
from foveate.nodes.database.errors import Missing
from foveate.nodes.database.view import View
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.findings import Match

_SAME_SIDE = 0.1  # share of keypoints that two views of one side have in common, at least
_APART = 0.25  # of the root of an outline's area: print further apart than this is in two places
_RATIO = 0.75  # of Lowe's test
_OVERLAP = 0.05  # share of the smaller outline that an agreed side must share with the next


def adjoin(first: Array, second: Array, *, agreed: bool) -> bool:
    """Whether outlines meet as sides do. An `agreed` outline may run past the fold."""
    return seam(first, second) is not None or (agreed and shared_share(first, second) > _OVERLAP)


def repeat(first: View, first_pose: Array, second: View, second_pose: Array) -> bool:
    """Whether two placed views show the same print in two places, as only copies do."""
    ours, theirs, _ = ratio_test(first.keypoints.descriptors, second.keypoints.descriptors, _RATIO)
    here = project(first_pose, first.keypoints.xy[ours])
    gaps = here - project(second_pose, second.keypoints.xy[theirs])
    apart = np.hypot(*gaps.T) > _APART * area(project(first_pose, first.outline)) ** 0.5
    return bool(apart.sum() >= _SAME_SIDE * len(first.keypoints))


def whole_copies(matches: list[Match], catalog: Catalog) -> list[Match]:
    """The surest match of each copy, surest first, with an outline around all of its sides."""
    copies: list[list[Match]] = []
    for match in sorted(matches, key=lambda match: -match.confidence):
        if sides := next((sides for sides in copies if _extends(match, sides, catalog)), None):
            sides.append(match)
        else:
            copies.append([match])
    return [
        replace(best, outline=hull([side.outline for side in (best, *rest)])) if rest else best
        for best, *rest in copies
    ]


def _extends(match: Match, sides: list[Match], catalog: Catalog) -> bool:
    if any(side.object_id != match.object_id or side.view_id == match.view_id for side in sides):
        return False
    try:
        view, *views = (catalog.view(each.view_id) for each in (match, *sides))
    except Missing:  # another process has just removed it
        return False
    agreed = any(each.agreed for each in (view, *views))
    return any(adjoin(side.outline, match.outline, agreed=agreed) for side in sides) and not any(
        repeat(view, match.pose, other, side.pose) for other, side in zip(views, sides, strict=True)
    )
