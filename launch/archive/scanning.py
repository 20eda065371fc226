"""Searching one piece of a recording, with the stages of a run.

A run must name a thing at once, and outline it in every frame. A search need only find each thing
some time during its stay, and can then follow it backwards to where it came in. So the stages get
a few frames a second and fewer looks, and next to nothing while the picture stands still.
"""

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
_OVERLAP = 2.0  # seconds of the piece before, which may have missed a thing that came late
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
        flat = all(map(catalog.is_flat, job.find)) if job.find else not catalog.needs_embeddings()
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
        start, source = max(piece.start - _OVERLAP, 0), self._settings.source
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
        for offset, time, shot in given:
            image = upright(shot.image, self._settings.camera)
            if offset < start - PERIOD / 100:
                size = image.shape[1], image.shape[0]
                picture = working_picture(image, size, self._settings)
                recent.append(Moment(picture, size, [(time, shot.date)]))
            else:
                self._step(Frame(self._steps, time, image, date=shot.date), recent)
            if len(recent) > _MEMORY:
                yield recent.popleft()
        yield from recent

    def _step(self, frame: Frame, recent: deque[Moment]) -> None:
        time, tracker = frame.time, self._recognition.tracker
        attended = self._saliency.step(
            replace(frame, feedback=self._feedback, controls=self._controls)
        )
        exploring = sum(fixation.purpose == "explore" for fixation in attended.fixations)
        del attended.fixations[_MOST_EXPLORING:exploring]  # they come first, most salient first
        recognized = self._recognition.step(self._features.step(attended))
        self._steps += 1
        self._asked = {t.key: self._asked.get(t.key, (time, False)) for t in tracker.tracks}
        feedback = recognized.feedback or Feedback()
        requests = [each for each in feedback.requests if self._grants(each, time)]
        self._feedback = replace(feedback, requests=requests)
        scene, wanted = attended.scene, self._job.find
        if scene.resting:
            recent[-1].times[1:] = [(time, frame.date)]
        else:
            things = [s for s in recognized.result.objects if not wanted or s.id in wanted]
            recent.append(Moment(scene.picture, scene.size, [(time, frame.date)], things))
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
