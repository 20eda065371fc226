"""Positions in unrelated photos, each of which is located by itself."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from foveate.kernels.arrays import Array
from foveate.kernels.motion.pyramids import Pyramid
from foveate.nodes.bearing import Bearings
from foveate.nodes.capture.depth import NO_OPTICS, check_aligned
from foveate.nodes.capture.sources.depth_folder import DepthFolder
from foveate.nodes.capture.sources.feed import Shot
from foveate.nodes.capture.upright import upright
from foveate.nodes.database.errors import Missing
from foveate.nodes.position.faces import aligned_pose
from foveate.nodes.position.locator import AlignedView, Locator
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.findings import Match
from foveate.nodes.settings import StageSettings
from foveate.stream.errors import InputError
from foveate.stream.results import Sighting


class PhotoDepths:
    """The folder that `source.depth` names, if it names one."""

    def __init__(self, settings: StageSettings) -> None:
        self._camera, source = settings.camera, settings.source
        self._folder = DepthFolder(Path(source.depth), source.depth_skew) if source.depth else None
        if self._folder and not self._camera.has_optics:
            raise InputError(f"Depth {NO_OPTICS}")

    def of(self, image: Array, file: Path | None, number: int) -> Array | None:
        """The upright depth of a photo that is not upright yet."""
        if self._folder is None:
            return None
        name = file or f"Photo {number}"
        depth = self._folder.partner(Shot(None, image, file=file), number)
        if depth is None:
            logging.getLogger("foveate").warning(f"{name} has no partner in {self._folder.name}.")
            return None
        try:
            check_aligned(depth, image)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        return upright(depth, self._camera)


def locate_in_photo(
    things: Sequence[Sighting],
    matches: Sequence[Match],
    image: Array,
    depth: Array | None,
    catalog: Catalog,
    bearings: Bearings,
) -> None:
    """Fill in the positions of a photo's sightings. Track n belongs to `matches[n - 1]`."""
    if not (things and bearings.known):
        return
    locator, pyramid = Locator(catalog, bearings, (image.shape[1], len(image))), Pyramid(image)
    for thing in things:
        match, seen = matches[thing.track - 1], None
        if len(match.stored):  # keypoints have placed its view
            with suppress(Missing):
                view = catalog.view(match.view_id)
                pose = aligned_pose(view, match.pose, pyramid)
                seen = None if pose is None else AlignedView(view, pose)
        locator.locate(thing, seen, depth)
