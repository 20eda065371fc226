import pytest

from foveate.nodes.database.records import StoredObject
from foveate.viewer.listing import matching, namesake, ordered

NAMES = {
    1: "steam iron",
    2: "Oatly-Oat-Milk",
    3: "Crème",
    4: "tea cup 10",
    5: "tea cup 9",
    6: "Tea",
    7: "tea",
    8: "Äpfel",
    9: "?",
    498: None,
    1498: None,
}
THINGS = [StoredObject(id_, name, 1, False, 0.0, None, False) for id_, name in NAMES.items()]


@pytest.mark.parametrize(
    ("typed", "ids"),
    [
        ("Object 498", [498, 1498]),
        ("#498", [498, 1498]),
        ("object 3", [3]),
        ("oat milk", [2]),
        ("milk oatly", [2]),
        ("oatmilk", [2]),
        ("creme", [3]),
        (" A\u0308PF ", [8]),
        ("tea", [7, 6, 4, 5, 1]),
        ("?", [9]),
        ("coffee", []),
    ],
)
def test_the_filter_forgives_spelling_and_puts_the_closest_first(typed, ids):
    assert [thing.id for thing in matching(THINGS, typed)] == ids


def test_names_are_ordered_as_people_count_and_the_unnamed_come_last():
    assert [t.id for t in ordered(THINGS, "name", set())] == [9, 8, 3, 2, 1, 6, 7, 5, 4, 498, 1498]


def test_a_namesake_has_that_very_name_if_any_has():
    found = [namesake(THINGS, name) for name in ("tea", "CREME", "tea cup")]
    assert [thing and thing.id for thing in found] == [7, 3, None]
