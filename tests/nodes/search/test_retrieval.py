from dataclasses import replace

import numpy as np
import pytest

from foveate.kernels.geometry.homography import rectangle
from foveate.kernels.sift.keypoints import Keypoints
from foveate.nodes.database.view import View
from foveate.nodes.features.embedding import COLOUR, SIZES, VECTOR
from foveate.nodes.search.findings import Findings, Match
from foveate.nodes.search.retrieval import PRINTED, SURE, retrieve

OUTLINE = rectangle(4, 4, 28, 28)
LOOK = {name: np.eye(size, dtype=np.float32)[0] for name, size in SIZES.items()}


def view(similarity, keypoints=0):
    """One that is so similar to `LOOK`."""
    parts = np.float32([similarity, (1 - similarity**2) ** 0.5])
    embeddings = {name: np.pad(parts, (0, size - 2)) for name, size in SIZES.items()}
    rng = np.random.default_rng(0)
    points = Keypoints(
        rng.uniform(4, 28, (keypoints, 5)).astype(np.float32),
        rng.integers(0, 100, (keypoints, 128), np.uint8),
    )
    image = rng.integers(0, 256, (32, 32, 3), np.uint8)
    return View(image, OUTLINE, points, np.zeros(42, np.float32), embeddings=embeddings)


def ask(bench, look=LOOK, keypoints=0, refuted=(), own=0):
    return retrieve(bench.catalog, look, keypoints, Findings(refuted=list(refuted)), OUTLINE, own)


def test_objects_come_best_first_each_with_its_best_view(bench):
    assert ask(bench) == []
    pen, pen_view = bench.catalog.add_object(view(0.5), "pen")
    cup, _ = bench.catalog.add_object(view(0.4), "cup")
    cup_view = bench.catalog.add_view(cup, view(0.9))
    best, other = ask(bench)
    assert (best[:2], other[:2]) == ((cup, cup_view), (pen, pen_view))
    assert [best.similarity, other.similarity] == pytest.approx([0.9, 0.5], abs=1e-3)
    assert other.confidence < SURE < best.confidence
    assert best.is_copy


@pytest.mark.parametrize("name", ["cup", None])
def test_a_stranger_does_not_get_the_id_of_the_only_object(bench, name):
    bench.catalog.add_object(view(0.6), name)
    assert ask(bench)[0].confidence < SURE


def test_a_fair_similarity_names_nothing_once_other_objects_are_nearly_as_alike(bench):
    bench.catalog.add_object(view(0.72), "cup")
    assert ask(bench)[0].confidence > SURE
    for name in "mug", "beaker", "bowl":
        bench.catalog.add_object(view(0.66), name)
    assert ask(bench)[0].confidence < SURE


@pytest.mark.parametrize("name", ["tea", None])
def test_print_that_should_have_matched_counts_against_a_similarity(bench, name):
    bench.catalog.add_object(view(0.715, 4 * PRINTED), name)
    [plain], [printed] = ask(bench), ask(bench, keypoints=4 * PRINTED)
    assert (plain.printed, printed.printed) == (False, True)
    assert printed.confidence < SURE < plain.confidence


def test_a_partial_match_counts_for_its_own_object_in_its_place_only(bench):
    tea, other = (bench.catalog.add_object(view(s), name) for s, name in [(0.6, "tea"), (0.2, "x")])

    def confidence(ids, place):
        findings = Findings(hints=[Match(*ids, np.eye(3), place, 0.3, place, place)])
        return retrieve(bench.catalog, LOOK, 0, findings, OUTLINE)[0].confidence

    assert confidence(tea, OUTLINE) > SURE
    assert confidence(tea, OUTLINE + 100) == confidence(other, OUTLINE) < SURE


def test_a_refuted_match_rules_out_a_look_alike_in_its_place_only(bench):
    ids = bench.catalog.add_object(view(0.95), "tea")
    here, there = (Match(*ids, np.eye(3), o, 0.0, o, o) for o in (OUTLINE, OUTLINE + 100))
    assert ask(bench, refuted=[here])[0].confidence == 0
    assert ask(bench, refuted=[there])[0].confidence > SURE


def test_a_tracks_own_object_is_judged_however_unlike_it_is(bench):
    ids = [bench.catalog.add_object(view(alike))[0] for alike in np.linspace(0.9, 0.2, 8)]
    assert [c.object_id for c in ask(bench, own=ids[-1])] == [*ids[:4], ids[-1]]


def test_colour_alone_names_nothing(bench):
    bench.catalog.add_object(view(1.0), "cup")
    assert ask(bench, {COLOUR: LOOK[COLOUR]}) == []
    assert ask(bench, {VECTOR: LOOK[VECTOR]})[0].confidence > SURE


def test_looks_are_needed_only_while_some_object_is_not_known_by_its_print(bench):
    tea, _ = bench.catalog.add_object(replace(view(0.9), taught=True, agreed=True), "tea")
    bench.catalog.add_view(tea, view(0.8))
    assert not bench.catalog.needs_embeddings()
    bench.catalog.add_object(view(0.5), "cup")
    assert bench.catalog.needs_embeddings()


def test_among_many_views_the_shortlist_gives_the_same_best_and_the_tracks_own(bench, monkeypatch):
    ids = [bench.catalog.add_object(view(0.3 + 0.05 * n))[0] for n in range(12)]
    whole = ask(bench, own=ids[0])
    monkeypatch.setattr("foveate.nodes.search.view_table._SHORTLISTED", 5)
    assert [c.object_id for c in whole] == [*ids[:-5:-1], ids[0]]
    assert np.allclose(ask(bench, own=ids[0]), whole)
