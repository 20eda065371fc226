"""Settings for following and learning."""

from typing import Annotated

from msgspec import Meta

from foveate.nodes.settings.section import Section

# Frames in flight. A frame is attended with what recognition knew this many frames before.
FEEDBACK_LAG = 3


class VideoSettings(Section, frozen=True):
    # Larger frames are shrunk to this many pixels, though SIFT reads up to twice as finely.
    # More finds smaller objects, and is slower.
    working_pixels: Annotated[int, Meta(ge=10_000)] = 960 * 540
    # Fixations for each frame, on average, spent on exploring. More notices sooner, and is slower.
    fixations: Annotated[float, Meta(gt=0, le=6)] = 0.6
    # Frames for which a hidden object keeps its track.
    patience: Annotated[int, Meta(ge=0)] = 30
    # Outlines of a candidate that must agree before it is stored. Fewer learns sooner, and worse.
    confirmations: Annotated[int, Meta(ge=2)] = 3
    # The fewest keypoints of an object worth learning. Fewer learns plainer things, which are
    # recognized less surely.
    least_keypoints: Annotated[int, Meta(ge=10)] = 40
    # How clear the contour of an object at rest must be, from 0 to 1. Lower learns more of a room.
    least_closure: Annotated[float, Meta(ge=0, le=1)] = 0.52
    # The most views that an object gains by itself.
    most_views: Annotated[int, Meta(ge=1)] = 32

    @property
    def finest_pixels(self) -> int:
        """The most of a frame that any stage reads."""
        return 4 * self.working_pixels
