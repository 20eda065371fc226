"""Settings for following and learning."""

from typing import Annotated

from msgspec import Meta

from foveate.nodes.settings.section import Section

# Frames in flight. A frame is attended with what recognition knew this many frames before.
FEEDBACK_LAG = 3
TICK = 1 / 30  # seconds: the unit of `fixations` and `patience`, at any frame rate
SOON = 0.07  # seconds of the stream that may pass while slow work runs beside it


class VideoSettings(Section, frozen=True):
    # Larger frames are shrunk to this many pixels, though SIFT reads up to twice as finely.
    # More finds smaller objects, and is slower.
    working_pixels: Annotated[int, Meta(ge=10_000)] = 960 * 540
    # Fixations that explore with keypoints, on average in a 30th of a second. With the network,
    # each is wider and counts as two. More notices printed things sooner, and is slower.
    fixations: Annotated[float, Meta(gt=0, le=6)] = 0.6
    # Thirtieths of a second for which a hidden object keeps its track.
    patience: Annotated[int, Meta(ge=0)] = 30
    # Masks of an unknown thing that must agree before it is stored. Fewer learns sooner, and worse.
    confirmations: Annotated[int, Meta(ge=2)] = 3
    # How surely a mask must be one whole thing to be learned, from 0 to 1. Lower learns more of a
    # room, and more that is no thing at all.
    least_objectness: Annotated[float, Meta(ge=0, le=1)] = 0.56
    # Without the network: the fewest keypoints of an object worth learning. Fewer learns plainer
    # things, which are recognized less surely.
    least_keypoints: Annotated[int, Meta(ge=10)] = 40
    # Without the network: how clear an object's contour must be, from 0 to 1. Lower learns more of
    # a room.
    least_closure: Annotated[float, Meta(ge=0, le=1)] = 0.52
    # The most views that an object gains by itself.
    most_views: Annotated[int, Meta(ge=1)] = 32

    @property
    def finest_pixels(self) -> int:
        """The most of a frame that any stage reads."""
        return 4 * self.working_pixels
