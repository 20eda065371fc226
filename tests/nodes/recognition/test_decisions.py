"""Association, the tracker and keyframe selection, on squares with no pictures behind them."""

from types import SimpleNamespace

import numpy as np
import pytest

from foveate.kernels.geometry.homography import rectangle, similarity
from foveate.nodes.features.embedding import VECTOR
from foveate.nodes.recognition.association import continued_by_mask, is_taken, is_worse
from foveate.nodes.recognition.learning import keyframes
from foveate.nodes.recognition.tracking.tracker import Tracker
from foveate.nodes.recognition.tracking.tracks import Pictures
from foveate.nodes.search.retrieval import Candidate
from foveate.nodes.settings.video import TICK, VideoSettings
from foveate.stream.messages import Fixation, Region, Scene

AT_REST = np.zeros(2)


def square(x, y, side=100):
    return rectangle(x, y, x + side, y + side)


def region(outline, alike=1.0, objectness=0.9, person=0.0):
    """`alike` is its similarity to every track's look."""
    look = {VECTOR: np.array([alike, (1 - alike**2) ** 0.5], np.float32)}
    fixation, none = Fixation("segment", 0, 0, 0, np.zeros(0)), np.zeros((0, 5))
    return Region(fixation, outline, none, none, objectness, person, look)


def scene(flow=(0, 0), pan=0.0):
    flow = np.tile(np.float32(flow), (15, 20, 1))
    return Scene(np.zeros((480, 640, 3), np.uint8), (640, 480), 0, flow, similarity(1, pan), TICK)


@pytest.fixture
def tracker():
    return Tracker(VideoSettings(), [], 1)


@pytest.fixture
def start(tracker):
    def start(outline, object_id=0):
        track = tracker.start(outline)
        track.take_mask(region(outline), Pictures(scene(), 0.0))
        if object_id:
            tracker.name(track, object_id, 0.6)
        return track

    return start


@pytest.mark.parametrize(
    ("shift", "alike", "continued"),
    [(0, 0.5, True), (70, 0.95, True), (70, 0.5, False), (0, 0.3, False), (200, 1.0, False)],
)
def test_a_thing_may_change_its_look_or_its_place_but_not_both(start, shift, alike, continued):
    track = start(square(100, 100))
    found = continued_by_mask(region(square(100 + shift, 100), alike), [track], 0.1)
    assert (found is track) == continued


def test_of_two_copies_a_mask_continues_the_nearer(start):
    left, right = start(square(100, 100)), start(square(170, 100))
    assert continued_by_mask(region(square(150, 100)), [left, right], 0.1) is right


@pytest.mark.parametrize(
    ("x", "now", "back"), [(250, 0.3, True), (250, 0.03, False), (480, 1, False)]
)
def test_a_lost_track_returns_only_where_it_could_have_gone(start, x, now, back):
    track = start(square(100, 100))
    track.lose()
    assert (continued_by_mask(region(square(x, 100)), [track], now) is track) == back


def test_no_mask_brings_back_a_track_whose_print_proved_to_be_anothers(start):
    track = start(square(100, 100), 1)
    track.planar, track.missed = SimpleNamespace(held=True, inlier_ratio=0.9), True
    assert continued_by_mask(region(track.outline), [track], 0.1) is track
    track.doubt()
    assert continued_by_mask(region(track.outline), [track], 0.1) is None


def test_what_lies_within_a_track_is_its_part_unless_it_passes_in_front(start):
    whole, inner, moving = start(square(100, 100, 200)), square(150, 150, 60), np.array([40.0, 0])
    assert is_worse(region(inner), whole)
    assert is_taken(inner, AT_REST, [whole])
    assert not is_taken(inner, moving, [whole])
    assert not is_taken(square(290, 150, 60), AT_REST, [whole])
    whole.velocity = moving
    assert is_taken(inner, 1.5 * moving, [whole])


def test_a_track_that_fits_poorly_gives_up_only_what_is_no_longer_there(start):
    track, half = start(square(100, 100)), rectangle(100, 100, 200, 150)
    track.mask.fit = 0.65
    assert is_worse(region(half), track)
    track.mask.fit = 0.45
    assert not is_worse(region(half), track)


def test_a_vague_mask_does_not_replace_a_clear_one_that_still_fits(start):
    track = start(square(100, 100))
    assert is_worse(region(track.outline, objectness=0.4), track)
    assert not is_worse(region(track.outline, objectness=0.8), track)


def test_a_pan_gives_nothing_a_velocity():
    outline = square(100, 100)
    assert Pictures(scene((3, 0)), 0).velocity(outline) == pytest.approx((90, 0))
    assert Pictures(scene((3, 0), pan=3.0), 0).velocity(outline) == pytest.approx((0, 0), abs=0.01)


def test_two_tracks_on_one_copy_become_one_under_the_older_number(tracker, start):
    start(square(100, 100, 90), 1), start(square(100, 100), 1), start(square(300, 100), 1)
    tracker.drop_doubles()
    assert [(t.number, t.box[2]) for t in tracker.in_view()] == [(1, 200), (3, 400)]


def test_a_candidate_within_a_track_is_dropped_unless_it_passes(tracker, start):
    whole, _, passing = start(square(0, 0, 300)), start(square(20, 20)), start(square(150, 150))
    passing.velocity = np.array([0, 60.0])
    tracker.drop_doubles()
    assert tracker.tracks == [whole, passing]


@pytest.mark.parametrize(
    ("mask", "whole"),
    [
        (region(square(100, 100)), True),
        (region(square(100, 100), objectness=0.4), False),
        (region(square(100, 100), person=0.5), False),
        (region(square(100, 100, 10)), False),
        (region(square(-0.5, 100)), False),
        (region(rectangle(20, 20, 620, 460)), False),
    ],
    ids=["thing", "vague", "person", "tiny", "cut by the border", "the scene itself"],
)
def test_only_a_whole_thing_is_stored(mask, whole):
    assert keyframes.is_whole_thing(mask, scene(), VideoSettings()) == whole


@pytest.mark.parametrize(
    ("state", "alike", "named", "stored"),
    [
        ({"first_visit": True}, 0.7, False, True),
        ({"first_visit": True}, 0.9, False, False),
        ({"first_visit": True, "doubts": 1}, 0.7, False, False),
        ({"sureness": 0.6}, 0.7, False, False),
        ({"sureness": 0.85}, 0.7, False, True),
        ({"sureness": 0.85}, 0.7, True, False),
        ({"sureness": 0.95}, 0.7, True, True),
    ],
)
def test_a_view_is_added_only_if_it_is_new_and_the_id_is_certain(
    start, state, alike, named, stored
):
    track = start(square(100, 100), 1)
    for name, value in state.items():
        setattr(track, name, value)
    candidates = [Candidate(1, 1, alike, 0.6, False)]
    assert keyframes.is_keyframe(track, region(track.outline), candidates, named=named) == stored


def test_a_mask_that_takes_in_a_neighbour_is_no_view(start):
    tracks = [start(square(100, 100), 1), start(square(210, 100), 2)]
    assert keyframes.takes_in_neighbour(region(rectangle(100, 100, 260, 200)), tracks[0], tracks)
    assert not keyframes.takes_in_neighbour(region(square(105, 100)), tracks[0], tracks)


def test_a_small_thing_that_touches_a_large_one_waits(start):
    bottle = start(rectangle(100, 100, 180, 300), 1)
    assert keyframes.is_appendage(start(square(125, 72, 30)), [bottle])
    assert not keyframes.is_appendage(start(square(220, 72, 30)), [bottle])


def test_a_mask_that_takes_in_a_known_thing_is_a_group_unless_that_may_be_its_part(start):
    cup, label = start(square(100, 100), 1), start(square(310, 110, 40), 2)
    assert keyframes.is_group(start(rectangle(100, 100, 280, 200)), [cup, label])
    assert not keyframes.is_group(start(rectangle(160, 100, 280, 200)), [cup, label])
    assert not keyframes.is_group(start(square(300, 100)), [cup, label])
