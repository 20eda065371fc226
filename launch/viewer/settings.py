"""Settings of the viewer."""

from typing import Annotated

from msgspec import Meta

from foveate.nodes.settings.section import Section

USUAL_PORT = 8642


class ViewerSettings(Section, frozen=True):
    # The TCP port, on loopback. Unset, it is 8642 or, if that is taken, any free one.
    port: Annotated[int, Meta(ge=0, le=65_535)] | None = None
    # Open the page in a browser, where there is a desktop.
    open_browser: bool = True
    # Pictures a second for each page. More is smoother, and takes time from the pipeline.
    max_rate: Annotated[float, Meta(gt=0, le=120)] = 15.0
    # The most pixels of those pictures' longer side. More is sharper, and costs bandwidth.
    max_side: Annotated[int, Meta(ge=64, le=8192)] = 1280
