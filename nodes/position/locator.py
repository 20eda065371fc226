"""Gives each sighting what can be known of its position, orientation and extent."""

from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import as_points, project
from foveate.nodes.bearing import Bearings
from foveate.nodes.database.errors import Missing
from foveate.nodes.database.view import View
from foveate.nodes.position.faces import Rectangle, front_in, model_of, own_axes
from foveate.nodes.position.planar import pose_from_points, pose_from_rays
from foveate.nodes.position.rotations import quaternion_of
from foveate.nodes.position.surface import Surface, depth_on, own_surface
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.retrieval import PRINTED
from foveate.stream.results import Sighting

_FEWEST_SIZES = 5  # frames that must measure a track before its size is stored
_MOST_SIZES = 300  # the latest measurements that count: ten seconds at 30 frames a second
_SAME_SIZE = 0.02  # share by which a size must change to be stored again, so that noise is not
_BORDER = 2  # pixels within which an outline touches the picture's edge
# a rectangle's centre, and the middles of its sides
_CROSS = np.array([[0, 0], [-0.5, 0], [0.5, 0], [0, -0.5], [0, 0.5]])


class AlignedView(NamedTuple):
    """A stored view that is aligned with the frame."""

    view: View
    pose: Array  # from the view to the frame


class _Placement(NamedTuple):
    """Lengths are in any one unit, until they are scaled to metres."""

    middle: Array
    sides: Array
    rotation: Array | None = None
    whole: bool = True  # the sides are those of the whole thing

    def scaled(self, factor: float) -> _Placement:
        return self._replace(middle=self.middle * factor, sides=self.sides * factor)


@dataclass(slots=True)
class _Memory:
    """What is kept of a track from frame to frame."""

    views: list[int] = field(default_factory=list)  # of its object, when `front` was chosen
    front: View | None = None
    rotation: Array | None = None
    sizes: deque[float] = field(default_factory=lambda: deque(maxlen=_MOST_SIZES))


class Locator:
    """For the consecutive frames of one camera, or for one photo."""

    def __init__(self, catalog: Catalog, bearings: Bearings, size: tuple[int, int]) -> None:
        self._catalog, self._bearings, self._size = catalog, bearings, size
        self._tracks: dict[int, _Memory] = {}

    def locate(self, thing: Sighting, seen: AlignedView | None, depth: Array | None) -> None:
        """Fill in a sighting's position, orientation and extent, as far as they can be known.

        Depth is used if there is enough of it, and else the object's known size.
        """
        if seen and len(seen.view.keypoints) < PRINTED:
            seen = None  # not a print: a few spots on a round thing fit a homography too
        size = self._catalog.size(thing.id)
        memory = self._tracks.setdefault(thing.track, _Memory())
        if seen and (views := self._catalog.views_of(thing.id)) != memory.views:
            memory.views, memory.front = views, self._front(views)
        front = memory.front if seen else None
        if depth is None and size is None and not (front and front.taught):
            return
        pose = front_in(front, seen.view) if front and seen else None
        face = AlignedView(front, seen.pose @ pose) if front and seen and pose is not None else None
        surface = None if depth is None else own_surface(depth, np.array(thing.outline))
        if surface:
            placement = self._measured(thing, face, surface)
            self._remember(thing.id, placement, memory)
        else:
            placement = (face and self._by_print(face, memory)) or self._by_outline(thing)
            if placement and size and placement.whole:
                placement = placement.scaled(size / placement.sides.max())
        if placement and placement.rotation is not None:
            thing.orientation = quaternion_of(placement.rotation)
        if placement and (surface or (size and placement.whole)):
            x, y, z, width, height = (np.r_[placement[:2]].round(4) + 0.0).tolist()
            thing.position, thing.extent = (x, y, z), (width, height)

    def forget(self, track: int) -> None:
        self._tracks.pop(track, None)

    def _front(self, view_ids: list[int]) -> View | None:
        """The first view that was taught, or else the first that was learned."""
        views: list[View] = []
        with suppress(Missing):
            views = [self._catalog.view(view) for view in view_ids]
        return min(views, key=lambda view: not view.taught, default=None)

    def _measured(
        self, thing: Sighting, face: AlignedView | None, surface: Surface
    ) -> _Placement | None:
        rough = self._by_outline(thing)
        plane = surface.plane(float(rough.sides.max())) if face and rough else None
        if face and plane is not None and (flat := self._on_plane(face, plane)):
            return flat
        return rough and rough.scaled(surface.depth)

    def _on_plane(self, face: AlignedView, plane: Array) -> _Placement | None:
        """Project the view's outline onto the measured plane, which undoes the view's own slant."""
        model = model_of(face.view)
        pixels = project(face.pose, model.pixels)
        if (rays := self._rays(pixels)) is None:
            return None
        placed = np.c_[rays, np.ones(len(rays))] * depth_on(plane, pixels)[:, None]
        rotation, shift = pose_from_points(model.points, placed)
        flat = (placed - shift) @ rotation[:, :2]
        to_plane = cv2.getPerspectiveTransform(as_points(model.pixels), as_points(flat))
        outline = project(to_plane, face.view.outline)
        bounds = Rectangle.around(outline)
        middle = shift + rotation[:, :2] @ bounds.centre
        rotation[:, :2] = rotation[:, :2] @ own_axes(outline).T
        return _Placement(middle, bounds.sides, rotation)

    def _by_print(self, face: AlignedView, memory: _Memory) -> _Placement | None:
        """Place a flat face by its homography, with lengths in its view's pixels."""
        model = model_of(face.view)
        rays = self._rays(project(face.pose, model.pixels))
        if rays is None or not (pose := pose_from_rays(model.points, rays, memory.rotation)):
            return None
        memory.rotation, middle = pose
        # A view that was learned may have been at any slant itself.
        return _Placement(middle, model.sides, memory.rotation if face.view.taught else None)

    def _by_outline(self, thing: Sighting) -> _Placement | None:
        """Place a thing as if it faced the camera, at a depth of 1."""
        rays = self._rays(Rectangle.around(np.array(thing.outline)).at(_CROSS))
        if rays is None or not (sides := np.hypot(*(rays[2::2] - rays[1::2]).T)).any():
            return None
        gaps = *thing.box[:2], *np.subtract(self._size, thing.box[2:])
        return _Placement(np.r_[rays[0], 1.0], sides, whole=bool(min(gaps) > _BORDER))

    def _rays(self, pixels: Array) -> Array | None:
        rays = [self._bearings.ray(x, y, self._size) for x, y in pixels.tolist()]
        return np.array(rays) if all(rays) else None

    def _remember(self, object_id: int, placement: _Placement | None, memory: _Memory) -> None:
        """Store the upper quartile of a track's sizes, as slant and occlusion only shrink them."""
        if not (placement and placement.whole):
            return
        memory.sizes.append(float(placement.sides.max()))
        if len(memory.sizes) >= _FEWEST_SIZES:
            metres = sorted(memory.sizes)[3 * len(memory.sizes) // 4]
            known = self._catalog.size(object_id)
            if known is None or abs(metres / known - 1) > _SAME_SIZE:
                self._catalog.remember_size(object_id, round(metres, 4))
