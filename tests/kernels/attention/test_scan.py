"""Where both models look."""

import itertools
import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foveate.kernels.attention.bias import bias_map, describe_target
from foveate.kernels.attention.features import FeatureMaps
from foveate.kernels.attention.models import look
from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste

both_models = pytest.mark.parametrize("model", ["itti", "safe"])
RED, GREEN, BLUE, YELLOW = (0, 0, 200), (0, 200, 0), (200, 0, 0), (0, 200, 200)
WHITE, GREY = (255, 255, 255), (110, 110, 110)
POP_OUTS = {  # the colour and angle of the odd bar, and of the rest
    "red among green": ((RED, 0), (GREEN, 0)),
    "green among red": ((GREEN, 90), (RED, 90)),
    "blue among yellow": ((BLUE, 0), (YELLOW, 0)),
    "bright among dim": ((WHITE, 0), (GREY, 0)),
    "upright among level": ((WHITE, 90), (WHITE, 0)),
    "level among upright": ((WHITE, 0), (WHITE, 90)),
    "slanted among upright": ((WHITE, 45), (WHITE, 90)),
}


def bars(odd, rest, place):
    image = np.full((480, 640, 3), 30, np.uint8)
    for centre in itertools.product(range(40, 640, 80), range(40, 480, 80)):
        colour, angle = odd if centre == place else rest
        corners = cv2.boxPoints((centre, (48, 12), angle))
        cv2.fillConvexPoly(image, np.rint(corners).astype(np.int32), colour, cv2.LINE_AA)
    return image


def discs(*spots, size=(640, 480)):
    image = np.full((size[1], size[0], 3), 60, np.uint8)
    for x, y, radius, colour in spots:
        cv2.circle(image, (x, y), radius, colour, cv2.FILLED, cv2.LINE_AA)
    return image


def near(fixation, place, distance=30):
    return math.dist((fixation.x, fixation.y), place) < distance


@both_models
@pytest.mark.parametrize("display", POP_OUTS)
def test_a_pop_out_gets_the_first_fixation(model, display):
    for place in (120, 120), (440, 200), (280, 360), (520, 360):
        [first] = look(bars(*POP_OUTS[display], place), model).fixations(1)
        assert near(first, place)


@both_models
def test_two_equal_things_are_both_attended(model):
    image = discs((160, 240, 20, WHITE), (480, 240, 20, WHITE))
    scan = look(image, model).fixations(4)
    assert all(any(near(fixation, (x, 240)) for fixation in scan) for x in (160, 480))


@both_models
@pytest.mark.parametrize("colour", [(0, 0, 0), WHITE, RED, (13, 77, 201)])
def test_a_blank_picture_has_no_fixation(model, colour):
    salience = look(np.full((241, 333, 3), colour, np.uint8), model)
    assert not salience.map.any()
    assert salience.fixations(3) == []


@both_models
@given(width=st.integers(1, 90) | st.integers(1, 3000), height=st.integers(1, 90))
def test_any_size_gives_fixations_and_outlines_within_the_picture(model, width, height):
    image = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    whole = np.float32([(0, 0), (width, 0), (width, height), (0, height)])
    salience = look(image, model, target=describe_target([(image, whole)]))
    assert np.isfinite(salience.map).all()
    assert salience.features_within(whole).shape == (42,)
    for fixation in salience.fixations(3):
        points = np.vstack([fixation.outline, (fixation.x, fixation.y)])
        assert ((points >= 0) & (points < (width, height))).all()
        assert len(fixation.outline) >= 3
        assert np.isfinite(fixation.features).all()


@both_models
@pytest.mark.parametrize("size", [(161, 119), (640, 480), (1920, 1080), (3001, 4001)])
def test_coordinates_are_the_pixels_of_the_given_picture(model, size):
    x, y, radius = size[0] * 2 // 3, size[1] // 3, size[0] // 30
    [first] = look(discs((x, y, radius, RED), size=size), model).fixations(1)
    assert near(first, (x, y), max(radius / 2, 4))
    assert cv2.pointPolygonTest(first.outline, (x, y), False) > 0


@both_models
def test_a_long_scan_does_not_run_out_or_repeat_itself(model):
    image = draw_room(1)
    paste(image, draw_package(1), 300, 250)
    scan = look(image, model).fixations(25)
    assert len({(round(f.x), round(f.y), round(f.radius)) for f in scan}) == 25


@both_models
def test_boost_draws_attention_and_allow_forbids_it(model):
    salience = look(discs((160, 240, 20, WHITE), (480, 240, 20, GREY)), model)
    corner, right = np.zeros((2, 12, 16), np.float32)
    corner[1, 14], right[:, 8:] = 3, 1
    assert near(salience.fixations(1)[0], (160, 240))
    assert near(salience.fixations(1, boost=corner)[0], (580, 60))
    allowed = salience.fixations(20, allow=right)
    assert near(allowed[0], (480, 240))
    assert all(fixation.x >= 319 for fixation in allowed)
    assert salience.fixations(3, boost=corner, allow=0 * right) == []


def test_both_models_give_the_same_42_values():
    image = discs((160, 240, 20, RED), (480, 240, 30, BLUE))
    [first] = look(image, "safe").fixations(1)
    assert first.features.any()
    np.testing.assert_array_equal(first.features, look(image, "itti").features_at(first.x, first.y))


def test_features_within_come_from_the_most_salient_place_there():
    salience = look(discs((168, 248, 20, RED), (488, 248, 20, GREY)), "itti")
    right = np.float32([(320, 0), (639, 0), (639, 479), (320, 479)])
    np.testing.assert_array_equal(salience.features_within(right), salience.features_at(488, 248))


@pytest.mark.parametrize("radius", [15, 40, 70, 120])
def test_safe_selects_the_scale_of_a_thing(radius):
    [first] = look(discs((300, 250, radius, RED)), "safe").fixations(1)
    assert near(first, (300, 250), 2)
    assert first.radius == pytest.approx(radius, rel=0.25)


def test_safe_follows_a_picture_that_is_scaled_with_its_masks():
    image = draw_room(2)
    paste(image, draw_package(2), 300, 250)
    half = cv2.resize(image, (320, 240), interpolation=cv2.INTER_AREA)
    small, large = look(half, "safe", mask_scale=0.5), look(image, "safe")
    np.testing.assert_allclose(
        [(2 * f.x + 0.5, 2 * f.y + 0.5, 2 * f.radius) for f in small.fixations(5)],
        [(f.x, f.y, f.radius) for f in large.fixations(5)],
        atol=0.5,
    )


def target_of(sprite):
    height, width = sprite.shape[:2]
    whole = np.float32([(0, 0), (width, 0), (width, height), (0, height)])
    return describe_target([(np.ascontiguousarray(sprite[..., :3]), whole)])


@both_models
@pytest.mark.parametrize("light", [(1, 1, 1), (0.65, 0.85, 1)])
def test_a_target_halves_the_fixations_that_reach_it(model, light):
    image, packages = draw_room(3), [draw_package(seed) for seed in range(8)]
    places = itertools.product(range(80, 640, 160), (130, 350))
    boxes = [paste(image, p, x, y, 15, 0.55) for p, (x, y) in zip(packages, places, strict=True)]
    image = (image * light).astype(np.uint8)

    def needed(box, target):
        scan = look(image, model, target=target).fixations(30)
        hits = (n for n, f in enumerate(scan, 1) if box[0] < f.x < box[2] and box[1] < f.y < box[3])
        return next(hits, 30)

    biased = sum(needed(box, target_of(p)) for box, p in zip(boxes, packages, strict=True))
    assert biased <= sum(needed(box, None) for box in boxes) / 2


def test_the_bias_needs_all_of_a_targets_colours_together():
    flag = np.full((60, 60, 3), RED, np.uint8)
    flag[:, 30:] = BLUE
    image = discs((120, 120, 50, RED), (120, 360, 50, BLUE))
    image[210:270, 450:510] = flag
    bias = bias_map(FeatureMaps(image), target_of(flag))
    assert bias[15, 30] > 0.9
    assert bias[:, :20].max() < 0.5


@pytest.mark.parametrize("mask_scale", [0.01, 0.3, 100])
@pytest.mark.parametrize("size", [(1, 1), (21, 20), (640, 480), (9000, 2)])
def test_safe_takes_any_mask_scale_at_a_bounded_size(size, mask_scale):
    salience = look(cv2.resize(draw_room(0), size), "safe", mask_scale=mask_scale)
    assert salience.map.size < 60_000
    assert np.isfinite(salience.map).all()
    assert all(len(fixation.outline) >= 3 for fixation in salience.fixations(3))
