"""Attention to things: the network looks through one window at a time, where most has changed."""

from concurrent.futures import Executor, Future
from dataclasses import dataclass, field

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.boxes import box_area, box_iou, box_of
from foveate.kernels.geometry.homography import project
from foveate.kernels.motion.detector import displacement
from foveate.kernels.network.inference import Network
from foveate.kernels.segmentation.proposals import Proposal, propose, windows
from foveate.nodes.budget import Budget
from foveate.nodes.settings.video import SOON
from foveate.stream.messages import Scene

LEAST_SCORE = 0.3
MOST_PERSON = 0.5  # of a proposal's middle
_RESTS = (0.15, 0.9, 8.0)  # seconds after a change, for the whole and for a corner; the longest
_WINDOWS = (4.5, 3, 5)  # each second, saved up, and after a cut
_BOXES = (10.0, 12, 24)  # handed on to be segmented, likewise
# While nothing is learned, there are fewer of both, and a doubtful box counts as several.
_IDLE_WINDOWS, _IDLE_BOXES = 0.2, 0.4  # shares of those rates
_LIKELY = 0.65  # the score from which a box counts as one
_DOUBT = 20  # boxes more, for each unit by which it scores less
_NEW_GROUND = 0.1  # share of the picture that the camera must pan to make a change
_LIFE = 1.0  # seconds for which a proposal waits
_RETRIES = (0.5, 2.0)  # seconds before its place is proposed again: while learning, and while not
_TAKEN = 0.5  # intersection over union with a box that is followed or was just proposed


@dataclass(slots=True)
class _Window:
    box: Array
    shortest: float
    rest: float = 0.0
    waited: float = np.inf
    panned: complex = 0


@dataclass(slots=True)
class _Waiting:
    box: Array
    score: float  # 0 once it is handed on
    arriving: bool
    life: float = _LIFE


@dataclass(slots=True)
class _Look:
    proposals: Future[list[Proposal]]
    flows: list[Array] = field(default_factory=list)  # of the frames since
    age: float = 0.0


class Proposer:
    """Serves one scene, from a cut to the next.

    The network runs in `beside`. Its answer is taken up a fixed time of the stream later, whether
    or not that means waiting, so a replay stays exact.
    """

    def __init__(self, network: Network, size: tuple[int, int], beside: Executor) -> None:
        self._network, self._size, self._beside = network, size, beside
        self._looks: list[_Look] = []
        self._windows = [_Window(box, _RESTS[n > 0]) for n, box in enumerate(windows(size))]
        self._window_budget, self._box_budget = Budget(*_WINDOWS), Budget(*_BOXES)
        self._waiting: list[_Waiting] = []
        self._learning = True

    def lift(self) -> None:
        """Make every window due."""
        for window in self._windows:
            window.waited = np.inf

    def advance(self, scene: Scene, changed: Array, *, learning: bool) -> None:
        """`changed` marks the cells of a map over the picture in which something has happened."""
        self._window_budget.advance(scene.elapsed * (1 if learning else _IDLE_WINDOWS))
        self._box_budget.advance(scene.elapsed * (1 if learning else _IDLE_BOXES))
        self._learning, self._changed = learning, changed
        width, height = self._size
        x, y = project(scene.camera, np.array([width / 2, height / 2]))[0].tolist()
        pan = complex(x / width - 0.5, y / height - 0.5)
        for window in self._windows:
            window.waited += scene.elapsed
            window.panned += pan
            if window.rest and (abs(window.panned) > _NEW_GROUND or self._has_changed(window.box)):
                window.rest = 0.0
        for look in self._looks:
            look.flows.append(scene.flow)
            look.age += scene.elapsed
        boxes = self._advect([waiting.box for waiting in self._waiting], [scene.flow])
        for waiting, box in zip(self._waiting, boxes, strict=True):
            waiting.box, waiting.life = box, waiting.life - scene.elapsed
        self._waiting = [waiting for waiting in self._waiting if waiting.life > 0]

    def look(self, scene: Scene, followed: list[Array]) -> None:
        """Look through the window that is most overdue, if any is, and take up the due answers."""
        window = max(self._windows, key=_overdue)
        if _overdue(window) >= 1 and self._window_budget.left >= 1:
            self._window_budget.left -= 1
            window.rest = min(max(2 * window.rest, window.shortest), _RESTS[2])
            window.waited = window.panned = 0.0
            arguments = self._network, scene.picture.copy(), window.box, LEAST_SCORE
            self._looks.append(_Look(self._beside.submit(propose, *arguments)))
        while self._looks and self._looks[0].age + scene.elapsed > SOON:
            self._take_up(self._looks.pop(0), followed)

    def _take_up(self, look: _Look, followed: list[Array]) -> None:
        things = [thing for thing in look.proposals.result() if thing.person < MOST_PERSON]
        boxes = self._advect([thing.box for thing in things], look.flows)
        taken = np.reshape([*map(box_of, followed), *(w.box for w in self._waiting)], (-1, 4))
        for thing, box in zip(things, boxes, strict=True):
            if box_iou(taken, box).max(initial=0) <= _TAKEN:
                self._waiting.append(_Waiting(box, thing.score, self._has_changed(box)))

    def _advect(self, boxes: list[Array], flows: list[Array]) -> Array:
        corners = np.reshape(boxes, (-1, 2, 2))
        shifts = displacement(flows, self._size, (corners[:, 0] + corners[:, 1]) / 2)
        return np.reshape(corners + shifts[:, None], (-1, 4))

    def _has_changed(self, box: Array) -> bool:
        rows, columns = self._changed.shape
        zooms = (columns / self._size[0], rows / self._size[1]) * 2
        x0, y0, x1, y1 = (max(int(a * b), 0) for a, b in zip(box.tolist(), zooms, strict=True))
        return bool(self._changed[y0:y1, x0:x1].any())

    def take(self, most: int) -> list[tuple[Array, float]]:
        """The best boxes that wait, with their scores."""
        taken: list[tuple[Array, float]] = []
        for waiting in sorted((w for w in self._waiting if w.score), key=_precedence):
            price = 1 if self._learning else 1 + _DOUBT * max(_LIKELY - waiting.score, 0)
            if len(taken) < most and price <= self._box_budget.left:
                self._box_budget.left -= price
                taken.append((waiting.box, waiting.score))
                waiting.score, waiting.life = 0.0, _RETRIES[not self._learning]
        return taken


def _precedence(waiting: _Waiting) -> float:
    """What moves goes first, and a whole before its parts, which its track then accounts for."""
    return float(-(1 + waiting.arriving) * waiting.score * box_area(waiting.box) ** 0.25)


def _overdue(window: _Window) -> float:
    return window.waited / max(window.rest, window.shortest)
