"""The saliency stage: what moved, and where to look in this frame."""

from collections import deque
from itertools import islice

import numpy as np
from msgspec.structs import replace

from foveate.kernels.arrays import Array
from foveate.kernels.attention import models
from foveate.kernels.attention.features import FEATURES
from foveate.kernels.attention.salience import Salience
from foveate.kernels.motion.detector import MotionDetector, Movement, advect
from foveate.nodes.budget import Budget
from foveate.nodes.saliency.inhibition import REACH, Inhibition
from foveate.nodes.scenes import (
    NO_IMAGE,
    ignored_outlines,
    picture_side,
    picture_size,
    working_picture,
)
from foveate.nodes.settings import StageSettings
from foveate.nodes.settings.video import FEEDBACK_LAG
from foveate.stream.messages import Attended, Feedback, Frame, Look, Request, Scene

_AT_ONCE = 3  # the most fixations that saliency chooses in one frame; more delays its result
_COSTS = {"check": 1, "outline": 3}  # of a request, in such fixations
_SAVED, _AFTER_CUT = 8, 18  # fixations that quiet frames save up, and that a new scene is given
_RESERVE = 6  # of those, what only a new arrival may spend
_NO_FEATURES = np.zeros(FEATURES, np.float32)


class SaliencyStage:
    def __init__(self, settings: StageSettings) -> None:
        self._settings = settings
        self._size = (0, 0)
        self._edition = 0
        self._flows: deque[tuple[int, Array]] = deque(maxlen=FEEDBACK_LAG + 1)  # since the last cut

    def warm_up(self) -> None:
        models.warm_up(self._settings.attention.model)
        noise = np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)
        detector = MotionDetector((160, 120))
        for _ in range(2):
            advect(detector.step(noise).flow, detector.size, np.zeros((1, 2)))

    def step(self, frame: Frame) -> Attended:
        scene, movement = self._observe(frame)
        feedback = self._bring_forward(frame.feedback, picture_size(scene))
        if frame.feedback.edition != self._edition:
            self._edition = frame.feedback.edition
            self._inhibition.lift()
        allow = self._inhibition.advance(movement, feedback.followed)
        self._budget.advance()
        spare = int(self._budget.left) - _RESERVE + 1
        if spare < 1:
            allow *= self._inhibition.arrivals()
        room = _AT_ONCE - sum(_COSTS[request.purpose] for request in feedback.requests)
        most = min(room, max(spare, 1), int(self._budget.left)) if allow.any() else 0
        # Only what may be stored needs its vector, so most frames of a swept scene need no map.
        storing = any(request.purpose == "outline" for request in feedback.requests)
        shown = frame.controls.showing is not None and frame.controls.showing.layers
        salience = None
        if storing or most > 0 or shown:
            model, mask_scale = self._settings.attention.model, self._settings.attention.mask_scale
            salience = models.look(
                scene.picture, model, mask_scale=mask_scale, target=feedback.target
            )
        radius = REACH * picture_side(scene)
        looks = [_requested(request, salience, radius) for request in feedback.requests]
        if salience and most > 0:
            looks += self._explore(salience, movement, allow, radius, most)
        if salience and shown:
            scene.saliency = (255 * salience.map).astype(np.uint8)
        needed = scene.picture is not frame.image and (looks or frame.controls.picture)
        image = frame.image if needed else NO_IMAGE
        return Attended(replace(frame, image=image, feedback=Feedback()), scene, looks)

    def _observe(self, frame: Frame) -> tuple[Scene, Movement]:
        picture = working_picture(frame.image, self._settings.video)
        size = frame.size or (frame.image.shape[1], frame.image.shape[0])
        resized, self._size = size != self._size, size
        if resized:
            self._detector = MotionDetector((picture.shape[1], picture.shape[0]))
        movement = self._detector.step(picture)
        if movement.cut:
            if len(self._flows) != 1:  # snow on the screen is a cut in every frame
                self._budget = Budget(self._settings.video.fixations, _SAVED, _AFTER_CUT)
            self._flows.clear()
        previous = self._flows[-1][0] if self._flows else -1
        self._flows.append((frame.number, movement.flow))
        scene = Scene(picture, size, previous, movement.flow, movement.camera)
        if resized:
            ignored = ignored_outlines(scene, self._settings.camera)
            self._inhibition = Inhibition(self._detector.shape, self._detector.size, ignored)
        return scene, movement

    def _bring_forward(self, feedback: Feedback, size: tuple[int, int]) -> Feedback:
        """Move the places in the feedback to where they are now; a cut since then voids them."""
        if feedback.frame < self._flows[0][0]:
            return Feedback(target=feedback.target)
        flows = [flow for number, flow in self._flows if number > feedback.frame]

        def move(outline: Array) -> Array:
            start = end = outline.mean(axis=0, keepdims=True)
            for flow in flows:
                end = advect(flow, size, end)
            return np.array(outline + end - start, np.float32)

        requests = [Request(r.purpose, move(r.outline), r.track) for r in feedback.requests]
        return replace(feedback, followed=[move(o) for o in feedback.followed], requests=requests)

    def _explore(
        self, salience: Salience, movement: Movement, allow: Array, radius: float, most: int
    ) -> list[Look]:
        boost = movement.texture + movement.flicker + movement.motion
        looks: list[Look] = []
        for fixation in islice(salience.scan(boost=boost, allow=allow.copy()), 4 * most):
            x, y = fixation.x, fixation.y
            if self._inhibition.is_due(x, y, allow):
                look = Look("explore", x, y, radius, fixation.features)
                look.winning_map, look.moving = (
                    fixation.winning_map,
                    self._inhibition.is_moving(x, y),
                )
                look.fresh = self._inhibition.examine(x, y, allow)
                looks.append(look)
            if len(looks) == most or not allow.any():
                break
        self._budget.left -= len(looks)
        return looks


def _requested(request: Request, salience: Salience | None, radius: float) -> Look:
    x, y = request.outline.mean(axis=0).tolist()
    features = _NO_FEATURES
    if salience and request.purpose == "outline":
        features = salience.features_at(x, y)
    return Look(request.purpose, x, y, radius, features, request.track, outline=request.outline)
