"""Settings of the frame source."""

from foveate.nodes.settings.section import Section


class SourceSettings(Section, frozen=True):
    pass
