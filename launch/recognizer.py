"""`foveate.Recognizer`: the pipeline's stages in a row, in this process."""

import logging
from collections import deque
from os import PathLike

from foveate.kernels.arrays import Array
from foveate.nodes.bearing import FitCheck
from foveate.nodes.capture.depth import as_millimetres, check_aligned
from foveate.nodes.capture.sources.feed import DEFAULT_RATE
from foveate.nodes.capture.sources.images import as_bgr
from foveate.nodes.capture.upright import upright
from foveate.nodes.database.location import path_or_default
from foveate.nodes.features.stage import FeatureStage
from foveate.nodes.features.weights import settle_weights
from foveate.nodes.recognition.stage import RecognitionStage
from foveate.nodes.saliency.stage import SaliencyStage
from foveate.nodes.settings.video import FEEDBACK_LAG
from foveate.settings import SettingsLike, load_settings
from foveate.stream.closing import Closing
from foveate.stream.errors import InputError
from foveate.stream.messages import CameraInfo, Controls, Feedback, Frame
from foveate.stream.results import Result


class Recognizer(Closing):
    """Recognizes and learns objects in consecutive frames. Its results are those of a replay."""

    def __init__(
        self,
        db: str | PathLike[str] | None = None,
        *,
        learn: bool = True,
        find: str | int | None = None,
        model: str | None = None,
        mirror: bool | None = None,
        rotate: int | None = None,
        camera: str | None = None,
        history: bool | None = None,
        settings: SettingsLike = None,
    ) -> None:
        overrides = {
            "attention": {"model": model},
            "camera": {"name": camera, "mirror": mirror, "rotate": rotate},
            "database": {"history": history},
        }
        loaded = load_settings(settings, overrides)
        path = path_or_default(db)
        if find is not None and not path.exists():
            raise InputError(f"There is nothing to find, as the database {path} does not exist.")
        loaded = settle_weights(loaded)
        self._saliency, self._features = SaliencyStage(loaded), FeatureStage(loaded)
        self._recognition = RecognitionStage(loaded, path, learn=learn)
        self._feedback = deque([Feedback()] * FEEDBACK_LAG, maxlen=FEEDBACK_LAG)
        self._camera, self._check_fit = loaded.camera, FitCheck(loaded.camera)
        self._count = 0
        self._closed = False
        self._may_learn = self._learn = learn
        try:
            self.find = find
        except InputError:
            self.close()
            raise

    @property
    def learn(self) -> bool:
        """Whether unknown objects are stored. Set it to pause and resume."""
        return self._learn

    @learn.setter
    def learn(self, learn: bool) -> None:
        if learn and not self._may_learn:
            raise InputError("This Recognizer cannot learn, as it was opened with learn=False.")
        self._learn = learn

    @property
    def find(self) -> str | int | None:
        """The name or id of the object that attention is biased towards."""
        return self._find

    @find.setter
    def find(self, name: str | int | None) -> None:
        if name is not None:
            self._recognition.catalog.resolve(name)
        self._find = name

    def process(
        self,
        frame: Array,
        time: float | None = None,
        *,
        depth: Array | None = None,
        camera_info: CameraInfo | None = None,
        date: float | None = None,
    ) -> Result:
        """The result for the next frame. Without `time`, there are 30 frames to a second.

        `depth` is aligned with the frame: uint16 millimetres, or floats in metres. `date` is when
        the frame was taken, in seconds since 1970, for the history.
        """
        if self._closed:
            raise InputError("This Recognizer is closed.")
        controls = Controls(self._learn, None if self._find is None else str(self._find))
        # To the microsecond, as a source's are: budgets run on them, so they decide the results.
        seconds = round(self._count / DEFAULT_RATE if time is None else float(time), 6)
        image = as_bgr(frame)
        if depth is not None:
            depth = as_millimetres(depth)
            check_aligned(depth, image)
            depth = upright(depth, self._camera)
        image = upright(image, self._camera)
        message = Frame(self._count, seconds, image, feedback=self._feedback[0], controls=controls)
        message.depth, message.camera_info = depth, camera_info
        message.date = None if date is None else float(date)
        recognized = self._recognition.step(self._features.step(self._saliency.step(message)))
        self._feedback.append(recognized.feedback or Feedback())
        self._count += 1
        self._check_fit(recognized.result.size)
        for notice in recognized.notices:
            logging.getLogger("foveate").warning(notice)
        return recognized.result

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._recognition.close()
