"""The saliency stage: what moved, and where to look in this frame."""

import math
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from foveate.kernels.arrays import Array
from foveate.kernels.attention import models
from foveate.kernels.attention.features import FEATURES
from foveate.kernels.attention.salience import Salience
from foveate.kernels.geometry.boxes import box_of
from foveate.kernels.geometry.homography import rectangle
from foveate.kernels.geometry.polygons import centre_of, warm_up_outlines
from foveate.kernels.motion.detector import MotionDetector, Movement, advect, displacement
from foveate.kernels.segmentation.proposals import propose, windows
from foveate.nodes.budget import Budget
from foveate.nodes.features.segmentation import network_of
from foveate.nodes.saliency.inhibition import Inhibition
from foveate.nodes.saliency.proposals import Proposer
from foveate.nodes.saliency.stillness import Stillness
from foveate.nodes.scenes import (
    NO_IMAGE,
    ignored_outlines,
    picture_side,
    picture_size,
    working_picture,
)
from foveate.nodes.settings import StageSettings
from foveate.nodes.settings.video import FEEDBACK_LAG, TICK
from foveate.stream.messages import Attended, Feedback, Fixation, Frame, Request, Scene

_AT_ONCE = 3  # the most fixations in a 30th of a second; more delays a frame's result
# Exploring fixations that quiet frames save up, that only a new arrival may spend, and that a new
# scene is given.
_SAVED, _RESERVE, _AFTER_CUT = 8, 6, 18
_LONGEST_STEP = 0.25  # seconds; a gap in the source earns no more work than this
_NO_FLOW = np.zeros((2, 2, 2), np.float32)
_NO_FEATURES = np.zeros(FEATURES, np.float32)


class _Gaze(NamedTuple):
    """How an exploring fixation looks."""

    reach: float  # its radius, as a share of the picture's side
    cost: int  # in `video.fixations`
    coarse: bool  # SIFT does not double the picture


# Proposals find small things and have them read finely, so beside them exploring can be coarse.
_FINE, _COARSE = _Gaze(0.15, 1, coarse=False), _Gaze(0.24, 2, coarse=True)


class SaliencyStage:
    def __init__(self, settings: StageSettings) -> None:
        self._settings = settings
        self._network = network_of(settings)
        self._gaze = _COARSE if self._network else _FINE
        self._proposer: Proposer | None = None
        self._beside = ThreadPoolExecutor(1, "proposals")
        self._size = (0, 0)
        self._time = math.inf
        self._edition = 0
        self._followed: list[Array] = []
        self._aims: tuple[bool, str | None] | None = None
        self._flows: deque[tuple[int, Array]] = deque(maxlen=FEEDBACK_LAG + 1)  # since the last cut

    def warm_up(self) -> None:
        models.warm_up(self._settings.attention.model)
        noise = np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)
        detector = MotionDetector((160, 120))
        for shift in range(2):  # a picture that stays the same needs no flow
            advect(detector.step(np.roll(noise, shift, 1)).flow, detector.size, np.zeros((1, 2)))
        warm_up_outlines()
        if self._network:
            propose(self._network, noise, windows(detector.size)[0], 1.0)

    def step(self, frame: Frame) -> Attended:
        scene, fixations = self._open(frame), list[Fixation]()
        grey = self._detector.shrink(scene.picture)
        self._take_up(frame)
        shown = frame.controls.showing is not None and frame.controls.showing.layers
        still = self._stillness.allows_rest(grey, frame.feedback.objects, scene.elapsed)
        if still and not (shown or frame.feedback.requests):
            scene.previous, scene.resting = self._flows[-1][0], True
            self._flows.append((frame.number, scene.flow))
        else:
            fixations = self._attend(frame, scene, self._observe(frame, scene, grey), shown=shown)
        reduced = scene.picture.shape != frame.image.shape
        needed = frame.controls.picture and scene.picture is not frame.image
        image = frame.image if needed or (reduced and fixations) else NO_IMAGE
        return Attended(replace(frame, image=image, feedback=Feedback()), scene, fixations)

    def _open(self, frame: Frame) -> Scene:
        """The frame at the working size, as yet without any motion."""
        size = frame.size or (frame.image.shape[1], frame.image.shape[0])
        picture = working_picture(frame.image, size, self._settings)
        elapsed = min(frame.time - self._time, _LONGEST_STEP) if frame.time > self._time else TICK
        scene = Scene(picture, size, -1, _NO_FLOW, np.eye(3), elapsed)
        self._time = frame.time
        if size != self._size:
            self._size, self._stillness = size, Stillness()
            self._detector = MotionDetector(picture_size(scene))
            ignored = ignored_outlines(scene, self._settings.camera)
            self._inhibition = Inhibition(
                self._detector.shape, self._detector.size, ignored, self._gaze.reach
            )
            self._flows.clear()
        return scene

    def _take_up(self, frame: Frame) -> None:
        """New objects, or new controls, may make something of a picture that has not changed."""
        feedback, aims = frame.feedback, (frame.controls.learn, frame.controls.find)
        if feedback.followed is not None:
            self._followed = feedback.followed
        anew = feedback.edition != self._edition or self._stillness.has_lost_all(feedback.objects)
        if anew or aims != self._aims:
            self._stillness.wake()
        self._aims, self._edition = aims, feedback.edition
        if anew:
            self._inhibition.lift()
            if self._proposer:
                self._proposer.lift()

    def _observe(self, frame: Frame, scene: Scene, grey: Array) -> Movement:
        movement = self._detector.compare(grey)
        if movement.cut:
            if len(self._flows) != 1:  # snow on the screen is a cut in every frame
                self._budget = Budget(self._settings.video.fixations / TICK, _SAVED, _AFTER_CUT)
                if self._network:
                    self._proposer = Proposer(self._network, self._detector.size, self._beside)
            self._flows.clear()
        scene.previous = self._flows[-1][0] if self._flows else -1
        scene.flow, scene.camera = movement.flow, movement.camera
        self._flows.append((frame.number, movement.flow))
        return movement

    def _attend(
        self, frame: Frame, scene: Scene, movement: Movement, *, shown: bool
    ) -> list[Fixation]:
        followed, feedback = self._bring_forward(frame.feedback, picture_size(scene))
        self._inhibition.advance(movement, followed, scene.elapsed)
        fixations = [_fixate(request) for request in feedback.requests]
        room = round(_AT_ONCE * max(scene.elapsed / TICK, 1))
        room = min(room, feedback.room or room)
        if self._proposer:
            self._proposer.advance(scene, self._inhibition.changed, learning=frame.controls.learn)
            self._proposer.look(scene, followed)
            boxes = self._proposer.take(room - max(len(fixations), room > 1))  # one may explore
            fixations += [
                replace(_fixate(Request("segment", rectangle(*box))), proposal=score)
                for box, score in boxes
            ]
        self._budget.advance(scene.elapsed)
        affordable = int(self._budget.left / self._gaze.cost)
        spare = affordable - _RESERVE // self._gaze.cost + 1
        most = min(room - len(fixations), max(spare, 1), affordable)
        if most > 0:
            allow = self._inhibition.deserving(movement.texture, only_arrivals=spare < 1)
            most *= bool(allow.any())
        if most > 0 or shown:
            model, mask_scale = self._settings.attention.model, self._settings.attention.mask_scale
            salience = models.look(
                scene.picture, model, mask_scale=mask_scale, target=feedback.target
            )
            if most > 0:
                radius = self._gaze.reach * picture_side(scene)
                fixations[:0] = self._explore(salience, movement, allow, radius, most)
            if shown:
                scene.saliency = (255 * salience.map).astype(np.uint8)
        return fixations

    def _bring_forward(
        self, feedback: Feedback, size: tuple[int, int]
    ) -> tuple[list[Array], Feedback]:
        """The followed outlines and the feedback, moved to where they are now. A cut voids both."""
        if feedback.frame < self._flows[0][0]:
            return [], Feedback(target=feedback.target, room=feedback.room and 1)
        flows = [flow for number, flow in self._flows if number > feedback.frame]
        outlines = [*self._followed, *(request.outline for request in feedback.requests)]
        centres = np.array([centre_of(outline) for outline in outlines]).reshape(-1, 2)
        shifts = displacement(flows, size, centres)
        moved = [outline + shift for outline, shift in zip(outlines, shifts, strict=True)]
        followed, asked = moved[: len(self._followed)], moved[len(self._followed) :]
        requests = [replace(r, outline=o) for r, o in zip(feedback.requests, asked, strict=True)]
        return followed, replace(feedback, requests=requests)

    def _explore(
        self, salience: Salience, movement: Movement, allow: Array, radius: float, most: int
    ) -> list[Fixation]:
        boost = movement.texture + movement.flicker + movement.motion
        fixations: list[Fixation] = []
        for peak in islice(salience.scan(boost=boost, allow=allow.copy()), 4 * most):
            x, y = peak.x, peak.y
            if self._inhibition.is_due(x, y, allow):
                fresh = self._inhibition.examine(x, y, allow)
                fixation = Fixation("explore", x, y, radius, peak.features, fresh=fresh)
                fixation.winning_map, fixation.coarse = peak.winning_map, self._gaze.coarse
                fixations.append(fixation)
            if len(fixations) == most or not allow.any():
                break
        self._budget.left -= self._gaze.cost * len(fixations)
        return fixations


def _fixate(request: Request) -> Fixation:
    box = box_of(request.outline)
    (x, y), radius = ((box[:2] + box[2:]) / 2).tolist(), float((box[2:] - box[:2]).mean()) / 2
    return Fixation(
        request.purpose, x, y, radius, _NO_FEATURES, request.track, outline=request.outline
    )
