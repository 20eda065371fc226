"""Settings of the database."""

from foveate.nodes.settings.section import Section


class DatabaseSettings(Section, frozen=True):
    pass
