import cv2
import numpy as np
import pytest

import foveate


@pytest.fixture
def tea(studio):
    sprite = studio.package(0)
    studio.teach(tea=sprite)
    return sprite


def test_a_moving_object_has_one_track_and_its_whole_outline_in_every_frame(studio, tea):
    with foveate.Recognizer(studio.db, learn=False) as recognizer:
        results = []
        for t in range(60):
            results.append(
                recognizer.process(studio.frame((tea, 150 + 5 * t, 240, 2 * t, 1 + t / 200)))
            )
            [thing] = results[-1].objects
            assert (thing.name, thing.track) == ("tea", 1)
            assert studio.iou(thing.box, studio.boxes[0]) > 0.9
    assert [event.type for result in results for event in result.events] == ["appeared"]


def test_copies_side_by_side_have_their_own_tracks(studio, tea):
    results = studio.watch(studio.frame((tea, 240, 240), (tea, 392, 240)) for _ in range(30))
    assert sorted((thing.id, thing.track) for thing in results[-1].objects) == [(1, 1), (1, 2)]
    assert not studio.events(results, "lost")


def test_a_track_survives_a_brief_occlusion_and_is_not_carried_off(studio, tea):
    board = studio.package(5, (230, 280))
    frames = (studio.frame((tea, 320, 240), (board, -120 + 12 * t, 240)) for t in range(75))
    results = studio.watch(frames, learn=False)
    assert not all(result.objects for result in results)
    assert {thing.track for result in results for thing in result.objects} == {1}
    assert all(studio.iou(t.box, studio.boxes[0]) > 0.6 for r in results for t in r.objects)
    assert results[-1].objects


def test_a_track_ends_at_a_cut(studio, tea):
    clutter = [(studio.package(seed), 110 * seed - 50, 240, 30 * seed) for seed in range(1, 7)]
    frames = [studio.frame((tea, 320, 240))] * 5 + [studio.frame(*clutter, room=1)]
    last = studio.watch(frames, learn=False)[-1]
    assert not last.objects
    assert [event.type for event in last.events] == ["lost"]


def test_a_look_alike_put_in_its_place_does_not_inherit_the_track(studio, tea):
    other_flavour = np.ascontiguousarray(tea[..., [2, 0, 1, 3]])
    board = np.full((260, 220, 4), 255, np.uint8)
    shown = [tea] * 10 + [board] * 8 + [other_flavour] * 40
    results = studio.watch((studio.frame((sprite, 320, 240)) for sprite in shown), learn=False)
    assert results[9].objects
    assert not any(result.objects for result in results[18:])


def test_an_arrival_in_a_swept_scene_is_examined_at_once(studio, tea):
    others = [(studio.package(seed), 170 * seed - 70, 240) for seed in (1, 2)]
    frames = (studio.frame(*others, *[(tea, 520, 240)] * (t >= 220)) for t in range(223))
    results = studio.watch(frames, learn=False)
    assert sum(len(result.fixations) for result in results[130:220]) < 30
    assert [thing.name for thing in results[-1].objects] == ["tea"]


def test_what_is_taught_during_a_run_is_named_within_a_second(studio):
    sprite = studio.package(1)
    with foveate.Recognizer(studio.db) as recognizer:
        results = [recognizer.process(studio.frame((sprite, 320, 240))) for _ in range(100)]
        assert [thing.name for thing in results[-1].objects] == [None]
        studio.teach(oats=sprite)
        results = [recognizer.process(studio.frame((sprite, 320, 240))) for _ in range(30)]
    assert [thing.name for thing in results[-1].objects] == ["oats"]
    assert len(studio.events(results, "merged")) == 1


def test_nothing_is_sought_in_an_ignored_box(studio, tea):
    frames = [studio.frame((tea, 150, 240), (tea, 480, 240)) for _ in range(20)]
    results = studio.watch(frames, settings={"camera": {"ignore": [[50, 100, 250, 380]]}})
    assert {thing.box[0] > 320 for result in results for thing in result.objects} == {True}


def test_a_large_frame_is_reported_in_its_own_pixels(studio, tea):
    frame = studio.frame((tea, 200, 300, 20, 0.5)).repeat(4, axis=0).repeat(4, axis=1)
    last = studio.watch([frame] * 8, learn=False)[-1]
    assert last.size == (2560, 1920)
    assert studio.iou(last.objects[0].box, np.multiply(studio.boxes[0], 4)) > 0.9


@pytest.mark.parametrize("model", ["itti", "safe"])
def test_a_search_by_name_looks_at_its_target_sooner(studio, tea, model):
    others = [
        (studio.package(n + 1), 90 + n % 4 * 150, 120 + n // 4 * 240, 0, 0.8) for n in range(7)
    ]
    scene = studio.frame(*others, (tea, 540, 360, 0, 0.8))
    frames = [np.zeros_like(scene)] * 4 + [scene]
    first = studio.watch(frames, learn=False, find="tea", model=model)[-1].fixations[0]
    x0, y0, x1, y1 = studio.boxes[-1]
    assert x0 < first.x < x1
    assert y0 < first.y < y1


@pytest.mark.parametrize(
    "shape", [(1, 1), (2, 900, 3), (900, 3), (33, 47, 3), (479, 641), (121, 161, 3)]
)
def test_blank_tiny_grey_and_odd_frames_are_normal_input(studio, tea, shape):
    rng = np.random.default_rng(0)
    still = rng.integers(0, 256, shape, np.uint8)
    frames = (
        [0 * still] * 2
        + [np.roll(still, t, 1) for t in range(12)]
        + [studio.frame((tea, 300, 200))]
    )
    results = studio.watch(frames)
    assert {result.size for result in results[:-1]} == {shape[1::-1]}
    assert not any(result.objects for result in results[:-1])
    assert [thing.name for thing in results[-1].objects] == ["tea"]


def test_a_copy_far_away_does_not_inherit_a_lost_track(studio, tea):
    frames = [studio.frame((tea, 85, 240))] * 10 + [studio.frame()] * 6
    results = studio.watch(frames + [studio.frame((tea, 555, 240))] * 10, learn=False)
    assert [thing.track for result in results[9::16] for thing in result.objects] == [1, 2]


@pytest.mark.parametrize("cast", [(1, 0, -1), (12, 0, 22)])
def test_a_night_picture_with_a_cast_is_recognized_as_a_grey_one_is(studio, tea, cast):
    grey = cv2.cvtColor(studio.frame((tea, 320, 240), light=0.8), cv2.COLOR_BGR2GRAY)
    results = studio.watch([(grey[..., None] + np.array(cast)).clip(0, 255).astype(np.uint8)] * 30)
    assert [thing.name for thing in results[-1].objects] == ["tea"]
    assert not studio.events(results, "learned")
