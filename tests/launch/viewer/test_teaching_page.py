"""The live page in Chromium, on one paused frame whose outlines the test chooses."""

from itertools import combinations

import pytest
from pages import (
    JAM_BOX,
    PHONE,
    TEA_BOX,
    UNSEEN,
    answer,
    drag,
    labels,
    on_page,
    outlined,
    press,
    until,
)
from playwright.sync_api import expect

import foveate
from foveate.pipeline.supervisor import Pipeline
from foveate.stream.messages import Feedback, Inspection, Recognized
from foveate.stream.results import Sighting
from foveate.viewer.frames import EVERYTHING
from foveate.viewer.server import Viewer


@pytest.fixture
def paused(film, database, shot, visit):
    """Open a page on a frame with these outlines, each (id, name, box)."""
    pipeline = Pipeline(film, database.path, UNSEEN)
    pipeline.hold(0)
    with Viewer(pipeline) as viewer:

        def open_page(*things, **device):
            objects = [
                Sighting(id_, name, track, 0.9, box, [box[:2], box[2:0:-1], box[2:], box[::3]])
                for track, (id_, name, box) in enumerate(things, 1)
            ]
            result = foveate.Result(0, 0.0, (640, 480), objects, [], [])
            viewer.show(Recognized(result, Feedback(), shot(0), Inspection(EVERYTHING)))
            page = visit(viewer.address, **device)
            expect(page.locator("#picture")).to_have_attribute("data-frame", "0")
            expect(page.locator("#curtain")).to_be_hidden()
            return page

        yield open_page


def contents(database):
    return {thing.id: (thing.name, thing.views) for thing in database.objects()}


def test_a_box_is_shown_cut_out_outlined_at_once_and_renamed_by_a_second_box(paused, database):
    page, before = paused(), contents(database)
    drag(page, JAM_BOX)
    expect(page.locator("#cut-caption")).to_contain_text("what will be stored")
    assert contents(database) == before
    page.keyboard.type("jem\n")
    expect(page.locator("#detail-title")).to_have_text("jem")
    expect(page.locator("#why-caption")).to_have_text("In view.")
    assert outlined(page) == [(3, "jem")]

    drag(page, JAM_BOX)
    page.keyboard.type("jam\n")
    answer(page, "This is “jem” already. Rename it?", "Rename")
    expect(page.locator("#detail-title")).to_have_text("jam")
    assert outlined(page) == [(3, "jam")]
    assert {thing.id: thing.name for thing in database.objects()} == {1: "tea", 2: "soap", 3: "jam"}

    drag(page, TEA_BOX)
    page.keyboard.type("Tea\n")
    answer(page, "There is a “tea” already", "Add it as a view")
    expect(page.locator("#detail-facts")).to_contain_text("Id 1 · 2 views")
    press(page, "Undo")
    until(page, lambda: outlined(page) == [(3, "jam")] and database.get(1).views == 1)


def test_a_box_names_the_outlined_thing_and_escape_takes_a_lesson_back(paused, database):
    for _ in range(2):
        database.store.add_object([database.store.view(2)])
    page = paused((3, None, JAM_BOX), (4, None, (450, 200, 510, 250)), (1, "tea", TEA_BOX))
    before = contents(database)

    held = []
    page.route("**/teach", lambda route: held.append(route), times=1)
    drag(page, JAM_BOX)
    page.keyboard.type("jam\n")
    until(page, lambda: held)
    expect(page.locator("#teach .primary")).to_have_text("Teaching…")
    page.keyboard.press("Escape")
    with page.expect_response("**/unteach"):
        held[0].continue_()
    assert contents(database) == before

    drag(page, JAM_BOX)
    expect(page.locator("#teach-same label")).to_have_text(["It is Object 3", "It is Object 4"])
    page.keyboard.type("jam\n")
    expect(page.locator("#detail-title")).to_have_text("jam")
    assert outlined(page) == [(1, "tea"), (3, "jam")]
    assert contents(database) == {1: ("tea", 1), 2: ("soap", 1), 3: ("jam", 3)}

    drag(page, JAM_BOX)
    page.keyboard.type("soap\n")
    answer(page, "This is “jam” already", "Rename")
    expect(page.locator("#question[open] img")).to_have_count(2)
    answer(page, "There is a “soap” already", "Merge")
    expect(page.locator("#detail-title")).to_have_text("soap")
    assert database.aliases("soap") == [3, 4]


def test_a_mistaken_outline_is_taught_as_a_thing_of_its_own(paused, database):
    page = paused((2, "soap", JAM_BOX))
    drag(page, JAM_BOX)
    page.keyboard.type("jam\n")
    answer(page, "This is “soap” already", "It is another thing")
    expect(page.locator("#detail-title")).to_have_text("jam")
    assert outlined(page) == [(3, "jam")]
    assert [(refusal.kind, refusal.name) for refusal in database.refusals()] == [("not", "soap")]


@pytest.mark.parametrize("device", [{}, PHONE])
def test_labels_stay_on_the_picture_and_off_each_other(paused, device):
    corners = (0, 0), (600, 0), (600, 440), (300, 200)
    boxes = [(x + 3 * n, y, x + 30 + 3 * n, y + 39) for x, y in corners for n in range(2)]
    page = paused(*((n, "long name " * n, box) for n, box in enumerate(boxes, 1)), **device)
    placed = [label["box"] for label in labels(page)]
    assert len(placed) == 8
    assert all(0 <= x0 < x1 <= 640.01 and 0 <= y0 < y1 <= 480.01 for x0, y0, x1, y1 in placed)
    for a, b in combinations(placed, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


def test_on_a_phone_all_fits_and_a_finger_draws_a_box(paused):
    page = paused((1, "tea", TEA_BOX), **PHONE)
    page.locator("#arm").tap()
    finger = page.context.new_cdp_session(page)
    for phase, corner in ("touchStart", JAM_BOX[:2]), ("touchMove", JAM_BOX[2:]):
        x, y = on_page(page, corner)
        finger.send("Input.dispatchTouchEvent", {"type": phase, "touchPoints": [{"x": x, "y": y}]})
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page.locator("#teach-name")).to_be_focused()
    page.locator("#teach-cancel").tap()
    expect(page.locator("#teach")).to_be_hidden()
    page.touchscreen.tap(*on_page(page, (170, 260)))
    expect(page.locator("#detail-title")).to_have_text("tea")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
