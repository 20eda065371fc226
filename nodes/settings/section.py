"""The base of every table of settings."""

from msgspec import Struct


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass
