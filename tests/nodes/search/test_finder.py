import itertools

import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from foveate.kernels.geometry.homography import project
from foveate.kernels.sift.keypoints import Keypoints
from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste
from foveate.nodes.search.finder import Finder
from foveate.nodes.search.photometric import compare
from foveate.nodes.settings import StageSettings
from foveate.nodes.settings.search import PAPER, SearchSettings
from foveate.nodes.settings.weights import WeightsSettings

SKIN = (120, 150, 205)


def worded(sprite, word):
    sprite = sprite.copy()
    sprite[130:186, 40:208] = 235, 235, 235, 255
    cv2.putText(sprite, word, (62, 169), cv2.FONT_HERSHEY_SIMPLEX, 1.1, (20, 20, 20, 255), 3)
    return sprite


def recoloured(sprite, rows=slice(None)):
    sprite = sprite.copy()
    sprite[rows, :, :3] = sprite[rows, :, [1, 2, 0]]
    return sprite


@pytest.mark.parametrize("shortlist", [True, False])
@pytest.mark.parametrize("turn", [{}, {"angle": 140}, {"angle": -20, "yaw": 40}, {"zoom": 0.35}])
def test_an_object_is_found_and_outlined_among_others(bench, turn, shortlist):
    for seed in range(4):
        bench.teach(str(seed), bench.package(seed))
    frame = bench.shoot(bench.package(2), **turn)
    findings = bench.find(frame, settings=SearchSettings(shortlist=shortlist))
    assert bench.names(findings.matches) == ["2"]
    match = findings.matches[0]
    assert np.abs(np.r_[match.outline.min(0), match.outline.max(0)] - bench.box).max() < 9
    assert np.abs(project(match.pose, match.stored) - match.live).max() < 6
    assert findings.finished


def test_a_stranger_and_an_empty_room_match_nothing(bench):
    for seed in range(6):
        bench.teach(str(seed), bench.package(seed))
    for frame in [draw_room(2), *(bench.shoot(bench.package(seed)) for seed in range(20, 26))]:
        findings = bench.find(frame)
        assert not findings.matches
        assert findings.finished


def test_nothing_to_search_with_or_for_is_normal(bench):
    frame = bench.shoot(bench.package(0))
    assert not bench.find(frame).matches
    bench.teach("tea", bench.package(0))
    finder = Finder(bench.catalog, bench.settings.search)
    assert not finder.find(frame, Keypoints.empty(), np.zeros(42)).matches


@pytest.mark.parametrize("light", [0.5, (0.62, 0.85, 1.05), (1.05, 0.9, 0.75)])
def test_other_light_does_not_refute(bench, light):
    bench.teach("tea", bench.package(0))
    assert bench.find(bench.shoot(bench.package(0)), light=np.array(light)).matches


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("change", ["colour", "band", "word", "panel"])
def test_a_look_alike_is_rejected_until_it_is_taught(bench, change, seed):
    original = worded(bench.package(seed), "VANILLA")
    sibling = {
        "colour": recoloured(original),
        "band": recoloured(original, slice(130)),
        "panel": np.vstack([original[:190], bench.package(seed + 7)[190:]]),
        "word": worded(original, "Lemons"),
    }[change]
    bench.teach("original", original)
    frame = bench.shoot(sibling, angle=15, yaw=15)
    findings = bench.find(frame, light=0.85)
    assert (findings.matches, findings.hints) == ([], [])
    bench.teach("sibling", sibling)
    assert bench.names(bench.find(frame).matches) == ["sibling"]
    assert bench.names(bench.find(bench.shoot(original)).matches) == ["original"]


def test_a_shared_logo_is_no_match(bench):
    bench.teach("tea", bench.package(0))
    other = bench.package(5)
    other[:75] = bench.package(0)[:75]
    findings = bench.find(bench.shoot(other, zoom=1))
    assert not findings.matches
    assert bench.names(bench.find(bench.shoot(bench.package(0), zoom=1)).matches) == ["tea"]


def test_another_package_in_front_is_seldom_taken_for_other_print(bench):
    """Its left edge runs along the hidden one's, and its print has edges of its own."""
    bench.teach("tea", bench.package(0))
    names = {}
    for seed, y in itertools.product(range(1, 21), (360, 380)):
        frame = bench.shoot(bench.package(0))
        paste(frame, bench.package(seed), 335, y, angle=12, zoom=0.8)
        names[seed, y] = bench.names(bench.find(frame).matches)
    assert names[7, 360] == ["tea"]
    assert list(names.values()).count(["tea"]) >= 35


def test_a_sibling_with_other_print_on_one_half_is_a_stranger(bench):
    bench.teach("tea", bench.package(0))
    for seed in range(1, 11):
        sibling = bench.package(seed)
        sibling[:170] = bench.package(0)[:170]
        assert not bench.find(bench.shoot(sibling)).matches


def test_a_hand_or_the_pictures_edge_does_not_refute(bench):
    bench.teach("tea", bench.package(0))
    frame = bench.shoot(bench.package(0))
    for y in (190, 240, 290):
        cv2.line(frame, (200, y + 20), (350, y), SKIN, 20)
    assert bench.find(frame).matches
    assert bench.find(bench.shoot(bench.package(0), x=635)).matches


def test_an_object_mostly_behind_a_known_one_is_found(bench):
    bench.teach("back", bench.package(0))
    frame = bench.shoot(bench.package(0), zoom=1)
    paste(frame, bench.package(1), 370, 250, zoom=1.05)
    assert not bench.find(frame).matches
    bench.teach("front", bench.package(1))
    assert bench.names(bench.find(frame).matches) == ["front", "back"]


def test_one_small_region_gives_the_whole_object(bench):
    bench.teach("tea", bench.package(0))
    frame = bench.shoot(bench.package(0), zoom=1)
    keypoints = bench.keypoints(frame)
    corner = keypoints[(keypoints.xy < (320, 180)).all(axis=1)]
    [match] = Finder(bench.catalog, bench.settings.search).find(frame, corner, np.zeros(42)).matches
    assert np.abs(match.outline.max(axis=0) - bench.box[2:]).max() < 10


def test_two_names_for_one_look_give_the_older_and_unnamed_duplicates_one_match(bench):
    frame = bench.shoot(bench.package(0))
    ids = [bench.teach(name, bench.package(0)) for name in ("tea", "chai", None)]
    twice = bench.find(frame, without=ids[2:])
    assert (bench.names(twice.matches), twice.hints) == (["tea"], [])
    assert len(bench.find(frame, without=ids[:1]).matches) == 1


def test_many_views_of_an_object_give_one_match(bench):
    tea = bench.teach("tea", bench.package(0))
    for width in range(200, 320, 10):
        bench.catalog.add_view(tea, bench.view(bench.package(0, (width, 320))))
    assert bench.names(bench.find(bench.shoot(bench.package(0))).matches) == ["tea"]


def test_a_search_can_be_limited(bench):
    tea, rice = bench.teach("tea", bench.package(0)), bench.teach("rice", bench.package(1))
    frame = bench.shoot(bench.package(0), x=180)
    paste(frame, bench.package(1), 460, 240, zoom=0.7)
    assert sorted(bench.names(bench.find(frame).matches)) == ["rice", "tea"]
    assert bench.names(bench.find(frame, only=[tea]).matches) == ["tea"]
    assert bench.names(bench.find(frame, without=[tea]).matches) == ["rice"]
    assert not bench.find(frame, only=[rice], without=[rice]).matches


def test_a_taught_photos_background_is_not_its_object(bench):
    def before_shelf(seed):
        frame = draw_room(1, (400, 400))
        for number, (x, y) in enumerate([(50, 70), (350, 70), (50, 330), (350, 330)]):
            paste(frame, draw_package(30 + number, (95, 130)), x, y)
        paste(frame, draw_package(seed, (190, 260)), 200, 200)
        return frame

    bench.teach("tea", before_shelf(0))
    assert not bench.find(before_shelf(1)).matches
    assert bench.names(bench.find(bench.shoot(bench.package(0))).matches) == ["tea"]


def test_a_deep_scene_is_found_though_one_pose_fits_little_of_it(bench):
    scene = np.hstack([draw_package(seed, (260, 500))[10:-10, 10:-10, :3] for seed in (0, 1)])
    bench.settings = StageSettings(weights=WeightsSettings(enabled=False))  # so it stays whole
    bench.teach("house", scene)
    pillars = scene.copy()
    for x in range(0, 480, 60):
        pillars[:, x : x + 36] = scene[::-1, x : x + 36]
    [match] = bench.find(pillars).matches
    assert not compare(bench.catalog.view(match.view_id), pillars, match.pose).same


@pytest.mark.parametrize(
    "pose", [np.zeros((3, 3)), np.full((3, 3), np.nan), np.diag([1e-3, 1e-3, 1]), np.eye(3)[::-1]]
)
def test_a_senseless_pose_is_no_likeness(bench, pose):
    assert not compare(bench.view(bench.package(0)), draw_room(0), pose).same


def test_the_papers_orderings_save_comparisons(bench):
    ids = [bench.teach(str(seed), bench.package(seed)) for seed in range(4)]
    frame = bench.shoot(bench.package(3))
    features = bench.catalog.view(*bench.catalog.views_of(ids[3])).features
    comparisons = []
    for objects, keypoints in (False, False), (True, False), (True, True):
        settings = replace(PAPER, ratio=0.4, order_objects=objects, order_keypoints=keypoints)
        findings = bench.find(frame, settings=settings, features=features)
        assert bench.names(findings.matches) == ["3"]
        assert len(findings.matches[0].live) == PAPER.min_pairs
        comparisons.append(findings.comparisons)
    assert comparisons[0] > comparisons[1] > comparisons[2] > 0


def test_only_verification_sees_that_parts_are_shuffled(bench):
    bench.teach("tea", bench.package(0))
    tiles = draw_package(0, (240, 320)).reshape(8, 40, 6, 40, 4)
    frame = bench.shoot(tiles[::-1, :, ::-1].reshape(320, 240, 4), zoom=1)
    assert bench.find(frame, settings=PAPER).matches
    assert not bench.find(frame).matches
