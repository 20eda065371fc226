"""Attention to things: the network looks through one window at a time, where most has changed."""

from dataclasses import dataclass

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.boxes import box_iou, box_of
from foveate.kernels.motion.detector import advect
from foveate.kernels.network.inference import Network
from foveate.kernels.segmentation.proposals import propose, windows
from foveate.nodes.budget import Budget
from foveate.nodes.scenes import picture_size
from foveate.stream.messages import Scene

LEAST_SCORE = 0.3
MOST_PERSON = 0.5  # of a proposal's middle
_RESTS = (0.2, 0.6, 8.0)  # seconds after a change: for the whole picture, for a corner; the longest
_WINDOWS = (5.0, 3, 5)  # each second, saved up, and after a cut
_BOXES = (10.0, 12, 24)  # handed on to be segmented, likewise
_IDLE = 0.35  # share of both rates that is spent while nothing may be learned
_NEW_GROUND = 0.1  # share of a window that the camera must pan to make a change
_LIFE = 0.7  # seconds for which a proposal waits, and for which its place is not proposed again
_TAKEN = 0.5  # intersection over union with a box that is followed or was just proposed


@dataclass(slots=True)
class _Window:
    box: Array
    shortest: float
    rest: float = 0.0
    waited: float = np.inf
    panned: Array | float = 0.0


@dataclass(slots=True)
class _Waiting:
    box: Array
    score: float  # 0 once it is handed on
    life: float = _LIFE


class Proposer:
    """Serves one scene, from a cut to the next."""

    def __init__(self, network: Network, size: tuple[int, int]) -> None:
        self._network = network
        self._windows = [_Window(box, _RESTS[n > 0]) for n, box in enumerate(windows(size))]
        self._window_budget, self._box_budget = Budget(*_WINDOWS), Budget(*_BOXES)
        self._waiting: list[_Waiting] = []

    def lift(self) -> None:
        """Make every window due."""
        for window in self._windows:
            window.waited = np.inf

    def advance(self, scene: Scene, changed: Array, *, learning: bool) -> None:
        """`changed` marks the cells of a map over the picture in which something has happened."""
        for budget in self._window_budget, self._box_budget:
            budget.advance(scene.elapsed * (1 if learning else _IDLE))
        size = picture_size(scene)
        for window in self._windows:
            x0, y0, x1, y1 = (window.box * np.tile(np.divide(changed.shape[::-1], size), 2)).astype(
                int
            )
            window.waited += scene.elapsed
            window.panned += scene.camera[:2] @ (*window.box[2:], 1) / window.box[2:] - 1
            if changed[y0:y1, x0:x1].any() or np.abs(window.panned).max() > _NEW_GROUND:
                window.rest = 0.0
        for waiting in self._waiting:
            middle = (waiting.box[:2] + waiting.box[2:]) / 2
            waiting.box = waiting.box + np.tile(advect(scene.flow, size, middle)[0] - middle, 2)
            waiting.life -= scene.elapsed
        self._waiting = [waiting for waiting in self._waiting if waiting.life > 0]

    def look(self, scene: Scene, followed: list[Array]) -> bool:
        """Look through the window that is most overdue, if any is. Returns whether one was."""
        window = max(self._windows, key=_overdue)
        if _overdue(window) < 1 or self._window_budget.left < 1:
            return False
        self._window_budget.left -= 1
        window.rest = min(max(2 * window.rest, window.shortest), _RESTS[2])
        window.waited = window.panned = 0.0
        taken = [*map(box_of, followed), *(waiting.box for waiting in self._waiting)]
        for box, score, person in propose(self._network, scene.picture, window.box, LEAST_SCORE):
            if person < MOST_PERSON and not (
                taken and box_iou(np.array(taken), box).max() > _TAKEN
            ):
                self._waiting.append(_Waiting(box, score))
        return True

    def take(self, most: int) -> list[tuple[Array, float]]:
        """The best boxes that wait, with their scores."""
        most = max(min(most, int(self._box_budget.left)), 0)
        best = sorted((w for w in self._waiting if w.score), key=lambda w: -w.score)[:most]
        taken = [(waiting.box, waiting.score) for waiting in best]
        for waiting in best:
            waiting.score, waiting.life = 0.0, _LIFE / 2
        self._box_budget.left -= len(best)
        return taken


def _overdue(window: _Window) -> float:
    return window.waited / max(window.rest, window.shortest)
