import numpy as np
import pytest

from foveate import Settings
from foveate.nodes.features.embedding import COLOUR, SIZES, VECTOR, colour_vector, pool, similarity
from foveate.nodes.features.segmentation import Segmenter

RED, BLUE, WHITE = (40, 40, 200), (200, 80, 40), (230, 230, 230)
MASK = np.pad(np.ones((64, 64), np.uint8), 32)
SQUARE = np.float32([(32, 32), (95, 32), (95, 95), (32, 95)])


def crop(colour, ground=WHITE):
    return np.where(MASK[..., None], colour, ground).astype(np.uint8)


def test_pooling_reads_only_what_is_under_the_mask():
    rng = np.random.default_rng(0)
    early, last = rng.normal(size=(5, 16, 16)), rng.normal(size=(7, 4, 4))
    own, roots = early[:, 4:12, 4:12], np.sqrt(last[:, 1:3, 1:3].clip(0))
    expected = np.r_[own.mean((1, 2)), own.std((1, 2)), roots.mean((1, 2))]
    assert pool([early, last], MASK) == pytest.approx(expected, abs=2e-3)


def test_colours_outside_the_mask_do_not_count():
    assert np.array_equal(colour_vector(crop(RED), MASK), colour_vector(crop(RED, BLUE), MASK))


def test_a_shadow_changes_the_colours_far_less_than_another_paint():
    red, shaded, blue = (colour_vector(crop(c), MASK) for c in (RED, (32, 32, 160), BLUE))
    assert red @ shaded > 0.6
    assert red @ blue < 0.1


def test_a_mask_too_thin_to_erode_still_has_its_colour():
    line = np.zeros_like(MASK)
    line[60:62, 40:90] = 1
    assert colour_vector(crop(RED), line) == pytest.approx(colour_vector(crop(RED), MASK), abs=1e-3)


def test_embeddings_are_unit_vectors_that_the_database_keeps_exactly():
    embeddings = Segmenter(Settings()).embed(crop(RED, BLUE), SQUARE)
    assert {name: len(vector) for name, vector in embeddings.items()} == SIZES
    for vector in embeddings.values():
        assert np.linalg.norm(vector) == pytest.approx(1, abs=1e-3)
        assert np.array_equal(vector.astype(np.float16), vector)


def test_a_grey_picture_gives_no_colour_vector():
    assert Segmenter(Settings()).embed(crop((60, 60, 60)), SQUARE).keys() == {VECTOR}


def test_similarity_goes_by_the_vectors_that_both_have():
    one, near, absent = np.float32([(1, 0), (0.6, 0.8), (0, 0)])
    own = {VECTOR: one, COLOUR: one}
    rows = {
        VECTOR: np.array([one, near, near, absent]),
        COLOUR: np.array([one, one, absent, absent]),
    }
    same, mixed, colourless, nothing = similarity(own, rows)
    assert [same, colourless, nothing] == pytest.approx([1, 0.6, 0])
    assert colourless < mixed < same
    assert similarity(own, {VECTOR: near}) == pytest.approx(0.6)
    assert similarity(own, {"another network": one}) == 0
