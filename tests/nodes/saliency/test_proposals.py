"""Which proposals are handed on to be segmented, given a network that proposes what it is told."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from foveate.kernels.segmentation.proposals import Proposal
from foveate.nodes.saliency import proposals
from foveate.nodes.settings.video import TICK
from foveate.stream.messages import Scene

SCENE = Scene(
    np.zeros((480, 640, 3), np.uint8), (640, 480), 0, np.zeros((15, 20, 2), "f"), np.eye(3), TICK
)


def handed_on(monkeypatch, scores, *, learning):
    """The scores of the boxes in 20 s, in which every look finds these in new places."""
    rng = np.random.default_rng(0)

    def propose(*_):
        corners = rng.uniform(0, 400, (len(scores), 2))
        return [Proposal(np.r_[c, c + 30], s, 0) for c, s in zip(corners, scores, strict=True)]

    monkeypatch.setattr(proposals, "propose", propose)
    with ThreadPoolExecutor(1) as beside:
        proposer, taken = proposals.Proposer(None, SCENE.size, beside), []
        for _ in range(600):
            proposer.advance(SCENE, np.ones((15, 20), bool), learning=learning)
            proposer.look(SCENE, [])
            taken += [score for _, score in proposer.take(2)]
    return taken


def test_restless_clutter_costs_little_and_crowds_out_no_likely_thing(monkeypatch):
    alone = handed_on(monkeypatch, [0.8], learning=False)
    amid = handed_on(monkeypatch, [0.8, *[0.35] * 8], learning=False)
    assert amid.count(0.8) == len(alone) > 15
    assert 0 < amid.count(0.35) < 15


def test_while_learning_a_doubtful_box_costs_no_more_than_any_other(monkeypatch):
    doubtful, likely = (handed_on(monkeypatch, [s] * 4, learning=True) for s in (0.35, 0.8))
    assert len(doubtful) == len(likely) > 150
