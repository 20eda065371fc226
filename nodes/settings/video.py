"""Settings for following and learning."""

from foveate.nodes.settings.section import Section

# Frames in flight. A frame is attended with what recognition knew this many frames before.
FEEDBACK_LAG = 3


class VideoSettings(Section, frozen=True):
    pass
