"""The library in Chromium, with no run."""

import re
import subprocess
import sys
import time
from urllib.request import urlopen

import cv2
import pytest
from pages import MARKUP, PHONE, UNSEEN, answer, card, is_loaded, press, until
from playwright.sync_api import expect

import foveate
from foveate.nodes.capture.sources.drawn import draw_package
from foveate.nodes.database.visits import LastSeen, Visit

LONG = "a name that is far too long to fit on one line of a card, and goes on"


@pytest.fixture
def library(database, visit):
    """Open a page of the library, after adding objects with these names that look like soap."""
    with foveate.browse(database.path, settings=UNSEEN) as served:

        def open_page(*names, at="", **device):
            view = database.store.view(2)
            with database.store.transaction():
                for name in names:
                    database.store.add_object([view], name)
            return visit(served.address, at=at, **device)

        yield open_page


def names(database):
    return {thing.id: thing.name for thing in database.objects()}


def test_the_command_serves_the_library_until_it_is_stopped(db, tmp_path):
    (config := tmp_path / "quiet.toml").write_text("[viewer]\nport = 0\nopen_browser = false")
    command = [sys.executable, "-m", "foveate", "objects", "browse", "--config", config, "--db"]
    with subprocess.Popen([*command, db], stderr=subprocess.PIPE, text=True) as process:
        try:
            address = process.stderr.readline().removeprefix("Viewer: ").strip()
            with urlopen(f"{address}objects") as reply:
                assert b'"name":"soap"' in reply.read()
        finally:
            process.terminate()
    assert process.returncode == 0
    with pytest.raises(foveate.InputError, match="no database"):
        foveate.browse(tmp_path / "missing.db", settings=UNSEEN)


def test_an_export_can_be_looked_at_but_not_changed(database, tmp_path, visit):
    database.export(export := tmp_path / "objects.export")
    with foveate.browse(export, settings=UNSEEN) as served:
        page = visit(served.address)
        expect(page.locator("#alerts")).to_contain_text("can only be read")
        card(page, 1).locator("a").click()
        expect(page.locator("#object-title")).to_have_text("tea")
        expect(page.locator("#object-forget")).to_be_hidden()


def test_the_filter_the_order_and_the_place_survive_a_reload(library):
    page = library(*[None] * 200, "Oatly-Oat-Milk", "oat milk", LONG)
    expect(page.get_by_role("link", name="Live")).to_be_hidden()
    expect(card(page, 205)).to_contain_text(LONG)
    assert card(page, 205).locator(".name").evaluate("n => n.scrollWidth <= n.clientWidth")
    page.keyboard.press("/")
    page.keyboard.type("oat milk")
    expect(page.locator(".card bdi")).to_have_text(["oat milk", "Oatly-Oat-Milk"])
    page.locator("#filter").fill("object")
    press(page, "Unnamed 200")
    page.get_by_label("Order").select_option("oldest")
    expect(page.locator(".card").first).to_have_attribute("data-id", "3")
    expect(page.locator(".card")).to_have_count(60)
    card(page, 62).scroll_into_view_if_needed()
    card(page, 100).locator("a").click()
    expect(page.locator("#object-title")).to_have_text("Object 100")
    press(page, "Next")
    page.reload()
    expect(page.locator("#object-title")).to_have_text("Object 101")
    page.keyboard.press("Escape")
    for _ in range(2):
        expect(card(page, 101)).to_be_in_viewport()
        expect(card(page, 101)).to_be_focused()
        expect(page.locator("#filter")).to_have_value("object")
        expect(page.get_by_label("Order")).to_have_value("oldest")
        page.reload()


def test_500_objects_are_tidied_by_keyboard(library, database):
    page = library(*[None] * 500, at="#library?show=unnamed")
    expect(card(page, 502)).to_be_visible()
    page.keyboard.press("n")
    for object_id, name in (502, "cup"), (501, MARKUP):
        expect(card(page, object_id).get_by_label("Name")).to_be_focused()
        page.keyboard.type(f"{name}\n")
    expect(card(page, 500).get_by_label("Name")).to_be_focused()
    page.keyboard.type("not this")
    for key in "Escape", "Shift+ArrowRight", "Shift+ArrowRight", "m":
        page.keyboard.press(key)
    expect(page.locator("#question")).to_contain_text("Merge 3 objects?")
    page.keyboard.press("Enter")
    expect(card(page, 498)).to_contain_text("3 views")
    page.keyboard.press("u")
    expect(card(page, 500)).to_be_visible()
    page.keyboard.press("Control+a")
    expect(page.locator("#selected-count")).to_have_text("498 selected")
    page.keyboard.press("Delete")
    answer(page, "Forget 498 objects?", "Forget")
    expect(page.locator("#empty")).to_be_visible()
    assert names(database) == {1: "tea", 2: "soap", 501: MARKUP, 502: "cup"}
    press(page, "All 4")
    expect(card(page, 501).locator("bdi")).to_have_text(MARKUP)
    assert page.locator("b, img[src=x]").count() == 0


def test_a_name_that_differs_only_in_spelling_raises_a_question(library, database):
    page = library(None, None)
    for object_id, name, choice in (3, "Tea", "Keep both"), (4, "SOAP", "Merge"):
        card(page, object_id).locator(".name").click()
        page.keyboard.type(f"{name}\n")
        expect(page.locator("#question[open] img")).to_have_count(2)
        assert database.get(object_id).name is None
        answer(page, f"There is a “{name.lower()}” already", choice)
        expect(card(page, object_id).get_by_label("Name")).to_have_count(0)
        page.keyboard.press("Escape")
    assert names(database) == {1: "tea", 2: "soap", 3: "Tea"}
    assert database.aliases("soap") == [4]


def test_an_object_is_merged_unmerged_split_and_loses_a_view(library, database):
    for _ in range(2):
        database.store.add_view(1, database.store.view(2))
    page = library(at="#object?id=2")
    press(page, "Merge…")
    with page.expect_response(lambda response: "containing=tea" in response.url):
        page.keyboard.type("tea")
    page.wait_for_timeout(200)  # as a person does, so that the list is ready before Enter
    page.keyboard.press("Enter")
    expect(page.locator("#question[open]")).to_contain_text("The name “soap” goes")
    pictures = page.locator("#question img")
    assert {image.get_attribute("src") for image in pictures.all()} == {
        f"views/{database.store.cover(object_id)}.jpg" for object_id in (1, 2)
    }
    answer(page, "Merge tea and soap?", "Merge")
    expect(page.locator("#object-facts")).to_contain_text("Id 1 · 4 views")
    expect(page.locator(".view .edge")).to_have_count(4)

    press(page, "Unmerge")
    expect(page.locator(".view")).to_have_count(3)
    assert names(database) == {1: "tea", 2: "soap"}
    page.get_by_label("Select view 3").check()
    press(page.locator("#view-selection"), "Forget…")
    answer(page, "Forget 1 view of tea?", "Forget")
    expect(page.locator(".view")).to_have_count(2)
    page.get_by_label("Select view 4").check()
    page.get_by_label("Select view 1").check()
    expect(page.locator("#split")).to_be_disabled()
    page.get_by_label("Select view 1").uncheck()
    press(page, "Split off…")
    answer(page, "Split 1 view off tea?", "Split off")
    expect(page.locator("#object-title")).to_have_text("Object 3")
    assert database.store.view_owners() == {1: 1, 2: 2, 4: 3}


def test_what_is_forgotten_for_good_is_listed_and_can_be_cleared(library, database):
    page = library()
    for object_id in 1, 2:
        card(page, object_id).hover()
        card(page, object_id).get_by_label("Select").check()
    press(page, "Forget…")
    page.get_by_label("Never learn them again").check()
    answer(page, "Forget 2 objects?", "Forget")
    page.get_by_role("link", name="Refused").click()
    rows = page.locator("#refusals > div")
    expect(rows).to_have_count(2)
    press(rows.filter(has_text="tea: never learned again"), "Clear")
    expect(rows).to_have_count(1)
    assert [refusal.name for refusal in database.refusals()] == ["soap"]
    press(page, "Clear all…")
    answer(page, "Clear 1 refusal?", "Clear")
    expect(page.locator("#no-refusals")).to_be_visible()


def test_duplicates_are_accepted_or_dismissed_with_one_key(library, database):
    database.store.add_object([database.store.view(1)])
    page = library(None, at="#duplicates")
    answers = {"tea": "y", "soap": "n"}
    while answers:
        name = page.locator("#pair-sides bdi", has_text=re.compile("|".join(answers))).inner_text()
        expect(page.locator("#pair-sides img")).to_have_count(2)
        page.keyboard.press(answers.pop(name))
    expect(page.locator("#no-pairs")).to_have_text("No likely duplicates.")
    assert names(database) == {1: "tea", 2: "soap", 4: None}
    assert database.aliases("tea") == [3]


def test_visits_are_shown_as_a_timeline_with_the_last_picture(library, database):
    now, box = time.time(), (1, 1, 50, 50)
    visits = [
        Visit(1, "tea", MARKUP, "0", 0, 30, now - 7200, box, 0.9, (0, 0, 1.5)),
        Visit(1, "tea", "hall", "0", 0, 30, now - 3 * 86400, box, 0.9),
        Visit(2, "soap", None, "/films/monday.mp4", 12, 75, None, box, 0.9),
    ]
    database.add_visits(visits)
    jpeg = cv2.imencode(".jpg", draw_package(5)[..., :3])[1].tobytes()
    with database.store.transaction():
        database.store.history.adopt_picture(1, LastSeen(database.history(1)[0], jpeg))
    page = library(at="#history")
    expect(page.locator("#all-visits tr")).to_have_count(4)
    page.get_by_role("link", name="soap").click()
    expect(page.locator("#last-seen")).to_contain_text("1:15 into a recording with no date")
    expect(page.locator(".chart")).to_contain_text("monday.mp4")
    expect(page.locator("#last-picture")).to_be_hidden()
    press(page, "Next")
    sentence = f"Last seen 2 h ago by the camera “{MARKUP}”, 1.5 m away."
    expect(page.locator("#last-seen")).to_have_text(sentence)
    expect(page.locator(".track i[title*=hall]").first).to_be_visible()
    until(page, lambda: is_loaded(page.locator("#last-picture")))
    press(page, "Erase…")
    answer(page, "Erase the visits of tea?", "Erase")
    expect(page.locator("#last-picture")).to_be_hidden()
    assert [visit.id for visit in database.history()] == [2]


def test_a_merge_does_not_outlive_its_object(library, database):
    page = library(at="#object?id=1")
    press(page, "Merge…")
    expect(page.locator("#question")).to_contain_text("soap")
    database.forget(1)
    expect(page.locator("#question")).to_be_hidden()
    expect(card(page, 2)).to_be_visible()


@pytest.mark.parametrize(("old", "heir"), [(1, 2), (2, 1)])
def test_a_merge_while_the_question_is_open_stops_the_forgetting(library, database, old, heir):
    page = library(at="#object?id=1")
    press(page, "Forget…")
    database.merge(old, heir)
    answer(page, "Forget tea?", "Forget")
    expect(page.locator("#toast")).to_contain_text(f"{old} has been merged into object {heir}")
    assert database.get(heir).views == 2


def test_a_name_given_elsewhere_survives_saving_the_focused_field(library, database):
    page = library(None, at="#object?id=3")
    page.locator("#object-name").click()
    database.rename(3, "keys")
    expect(page.locator("#object-name")).to_have_value("keys")
    database.rename(3, "house keys")
    press(page, "Save")
    expect(page.locator("#object-name")).to_have_value("house keys")
    assert database.get(3).name == "house keys"


def test_on_a_phone_every_page_fits(library, database):
    database.add_visits([Visit(1, "tea", LONG, "0", 0, 30, time.time(), (1, 1, 9, 9), 0.9)])
    page = library("x" * 200, **PHONE)
    card(page, 3).get_by_label("Select").tap()
    shown = {
        "library": "#selection",
        "object?id=1": ".track",
        "object?id=3": "#object-title:has-text('xxx')",
        "duplicates": "#pair",
        "history": "#all-visits",
    }
    for place, part in shown.items():
        page.evaluate("place => location.hash = place", place)
        expect(page.locator(part).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
