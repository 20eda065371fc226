"""The page of a run: its picture and controls, and the library."""

from foveate.pipeline.supervisor import Pipeline
from foveate.stream.messages import Recognized
from foveate.viewer.desk import Desk
from foveate.viewer.edits import EditRoutes
from foveate.viewer.frames import Frames
from foveate.viewer.library import LibraryRoutes
from foveate.viewer.live import LiveRoutes, Wish
from foveate.viewer.site import Site
from foveate.viewer.status import StatusRoutes
from foveate.viewer.teaching import TeachingRoutes


class Viewer(Site):
    """`paced` says that the caller holds a replay to the speed of a camera."""

    def __init__(self, pipeline: Pipeline, *, paced: bool = False) -> None:
        self._frames = frames = Frames(pipeline, paced=paced)
        self._live = live = LiveRoutes(frames)
        desk = Desk(pipeline.db, pipeline.settings, writable=pipeline.may_learn)
        parts = (
            live,
            LibraryRoutes(desk, frames.in_view),
            EditRoutes(desk),
            TeachingRoutes(desk, frames),
        )
        super().__init__(pipeline.settings.viewer, StatusRoutes(live.report), parts)

    def show(self, recognized: Recognized) -> None:
        """Make this the newest frame. Never waits."""
        self._frames.offer(recognized)

    def finish(self) -> None:
        """Tell pages that no more frames will come, and that the library still works."""
        self._live.wish, self._frames.finished = None, True

    @property
    def wish(self) -> Wish | None:
        """What a page has asked for since `finish`."""
        return self._live.wish

    def follow(self, replay: Pipeline) -> None:
        """Show a paced replay of the file that has finished."""
        self._frames.follow(replay, paced=True)
