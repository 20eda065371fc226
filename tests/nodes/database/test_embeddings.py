from dataclasses import replace

import numpy as np
import pytest

from foveate import InputError
from foveate.nodes.database.errors import NoRoom
from foveate.nodes.database.store import Store
from foveate.nodes.settings.database import DatabaseSettings


def test_vectors_come_back_to_the_precision_of_float16(filled, view):
    given = view(2, embedded=["net", "colour"]).embeddings
    with Store(filled) as store:
        records = list(store.scan())
        for stored in store.view(2).embeddings, records[1].embeddings:
            assert stored.keys() == given.keys()
            for name, vector in stored.items():
                assert (vector.dtype, vector.flags.writeable) == (np.float32, True)
                assert np.array_equal(vector, given[name].astype(np.float16))
    assert [len(record.embeddings) for record in records] == [0, 2, 0, 0]


def test_a_plain_thing_with_a_concave_outline_is_stored(store, view):
    hook = np.float32([[1, 1], [60, 1], [60, 9], [9, 9], [9, 40], [1, 40]])
    store.add_object([replace(view(keypoints=0, embedded=["net"]), outline=hook)])
    (record,) = store.scan()
    assert np.array_equal(record.outline, hook)
    assert (len(record.keypoints), list(record.embeddings)) == (0, ["net"])


def test_missing_vectors_are_filled_in_and_the_rest_stay(filled):
    ones = {"net": np.ones(4, np.float32)}
    with Store(filled, mode="write") as store:
        store.forget(3)
        store.add_embeddings({1: ones, 2: ones, 4: ones})
        assert [len(record.embeddings.get("net", ())) for record in store.scan()] == [4, 500, 0]


def test_filling_in_keeps_to_the_size_limit(filled, files):
    before = files()
    limit = DatabaseSettings(max_megabytes=filled.stat().st_size / 1e6)
    with Store(filled, limit, mode="write") as store, pytest.raises(NoRoom):
        store.add_embeddings({1: {"net": np.ones(20_000, np.float32)}})
    assert files() == before


def test_teaching_a_photo_again_adds_no_view_whatever_its_vectors(store, view):
    for embedded in [], ["net"], ["other"]:
        store.add_named("tea", view(taught=True, embedded=embedded))
    assert store.get("tea").views == 1


@pytest.mark.parametrize("values", [[], [[1.0]], [np.nan], [1e6]])
def test_a_vector_that_cannot_be_stored_is_refused(store, view, values):
    with pytest.raises(InputError, match="embedding 'net'"):
        store.add_object([replace(view(), embeddings={"net": np.float32(values)})])


def test_a_forgotten_vector_is_wiped_from_the_file(filled):
    with Store(filled, mode="write") as store:
        piece = store.packed(2).embeddings["net"][:40]
        assert piece in filled.read_bytes()
        store.forget(2)
    assert piece not in filled.read_bytes()
