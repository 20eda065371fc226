"""From the tracks in view to a frame's result, in the frame's own pixels."""

from contextlib import suppress

import numpy as np

from foveate.nodes.bearing import Bearings
from foveate.nodes.recognition.tracking.tracks import Track
from foveate.nodes.scenes import to_frame
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.settings.camera import CameraSettings
from foveate.nodes.sightings import sighting
from foveate.stream.messages import Described, Scene
from foveate.stream.results import Event, Glance, Result, Sighting


class Reporter:
    def __init__(self, camera: CameraSettings, catalog: Catalog) -> None:
        self._camera, self._catalog = camera, catalog
        self._bearings = Bearings(camera)
        self._last: dict[int | None, Sighting] = {}  # by track, until it is lost
        self._notices: list[str] = []

    def result(
        self,
        described: Described,
        tracks: list[Track],
        glances: list[Glance],
        events: list[Event],
        *,
        learning: bool,
    ) -> Result:
        frame, scene = described.frame, described.scene
        objects = [thing for track in tracks if (thing := self._sighting(track, scene))]
        self._last.update((thing.track, thing) for thing in objects)
        events = [self._completed(event, scene) for event in events]
        return Result(
            frame.number, frame.time, scene.size, objects, glances, events, camera=self._camera.name
        )

    def notices(self) -> list[str]:
        """What the user should know, and has not been told."""
        notices, self._notices = self._notices, []
        return notices

    def _sighting(self, track: Track, scene: Scene) -> Sighting | None:
        return sighting(
            track.object_id,
            self._catalog.name(track.object_id),
            track.number,
            track.confidence,
            to_frame(scene, track.outline),
            scene.size,
            self._bearings,
        )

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
        return event
