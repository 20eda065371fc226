"""The page in Chromium, against whole runs."""

import json
import os
import re
import signal
import time

import pytest
from playwright.sync_api import expect

import foveate
from foveate.nodes.database.store import Store
from foveate.pipeline.supervisor import Pipeline
from foveate.settings import Settings
from foveate.viewer.server import Viewer
from foveate.viewer.settings import ViewerSettings

MARKUP = "<img src=x><b>tea</b> & ü"
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
TEA, JAM_CORNERS = (170, 260), ((408, 163), (552, 357))


def until(page, condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        page.wait_for_timeout(50)


def on_page(page, point):
    """Where a point of the 640×480 frame is shown."""
    box = page.locator("#picture").bounding_box()
    return box["x"] + point[0] * box["width"] / 640, box["y"] + point[1] * box["height"] / 480


def card(page, object_id):
    return page.locator(f".card[data-id='{object_id}']")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def names_in_view(process):
    return {thing["name"] for thing in process.results()[-1]["objects"]}


def status(page):
    return json.loads(page.evaluate("fetch('status').then(reply => reply.text())"))


def drawn(page, canvas="#picture"):
    return page.locator(canvas).evaluate("canvas => canvas.toDataURL()")


def test_an_object_is_named_explained_searched_for_and_forgotten(run, camera, visit):
    process = run(camera.url)
    page = visit(process.address)
    expect(card(page, 1)).to_contain_text("in view")
    expect(card(page, 2)).to_contain_text("not seen yet")
    expect(page.locator("#state")).to_have_text("Live")
    expect(page.locator("#pause")).to_be_hidden()
    expect(page.locator("#latency")).to_have_text(re.compile(r"\d+"))
    expect(page.locator("#stages > div")).to_have_count(4)

    page.mouse.click(*on_page(page, TEA))
    expect(page.locator("#why-caption")).to_contain_text(re.compile(r"[1-9]\d* matching keypoints"))
    page.locator("#name").fill(MARKUP)
    page.keyboard.press("Enter")
    until(page, lambda: MARKUP in names_in_view(process))
    expect(card(page, 1).locator("bdi")).to_have_text(MARKUP)

    press(page, "Search for it")
    expect(page.locator("#finding")).to_contain_text(f"Searching for {MARKUP}")
    assert status(page)["find"] == "1"
    page.get_by_label("Learning").uncheck()
    until(page, lambda: not status(page)["learn"])

    press(page, "Forget…")
    expect(page.locator("#confirm")).to_contain_text(MARKUP)
    assert page.locator("b, img[src=x]").count() == 0
    press(page, "Cancel")
    assert page.request.get(f"{process.address}object?key=1").ok
    press(page, "Forget…")
    press(page, "Forget")
    expect(card(page, 1)).to_have_count(0)
    expect(page.locator("#finding")).to_be_hidden()
    until(page, lambda: MARKUP not in names_in_view(process))


def test_a_dragged_box_is_taught_and_then_recognized(run, camera, visit):
    process = run(camera.url)
    page = visit(process.address)
    expect(page.locator("#curtain")).to_be_hidden()
    page.mouse.move(*on_page(page, JAM_CORNERS[0]))
    page.mouse.down()
    page.mouse.move(*on_page(page, JAM_CORNERS[1]), steps=3)
    page.mouse.up()
    held = page.locator("#picture").get_attribute("data-frame")
    until(page, lambda: process.results()[-1]["frame"] > int(held) + 5)
    assert page.locator("#picture").get_attribute("data-frame") == held
    page.keyboard.type("jam\n")
    expect(page.locator("#detail-title")).to_have_text("jam")
    until(page, lambda: "jam" in names_in_view(process))
    expect(page.locator("#picture")).not_to_have_attribute("data-frame", held)


@pytest.mark.parametrize("pace", [[], ["--realtime"]])
def test_a_file_is_paused_stepped_and_shown_with_each_layer(run, film, visit, pace):
    process = run(film, "--loop", "--no-learn", *pace)
    page = visit(process.address)
    expect(card(page, 1)).to_contain_text("in view")
    expect(page.locator("#arm")).to_be_hidden()
    press(page, "Pause")
    expect(page.locator("#state")).to_have_text("Paused")
    page.wait_for_timeout(1500)  # for the frames in flight

    def step():
        number = status(page)["frame"] + 1
        press(page, "Step")
        expect(page.locator("#picture")).to_have_attribute("data-frame", str(number))
        assert process.results()[-1]["frame"] == number

    def changes_the_picture(layer):
        plain = drawn(page)
        page.get_by_label(layer, exact=True).check()
        layered = drawn(page)
        page.get_by_label(layer, exact=True).uncheck()
        assert drawn(page) == plain
        return layered != plain

    step()
    for layer in "Saliency", "Fixations", "Masks", "Keypoints":
        # A frame in which all is known has no fixation to show.
        assert any(changes_the_picture(layer) or step() for _ in range(75))
    press(page, "Play")
    expect(page.locator("#state")).to_have_text("Replay")
    process.terminate()
    expect(page.locator("#curtain")).to_contain_text("The run has ended")


def test_a_name_given_during_a_pause_stays_on_the_next_frames(run, film, visit):
    page = visit(run(film, "--loop").address)
    expect(card(page, 1)).to_contain_text("in view")
    press(page, "Pause")
    card(page, 1).click()
    page.locator("#name").fill("green tea")
    press(page, "Save")
    expect(page.locator("#detail-title")).to_have_text("green tea")
    number = status(page)["frame"] + 1
    press(page, "Step")
    expect(page.locator("#picture")).to_have_attribute("data-frame", str(number))
    shown = page.evaluate(
        "import('./static/state.js').then(({state}) => state.frame.result.objects)"
    )
    assert [thing["name"] for thing in shown if thing["id"] == 1] == ["green tea"]


@pytest.mark.parametrize("terminal", [True, False])
def test_at_a_terminal_the_page_outlasts_the_file(run, film, visit, db, terminal):
    process = run(film, "--realtime", "--rate", "15", terminal=terminal)
    page = visit(process.address)
    ending = "The file has ended" if terminal else "The run has ended"
    expect(page.locator("#curtain")).to_contain_text(ending)
    if terminal:
        expect(card(page, 1)).not_to_contain_text("in view")
        card(page, 1).click()
        page.locator("#name").fill("green tea")
        press(page, "Save")
        expect(card(page, 1)).to_contain_text("green tea")
        page.goto("about:blank")
    assert process.wait(60) == 0
    with foveate.Database(db) as database:
        assert database.get(1).name == ("green tea" if terminal else "tea")


def test_a_lost_camera_and_a_dead_pipeline_cover_the_picture(run, camera, visit):
    process = run(camera.url, settings="[supervisor]\nrestarts = 0\nhang_timeout = 60")
    page = visit(process.address)
    curtain = page.locator("#curtain")
    expect(curtain).to_be_hidden()
    camera.plugged = False
    expect(curtain).to_contain_text("Camera lost")
    camera.plugged = True
    expect(curtain).to_be_hidden()

    features = status(page)["health"]["stages"][2]["pid"]
    for stopped, notice in (process.pid, "No connection"), (features, "No new frames"):
        os.kill(stopped, signal.SIGSTOP)
        try:
            expect(curtain).to_contain_text(notice)
        finally:
            os.kill(stopped, signal.SIGCONT)
        expect(curtain).to_be_hidden()

    os.kill(features, signal.SIGKILL)
    expect(curtain).to_contain_text(re.compile("The pipeline failed.*features"))


@pytest.fixture
def gallery(film, db):
    """The address of a viewer with 100 objects, and no frames."""
    with Store(db, mode="write") as store, store.transaction():
        view = store.view(2)
        for number in range(3, 101):
            store.add_object([view], f"thing {number} with a name that is far too long to fit")
    settings = Settings(viewer=ViewerSettings(port=0, open_browser=False))
    with Viewer(Pipeline(film, db, settings)) as viewer:
        yield viewer.address


def test_the_gallery_holds_one_page_and_filters(gallery, visit):
    page = visit(gallery)
    expect(page.locator("#count")).to_have_text("100")
    expect(page.locator(".card")).to_have_count(24)
    until(page, lambda: card(page, 100).locator("img").evaluate("image => image.naturalWidth"))
    press(page, "Older")
    expect(page.locator(".card").first).to_have_attribute("data-id", "76")
    page.locator("#filter").fill("TEA")
    expect(page.locator(".card bdi")).to_have_text(["tea"])


def test_objects_are_merged_by_picking_or_by_a_taken_name(gallery, visit, db):
    page = visit(gallery)
    card(page, 100).click()
    press(page, "Merge…")
    card(page, 99).click()
    press(page, "Merge")
    expect(page.locator("#detail-facts")).to_contain_text("Id 99 · 2 views")
    page.locator("#name").fill("soap")
    press(page, "Save")
    expect(page.locator("#confirm")).to_contain_text('to fit" goes, and "soap" stays')
    press(page, "Merge")
    expect(page.locator("#detail-facts")).to_contain_text("Id 2 · 3 views")
    with foveate.Database(db) as database:
        assert database.aliases("soap") == [99, 100]


@pytest.mark.parametrize(("old", "heir"), [(100, 99), (99, 100)])
def test_a_merge_while_the_question_is_open_stops_the_forgetting(gallery, visit, db, old, heir):
    page = visit(gallery)
    card(page, 100).click()
    press(page, "Forget…")
    with foveate.Database(db) as database:
        database.merge(old, heir)
        press(page, "Forget")
        expect(page.locator("#toast")).to_contain_text(f"{old} has been merged into object {heir}")
        assert database.get(heir).views == 2


def test_a_name_given_elsewhere_survives_saving_the_focused_field(gallery, visit, db):
    with foveate.Database(db) as database:
        database.rename(100, None)
        page = visit(gallery)
        card(page, 100).click()
        expect(page.locator("#name")).to_be_focused()
        database.rename(100, "keys")
        expect(page.locator("#name")).to_have_value("keys")
        database.rename(100, "house keys")
        press(page, "Save")
        expect(page.locator("#name")).to_have_value("house keys")
        assert database.get(100).name == "house keys"


def test_on_a_phone_all_fits_and_a_finger_draws_a_box(run, camera, visit):
    page = visit(run(camera.url).address, **PHONE)
    expect(page.locator("#curtain")).to_be_hidden()
    page.locator("#arm").tap()
    finger = page.context.new_cdp_session(page)
    for phase, corner in zip(("touchStart", "touchMove"), JAM_CORNERS, strict=True):
        x, y = on_page(page, corner)
        finger.send("Input.dispatchTouchEvent", {"type": phase, "touchPoints": [{"x": x, "y": y}]})
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page.locator("#teach-name")).to_be_focused()
    page.locator("#teach-cancel").tap()
    expect(page.locator("#teach")).to_be_hidden()
    card(page, 1).tap()
    expect(page.locator("#detail")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
