"""Settings of the attention models."""

from foveate.nodes.settings.section import Section


class AttentionSettings(Section, frozen=True):
    model: str = "itti"
