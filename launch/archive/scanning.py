"""Searching one piece of a recording, with the stages of a run.

A run must name a thing at once, and outline it in every frame. A search need only find each thing
some time during its stay, and can then follow it backwards to where it came in. So the stages get
a few frames a second and fewer looks, and next to nothing while the picture stands still.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import cv2
from msgspec.structs import replace

from foveate.archive.backtracking import Moment, follow_back
from foveate.archive.findings import Findings
from foveate.archive.job import Job
from foveate.archive.recordings import PERIOD, Piece
from foveate.archive.sampling import Sample, samples
from foveate.archive.summary import summarize
from foveate.kernels.arrays import Array
from foveate.kernels.geometry.resizing import shrink
from foveate.nodes.capture.upright import upright
from foveate.nodes.features.stage import FeatureStage
from foveate.nodes.recognition.stage import RecognitionStage
from foveate.nodes.saliency.stage import SaliencyStage
from foveate.nodes.scenes import working_picture
from foveate.nodes.settings.weights import WeightsSettings
from foveate.stream.closing import Closing
from foveate.stream.errors import FoveateError
from foveate.stream.messages import Controls, Feedback, Frame, Request

_EXPLORING = 0.2  # share of a run's fixations
_MOST_EXPLORING = 6  # in one sample; after a cut, a run spends three times that at once
_RESTS = (1.0, 4.0)  # seconds between looks at a track: in doubt, and while it fits well
_MEMORY = 32  # moments through which a thing can be followed back
_LEAD = 2.0  # seconds before a piece into which it can be, as the piece before may have missed it
_THUMBNAIL = (80, 60)
_NOISE = 8  # levels by which no pixel of a thumbnail has changed in a picture that stands still
_SETTLING = 3.0  # seconds after a change for which every sample is looked at
_STILL_REST = 2.0  # seconds between looks after that
_NO_NETWORK = WeightsSettings(enabled=False)


class Scanner(Closing):
    """A piece's findings do not depend on the pieces that it has scanned before."""

    def __init__(self, job: Job) -> None:
        cv2.setNumThreads(1)  # the workers are the parallelism
        video = replace(job.settings.video, fixations=_EXPLORING * job.settings.video.fixations)
        self._job, self._settings = job, replace(job.settings, video=video)
        self._controls = Controls(False, str(job.find[0]) if len(job.find) == 1 else None)
        self._features = FeatureStage(self._settings)
        self._recognition = RecognitionStage(self._settings, Path(job.db), learn=False)
        # Proposals are half the cost, and serve only things that keypoints may fail to find.
        catalog = self._recognition.catalog
        flat = all(map(catalog.is_flat, job.find)) if job.find else not catalog.needs_looks()
        self._attention = replace(self._settings, weights=_NO_NETWORK) if flat else self._settings

    def close(self) -> None:
        self._recognition.close()

    def scan(self, piece: Piece) -> Findings:
        troubles: list[str] = []
        moments = self._moments(self._samples(piece, troubles), piece.start)
        finds = list(summarize(moments, self._job))
        return Findings(finds, troubles[0] if troubles else None)

    def _samples(self, piece: Piece, troubles: list[str]) -> Iterator[Sample]:
        """Up to the first of the next piece, so that a visit which goes on overlaps its rest."""
        start, source = max(piece.start - _LEAD, 0), self._settings.source
        try:
            with closing(samples(piece.recording, start, source, troubles.append)) as read:
                for sample in read:
                    yield sample
                    if sample.offset >= piece.end:
                        return
        except FoveateError as error:
            troubles.append(str(error))

    def _moments(self, given: Iterable[Sample], start: float) -> Iterator[Moment]:
        """Each once nothing can be added to it."""
        self._recognition.rewind()
        self._saliency, self._feedback = SaliencyStage(self._attention), Feedback()
        self._asked: dict[int, tuple[float, bool]] = {}  # by track: when, and whether it was lost
        self._steps = 0
        recent: deque[Moment] = deque()
        stillness = _Stillness()
        for offset, time, shot in given:
            image = upright(shot.image, self._settings.camera)
            size = image.shape[1], image.shape[0]
            picture = working_picture(image, size, self._settings)
            if offset < start - PERIOD / 100:
                recent.append(Moment(picture, size, [(time, shot.date)]))
            elif stillness.allows_skipping(picture, time):
                recent[-1].times[1:] = [(time, shot.date)]
            else:
                recent.append(Moment(picture, size, [(time, shot.date)]))
                self._step(image, recent)
            if len(recent) > _MEMORY:
                yield recent.popleft()
        yield from recent

    def _step(self, image: Array, recent: deque[Moment]) -> None:
        time, tracker = recent[-1].times[0][0], self._recognition.tracker
        frame = Frame(self._steps, time, image, feedback=self._feedback, controls=self._controls)
        attended = self._saliency.step(frame)
        exploring = sum(fixation.purpose == "explore" for fixation in attended.fixations)
        del attended.fixations[_MOST_EXPLORING:exploring]  # they come first, most salient first
        recognized = self._recognition.step(self._features.step(attended))
        self._steps += 1
        self._asked = {t.key: self._asked.get(t.key, (time, False)) for t in tracker.tracks}
        feedback = recognized.feedback or Feedback()
        requests = [each for each in feedback.requests if self._grants(each, time)]
        self._feedback = replace(feedback, requests=requests)
        wanted = self._job.find
        recent[-1].sightings = [
            s for s in recognized.result.objects if not wanted or s.id in wanted
        ]
        follow_back(tracker.in_view(), recent)

    def _grants(self, request: Request, time: float) -> bool:
        """A track that has just been lost gets its look at once, and the others wait their rest."""
        if not (track := self._recognition.tracker.keyed(request.track)):
            return True
        asked, was_lost = self._asked[track.key]
        rest = _RESTS[bool(track.object_id) and not track.strained]
        if time - asked < rest - PERIOD / 2 and (was_lost or not track.missed):
            return False
        self._asked[track.key] = time, track.missed
        return True


class _Stillness:
    def __init__(self) -> None:
        self._thumbnail: Array | None = None  # as it was at the last change, so that drift adds up
        self._changed = self._looked = -math.inf

    def allows_skipping(self, picture: Array, time: float) -> bool:
        thumbnail = shrink(picture, _THUMBNAIL)
        if self._thumbnail is None or cv2.norm(thumbnail, self._thumbnail, cv2.NORM_INF) > _NOISE:
            self._thumbnail, self._changed = thumbnail, time
        if time - self._changed > _SETTLING and time - self._looked < _STILL_REST:
            return True
        self._looked = time
        return False
