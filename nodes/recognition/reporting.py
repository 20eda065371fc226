"""From the tracks in view to a frame's result, in the frame's own pixels."""

from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from foveate.kernels.arrays import Array
from foveate.nodes.bearing import Bearings
from foveate.nodes.capture.depth import NO_OPTICS
from foveate.nodes.position.locator import AlignedView, Locator
from foveate.nodes.recognition.tracking.tracks import Track
from foveate.nodes.scenes import frame_pose, to_frame
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.settings.camera import CameraSettings
from foveate.nodes.sightings import sighting
from foveate.stream.errors import InputError
from foveate.stream.messages import CameraInfo, Described, Scene
from foveate.stream.results import Event, Glance, Result, Sighting


class Reporter:
    def __init__(self, camera: CameraSettings, catalog: Catalog) -> None:
        self._camera, self._catalog = camera, catalog
        self._bearings = Bearings(camera)
        self._optics: tuple[CameraInfo | None, tuple[int, int]] | None = None
        self._rested = False  # in the last frame
        self._told: set[str] = set()
        self._last: dict[int | None, Sighting] = {}  # by track, until it is lost
        self._notices: list[str] = []

    def result(
        self,
        described: Described,
        tracks: list[Track],
        glances: list[Glance],
        events: list[Event],
    ) -> Result:
        frame, scene = described.frame, described.scene
        self._take_optics(frame.camera_info, scene.size)
        things = (
            self._unchanged(track, described) or self._sighting(track, scene, frame.depth)
            for track in tracks
        )
        objects = [thing for thing in things if thing]
        if not self._bearings.known:
            self._miss_optics(frame.depth, objects)
        self._rested = scene.resting
        self._last.update((thing.track, thing) for thing in objects)
        events = [self._completed(event, scene) for event in events]
        return Result(
            frame.number, frame.time, scene.size, objects, glances, events, camera=self._camera.name
        )

    def notices(self) -> list[str]:
        """What the user should know, and has not been told."""
        notices, self._notices = self._notices, []
        return notices

    def _take_optics(self, info: CameraInfo | None, size: tuple[int, int]) -> None:
        if (info, size) == self._optics:
            return
        self._optics = info, size
        if not self._camera.has_optics:
            try:
                self._bearings = Bearings(self._camera, info)
            except InputError as error:
                self._bearings = Bearings(self._camera)
                self._tell(str(error))
            if misfit := self._bearings.misfit(size):
                self._tell(misfit)
        self._locator = Locator(self._catalog, self._bearings, size)

    def _miss_optics(self, depth: Array | None, objects: list[Sighting]) -> None:
        if depth is not None:
            self._tell(f"Depth {NO_OPTICS}")
        elif any(self._catalog.size(thing.id) for thing in objects):
            self._tell(f"A position from an object's size {NO_OPTICS}")

    def _tell(self, notice: str) -> None:
        if notice not in self._told:
            self._told.add(notice)
            self._notices.append(notice)

    def _unchanged(self, track: Track, described: Described) -> Sighting | None:
        """Its last sighting, if nothing that went into that can have changed."""
        last = self._last.get(track.number)
        if not (last and self._rested and described.scene.resting) or self._bearings.known:
            return None
        same = (last.id, last.name) == (track.object_id, self._catalog.name(track.object_id))
        return replace(last) if same else None

    def _sighting(self, track: Track, scene: Scene, depth: Array | None) -> Sighting | None:
        thing = sighting(
            track.object_id,
            self._catalog.name(track.object_id),
            track.number,
            track.confidence,
            to_frame(scene, track.outline),
            scene.size,
            self._bearings,
        )
        # A track that is only coasting is not where the depth under its outline is.
        if thing and self._bearings.known:
            seen = None
            if track.planar and track.firm:
                seen = AlignedView(track.planar.view, frame_pose(scene) @ track.planar.pose)
            self._locator.locate(thing, seen, None if track.missed else depth)
        return thing

    def _completed(self, event: Event, scene: Scene) -> Event:
        """A track's event, with its name and its last reported box."""
        if event.track is None:
            return event
        last = self._last.get(event.track)
        if last:
            event.name, event.box = last.name, last.box
        elif event.box:  # it came and went within a frame
            corners = to_frame(scene, np.reshape(event.box, (2, 2))).clip(0, scene.size)
            x0, y0, x1, y1 = corners.round(1).ravel().tolist()
            event.box = x0, y0, x1, y1
        with suppress(KeyError):  # it has been forgotten, or merged
            event.name = self._catalog.name(event.id)
        if event.type == "lost":
            self._last.pop(event.track, None)
            self._locator.forget(event.track)
        return event
