"""A still picture is mostly passed over, and a live frame's result goes ahead of its regions."""

from collections import deque
from contextlib import closing

import pytest

import foveate
from foveate.nodes.features.stage import FeatureStage
from foveate.nodes.features.weights import settle_weights
from foveate.nodes.recognition import pacing
from foveate.nodes.recognition.stage import RecognitionStage
from foveate.nodes.saliency.stage import SaliencyStage
from foveate.nodes.settings.video import FEEDBACK_LAG
from foveate.stream.codec import encode
from foveate.stream.messages import Feedback, Frame

RATE = 15


def names(result):
    return sorted(thing.name for thing in result.objects if thing.name)


def test_a_still_picture_rests_until_something_comes_or_is_taught(studio):
    tea, rice, oats = (studio.package(seed) for seed in (1, 2, 3))
    studio.teach(tea=tea, rice=rice)
    things = [(tea, 130, 280), (oats, 320, 280)]
    with foveate.Recognizer(studio.db, learn=False) as recognizer:
        clock = (n / RATE for n in range(10_000))

        def watch(seconds):
            frames = (studio.frame(*things) for _ in range(round(seconds * RATE)))
            return [recognizer.process(frame, next(clock)) for frame in frames]

        watch(5)
        rested = watch(4)
        assert {tuple(names(result)) for result in rested} == {("tea",)}
        assert sum(len(result.fixations) for result in rested) < len(rested) / 3
        studio.teach(oats=oats)
        assert names(watch(0.8)[-1]) == ["oats", "tea"]
        watch(5)
        recognizer._recognition.rewind()  # as a restart of that node does
        assert names(watch(0.8)[-1]) == ["oats", "tea"]
        watch(5)
        things[0] = rice, 510, 280
        assert names(watch(0.4)[-1]) == ["oats", "rice"]


def test_frames_that_go_ahead_report_the_same_things_one_frame_later(studio, tmp_path):
    settings = settle_weights(foveate.Settings())
    frames = [studio.frame((studio.package(1), 200 + 2 * n, 280)) for n in range(40)]

    def run(db, *, ahead):
        saliency, features = SaliencyStage(settings), FeatureStage(settings)
        feedback, results, split = deque([Feedback()] * FEEDBACK_LAG), [], 0
        with closing(RecognitionStage(settings, tmp_path / db, learn=True)) as recognition:
            for number, image in enumerate(frames):
                attended = saliency.step(Frame(number, number / 30, image, feedback=feedback[-3]))
                early = ahead and features.send_ahead(attended)
                recognized = recognition.step(early or features.step(attended))
                feedback.append(recognized.feedback or recognition.finish(features.step(attended)))
                results.append(recognized.result)
                split += bool(early)
        learned = [r.frame for r in results if studio.events([r], "learned")]
        return learned, [encode(answer) for answer in feedback], split

    learned, answers, _ = run("whole.db", ahead=False)
    later, same_answers, split = run("ahead.db", ahead=True)
    assert learned
    assert split > len(learned)
    assert later == [frame + 1 for frame in learned]
    assert same_answers == answers


@pytest.mark.parametrize(("live", "cost", "most"), [(True, 1, 1), (True, 0, 3), (False, 1, 3)])
def test_only_a_live_frame_has_fewer_fixations_when_they_are_slow(
    studio, monkeypatch, live, cost, most
):
    monkeypatch.setattr(pacing, "_FADING", 0.1)
    note = pacing.Pacing.note
    monkeypatch.setattr(pacing.Pacing, "note", lambda self, _: note(self, cost + 0.001))
    settings = settle_weights(foveate.Settings())
    things = [(studio.package(n), 130 + 190 * n, 280) for n in range(3)]
    saliency, features = SaliencyStage(settings), FeatureStage(settings)
    feedback, results = [Feedback()] * FEEDBACK_LAG, []
    with closing(RecognitionStage(settings, studio.db, learn=True)) as recognition:
        for n in range(60):
            frame = Frame(n, n / 30, studio.frame(*things), n / 30 if live else None)
            frame.feedback = feedback[-FEEDBACK_LAG]
            recognized = recognition.step(features.step(saliency.step(frame)))
            feedback.append(recognized.feedback)
            results.append(recognized.result)
    assert max(len(result.fixations) for result in results[FEEDBACK_LAG:]) == most
    assert len(results[-1].objects) >= len(things)
