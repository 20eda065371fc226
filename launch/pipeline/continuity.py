"""Tracks across a restart of recognition."""

from foveate.stream.results import Event, Result, Sighting

_UNHEARD = 100  # tracks that a dying node may have begun in results which are still on their way


class Continuity:
    """Ensures that every track ends with a `lost` event, and that no number is used twice."""

    def __init__(self) -> None:
        self._life: int | None = None
        self._in_view: dict[int, Sighting] = {}  # by track
        self._highest = 0

    @property
    def unused_track(self) -> int:
        return self._highest + _UNHEARD

    def mend(self, result: Result, life: int) -> None:
        if life != self._life:
            result.events[:0] = [
                Event("lost", thing.id, thing.track, name=thing.name, box=thing.box)
                for thing in self._in_view.values()
            ]
            self._life, self._in_view = life, {}
        self._in_view.update((thing.track, thing) for thing in result.objects)
        self._highest = max([self._highest, *self._in_view])
        for event in result.events:
            if event.type == "lost" and event.track is not None:
                self._in_view.pop(event.track, None)
