"""Settings of the network's weights."""

from typing import Annotated

from msgspec import Meta

from foveate.nodes.settings.section import Section


class WeightsSettings(Section, frozen=True):
    # Use the network, and fetch its weights if they are missing. Without it nothing is fetched,
    # and objects are known by keypoints and colour alone, which misses more plain things.
    enabled: bool = True
    # The folder that keeps the weights. Unset, it is `weights` in foveate's cache folder.
    folder: Annotated[str, Meta(min_length=1)] | None = None
