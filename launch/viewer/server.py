"""The page of a run: its picture and controls, and the library."""

from foveate.pipeline.supervisor import Pipeline
from foveate.stream.messages import Recognized
from foveate.viewer.database_thread import DatabaseThread
from foveate.viewer.edits import EditRoutes
from foveate.viewer.frames import Frames
from foveate.viewer.library import LibraryRoutes
from foveate.viewer.live import Choice, LiveRoutes
from foveate.viewer.site import Site
from foveate.viewer.status import StatusRoutes
from foveate.viewer.teaching import TeachingRoutes


class Viewer(Site):
    """`paced` says that the caller holds a replay to the speed of a camera."""

    def __init__(self, pipeline: Pipeline, *, paced: bool = False) -> None:
        self._frames = frames = Frames(pipeline, paced=paced)
        self._live = live = LiveRoutes(frames)
        thread = DatabaseThread(pipeline.db, pipeline.settings, writable=pipeline.may_learn)
        parts = (
            live,
            LibraryRoutes(thread, frames.in_view),
            EditRoutes(thread),
            TeachingRoutes(thread, frames),
        )
        super().__init__(pipeline.settings.viewer, StatusRoutes(live.report), parts)

    def show(self, recognized: Recognized) -> None:
        """Make this the newest frame. Never waits."""
        self._frames.offer(recognized)

    def finish(self) -> None:
        """Tell pages that no more frames will come, and that the library still works."""
        self._live.choice, self._frames.finished = None, True

    @property
    def choice(self) -> Choice | None:
        """What a page has asked for since `finish`."""
        return self._live.choice

    def follow(self, replay: Pipeline) -> None:
        """Show a paced replay of the file that has finished."""
        self._frames.follow(replay, paced=True)
