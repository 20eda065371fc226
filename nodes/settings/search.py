"""Settings of the search."""

from foveate.nodes.settings.section import Section


class SearchSettings(Section, frozen=True):
    pass
