"""Files as earlier releases wrote them, with views of the demo scene. Never write them again."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import foveate
from foveate.nodes.database.schema import VERSION

FORMATS = Path(__file__).with_name("formats")


@pytest.fixture(params=["database", "export"])
def kind(request):
    return request.param


@pytest.fixture(params=range(1, VERSION + 1))
def old(request, kind, path):
    """The path of a database that is a copy of a stored one, or has imported a stored export."""
    stored = FORMATS / f"{request.param}.{kind}"
    if kind == "database":
        shutil.copy(stored, path)
    else:
        with foveate.Database(path) as db:
            db.import_(stored)
    return path


def test_a_stored_file_of_each_format_gives_its_objects(old):
    with foveate.Database(old, mode="read") as db:
        facts = [(t.id, t.name, t.views, t.taught, t.seen_again) for t in db.objects()]
        assert facts == [(1, "tea ☕", 1, False, True), (3, None, 2, True, False)]
        assert db.aliases(3) == [2]
        assert [len(view.keypoints) for view in db.views(3).values()] == [150, 150]


def test_a_stored_file_of_each_format_can_be_added_to_without_reusing_an_id(old, view):
    with foveate.Database(old) as db:
        assert db.store.add_object([view()])[0] == 5


def test_the_stored_keypoints_of_each_format_still_recognize_their_object(old):
    with foveate.Database(old, mode="read") as db:
        (tea,) = db.views(1).values()
    turned = np.pad(np.rot90(tea.image), [(80, 80), (80, 80), (0, 0)], constant_values=128)
    with foveate.Recognizer(old, learn=False) as recognizer:
        seen = [recognizer.process(turned).objects for _ in range(15)]
    assert [thing.name for thing in seen[-1]] == ["tea ☕"]
