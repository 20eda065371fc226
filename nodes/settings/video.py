"""Settings for following and learning."""

from foveate.nodes.settings.section import Section


class VideoSettings(Section, frozen=True):
    pass
