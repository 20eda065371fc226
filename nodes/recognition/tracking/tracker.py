"""Starts, continues and ends the tracks, and announces each that has an id."""

from itertools import count

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.boxes import box_iou, box_of
from foveate.kernels.geometry.polygons import area, iou, overlap, scaled, shared_share
from foveate.nodes.recognition.tracking.tracks import Pictures, Track
from foveate.nodes.scenes import picture_outline
from foveate.nodes.settings.video import TICK, VideoSettings
from foveate.stream.results import Event, EventType

_COAST = 0.11  # seconds for which a track that is not found is still reported, where it should be
_GONE = 0.25  # a track that is not found has left once less than this of it is in the picture
_SAME_PLACE = 0.6  # intersection over union
_COVERED = 0.4
_WITHIN = 0.85  # share of the smaller outline


class Tracker:
    def __init__(self, settings: VideoSettings, events: list[Event], first: int) -> None:
        self.tracks: list[Track] = []
        self._patience = (settings.patience + 0.5) * TICK
        self._events = events
        self._keys, self._numbers = count(1), count(first)
        self._now = 0.0

    def in_view(self) -> list[Track]:
        """Those to report, oldest first."""
        shown = (t for t in self.tracks if t.object_id and self._now - t.seen <= _COAST)
        return sorted(shown, key=lambda track: track.number)

    def held(self) -> list[Track]:
        return [track for track in self.tracks if not track.missed]

    def keyed(self, key: int) -> Track | None:
        return next((track for track in self.tracks if track.key == key), None)

    def follow(self, pictures: Pictures, *, cut: bool) -> None:
        self._now = pictures.now
        for track in list(self.tracks):
            if not cut:
                track.follow(pictures)
            if cut or (track.missed and self._is_gone(track, pictures)):
                self.end(track)

    def drop_doubles(self) -> None:
        """Where two tracks have come to lie on one thing, the better keeps it."""
        held = self.held()
        boxes = np.array([track.box for track in held]).reshape(-1, 4)
        for n, m in np.argwhere(box_iou(boxes, boxes) > 0).tolist():
            first, second = held[n], held[m]
            if n >= m or first.missed or second.missed:
                continue
            if first.object_id == second.object_id != 0:
                if shared_share(first.outline, second.outline) > _WITHIN or _coincide(
                    first, second
                ):
                    small, large = sorted((first, second), key=lambda track: area(track.outline))
                    self.join(large if large.firm or not small.firm else small, first, second)
            elif _coincide(first, second):
                worse = min(second, first, key=lambda t: (t.firm, t.object_id > 0, t.fit))
                if not worse.object_id or worse.firm:
                    self.end(worse)
                else:
                    worse.lose()
            elif hidden := _hidden(first, second) or _hidden(second, first):
                hidden.lose()
            elif shared_share(first.outline, second.outline) > _WITHIN:
                part, whole = sorted((first, second), key=lambda track: area(track.outline))
                if not (part.object_id or whole.firm or whole.is_passed_by(part.velocity)):
                    self.end(part)

    def start(self, outline: Array) -> Track:
        self.tracks.append(Track(next(self._keys), outline, box_of(outline), self._now))
        return self.tracks[-1]

    def name(self, track: Track, object_id: int, sureness: float) -> None:
        """Give a track an id. If it had another, it is reported as a new track."""
        if track.object_id:
            self._announce("lost", track)
            track.planar, track.first_visit = None, False
        track.object_id, track.number, track.sureness = object_id, next(self._numbers), sureness
        self._announce("appeared", track)

    def end(self, track: Track) -> None:
        self.tracks.remove(track)
        track.missed = True
        if track.object_id:
            self._announce("lost", track)

    def take_up(self, change: Event) -> None:
        """Announce that an object was merged or forgotten, and bring its tracks into line."""
        for track in [track for track in self.tracks if track.object_id == change.id]:
            if change.into is None:
                self.end(track)
            else:
                track.object_id = change.into
        self._events.append(change)

    def join(self, kept: Track, *pair: Track) -> None:
        """The better of two tracks of one copy goes on, under the older number."""
        [other] = (track for track in pair if track is not kept)
        if other.number < kept.number:
            kept.number, other.number = other.number, kept.number
        kept.first_visit |= other.first_visit
        self.end(other)

    def _announce(self, type: EventType, track: Track) -> None:
        """The box is in the working picture's pixels, until the reporter completes the event."""
        x0, y0, x1, y1 = track.box.tolist()
        self._events.append(Event(type, track.object_id, track.number, box=(x0, y0, x1, y1)))

    def _is_gone(self, track: Track, pictures: Pictures) -> bool:
        shown = overlap(track.outline, picture_outline(pictures.scene))
        late = not track.object_id or self._now - track.seen > self._patience
        return late or shown < _GONE * area(track.outline)


def _hidden(track: Track, other: Track) -> Track | None:
    """A track that only colours hold, if another object's print is where most of it should be."""
    if track.firm or not other.firm:
        return None
    return track if other.explains(scaled(track.outline, 0.5)).mean() > _COVERED else None


def _coincide(first: Track, second: Track) -> bool:
    return iou(first.outline, second.outline) > _SAME_PLACE
