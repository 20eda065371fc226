"""Settings of the database."""

from typing import Annotated

from msgspec import Meta

from foveate.nodes.settings.section import Section


class DatabaseSettings(Section, frozen=True):
    # Megabytes (10⁶ bytes) that the file may hold. More remembers more objects, and costs disk,
    # memory and time at the start.
    max_megabytes: Annotated[float, Meta(gt=0, le=1e6)] = 4000.0
    # Record visits in a run that does not learn. A learning run always records them.
    history: bool = False
    # Days for which a visit is kept, from when it was recorded. 0 records no history.
    history_days: Annotated[float, Meta(ge=0, le=1e5)] = 90.0
    # Keep a picture of where each named object was last seen, with people and ignored boxes grey.
    last_seen_pictures: bool = True
