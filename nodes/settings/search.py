"""Settings of the search."""

from typing import Annotated

from msgspec import Meta

from foveate.nodes.settings.section import Section


class SearchSettings(Section, frozen=True):
    # Let an index pick the views to try. Without it every view is matched exactly, in turn.
    shortlist: bool = True
    # Leaves of the index, of up to 64 keypoints, read for each live keypoint. More find fainter
    # matches in a large database, and take longer.
    leaves: Annotated[int, Meta(ge=1, le=256)] = 10
    # Poses that may come to nothing, for each 300 live keypoints. More find fainter objects, and
    # take longer over unknown ones.
    attempts: Annotated[int, Meta(ge=1)] = 4
    # Try objects in the order of their 42 pre-attentive values, rather than oldest first.
    order_objects: bool = True
    # Try keypoints strongest first, rather than row by row.
    order_keypoints: bool = True
    # In exact matching, the most that the nearest distance may be of the second. Less gives fewer
    # and surer pairs.
    ratio: Annotated[float, Meta(gt=0, le=1)] = 0.85
    # Pairs of keypoints that a match needs. Fewer find smaller parts, and raise more false alarms.
    min_pairs: Annotated[int, Meta(ge=1)] = 6
    # Check geometry, colour and local appearance. Without it, the first view with `min_pairs` wins.
    verify: bool = True
    # Pixels on the longer side of a taught view. More match from closer up, and take more room.
    view_side: Annotated[int, Meta(ge=64, le=4096)] = 800
    # Megapixels at which a photo is searched as a whole. More find smaller objects, more slowly.
    photo_megapixels: Annotated[float, Meta(ge=0.05, le=100)] = 2.0


# Bonaiuto and Itti's search, with both of their orderings.
PAPER = SearchSettings(shortlist=False, ratio=0.6, min_pairs=5, verify=False)
