"""The page in Chromium, against whole runs."""

import os
import re
import signal

import pytest
from pages import (
    JAM_BOX,
    MARKUP,
    TEA,
    answer,
    drag,
    entry,
    on_page,
    outlined,
    press,
    status,
    until,
)
from playwright.sync_api import expect

from foveate.nodes.capture.sources.drawn import draw_room
from foveate.viewer.status import RELOADING


def in_view(process):
    return sorted((thing["id"], thing["name"]) for thing in process.results()[-1]["objects"])


def names_in_view(process):
    return {name for _, name in in_view(process)}


def drawn(page):
    return page.locator("#picture").evaluate("canvas => canvas.toDataURL()")


def test_an_object_is_named_explained_searched_for_and_forgotten(run, camera, visit, database):
    process = run(camera.url, "--camera", "hall")
    page = visit(process.address)
    alerts = page.locator("#alerts")
    expect(entry(page, 1)).to_contain_text("in view")
    expect(entry(page, 2)).to_contain_text("not seen yet")
    expect(page.locator("#state")).to_have_text("Live")
    expect(page.locator("#source")).to_have_text("hall")
    expect(page.locator("#transport")).to_be_hidden()
    expect(page.locator("#figures")).to_have_text(re.compile(r"\d+ frames/s · \d+ ms"))
    expect(page.locator("#stages")).to_be_hidden()

    page.mouse.click(*on_page(page, TEA))
    expect(page.locator("#why-caption")).to_contain_text(re.compile(r"[1-9]\d* matching keypoints"))
    page.locator("#name").fill(MARKUP)
    page.keyboard.press("Enter")
    until(page, lambda: MARKUP in names_in_view(process))
    expect(entry(page, 1).locator("bdi")).to_have_text(MARKUP)
    press(page, "Search for it")
    expect(alerts).to_contain_text(f"Found {MARKUP}")
    page.get_by_label("Learning").uncheck()
    expect(alerts).to_contain_text("Learning is off")

    page.get_by_role("link", name="Library", exact=True).click()
    page.locator("#categories [value=in-view]").click()
    expect(page.locator(".card", has_text="soap")).to_have_count(0)
    expect(page.locator(".card[data-id='1']")).to_contain_text("in view")
    page.get_by_role("link", name="Live").click()

    press(page, "Forget…")
    answer(page, MARKUP, "Cancel")
    assert page.locator("b, img[src=x]").count() == 0
    press(page, "Forget…")
    answer(page, MARKUP, "Forget")
    expect(entry(page, 1)).to_have_count(0)
    until(page, lambda: MARKUP not in names_in_view(process))

    entry(page, 2).click()
    press(page, "Search for it")
    expect(alerts).to_contain_text("Searching for soap")
    database.forget("soap")
    expect(alerts).not_to_contain_text("Searching")
    expect(page.locator("#detail")).to_be_hidden()
    assert status(page)["find"] is None


def test_a_learned_thing_is_named_by_a_box_and_a_wrong_outline_is_rejected(run, camera, visit):
    process = run(camera.url)
    page = visit(process.address)
    until(page, lambda: outlined(page) == [(1, "tea"), (3, None)])
    drag(page, JAM_BOX)
    held = page.locator("#picture").get_attribute("data-frame")
    until(page, lambda: process.results()[-1]["frame"] > int(held) + 5)
    assert page.locator("#picture").get_attribute("data-frame") == held
    page.keyboard.type("jam\n")
    until(page, lambda: in_view(process) == outlined(page) == [(1, "tea"), (3, "jam")])

    page.mouse.click(*on_page(page, TEA))
    press(page, "This is not tea")
    expect(page.locator("#toast")).to_contain_text("will not be taken for tea again")
    until(page, lambda: "tea" not in names_in_view(process))
    first = len(process.results())
    until(page, lambda: len(process.results()) > first + 20)
    assert not any(t["id"] == 1 for result in process.results()[first:] for t in result["objects"])
    page.get_by_role("link", name="Refused").click()
    expect(page.locator("#refusals")).to_contain_text("Something that is not tea")


def test_forgetting_is_refused_if_the_run_merges_the_object_meanwhile(
    run, camera, visit, database, shot
):
    database.store.add_object([database.store.view(1)])
    camera.draw = lambda _: draw_room(4)
    process = run(camera.url)
    page = visit(process.address)
    entry(page, 3).click()
    press(page, "Forget…")
    camera.draw = shot
    until(page, lambda: 3 in database.aliases("tea"))
    answer(page, "Forget Object 3?", "Forget")
    expect(page.locator("#toast")).to_contain_text("Object 3 has been merged into object 1")
    assert {1, 3} <= set(database.views("tea"))


@pytest.mark.parametrize("pace", [[], ["--realtime"]])
def test_a_file_is_paused_stepped_and_shown_with_each_layer(run, film, visit, pace):
    process = run(film, "--loop", "--no-learn", *pace)
    page = visit(process.address)
    expect(entry(page, 1)).to_contain_text("in view")
    expect(page.locator("#arm")).to_be_hidden()
    press(page, "Pause")
    expect(page.locator("#state")).to_have_text("Paused")
    page.wait_for_timeout(1500)  # for the frames in flight

    def step():
        number = status(page)["frame"] + 1
        press(page, "Step")
        expect(page.locator("#picture")).to_have_attribute("data-frame", str(number))
        assert process.results()[-1]["frame"] == number

    step()
    while not outlined(page):  # the loop has just begun again
        step()
    for layer in "saliency", "fixations", "masks", "keypoints":
        plain = drawn(page)
        page.locator(f"#layers [name={layer}]").check()
        expect(page.locator("#legend dt")).to_have_text(layer)
        assert drawn(page) != plain
        page.locator(f"#layers [name={layer}]").uncheck()
    press(page, "Full screen")
    expect(page.locator("header")).to_be_hidden()
    page.keyboard.press("f")
    press(page, "Play")
    expect(page.locator("#state")).to_have_text("Playing")
    process.terminate()
    expect(page.locator("#curtain")).to_contain_text("The run has ended")


def test_a_name_given_during_a_pause_stays_on_the_next_frames(run, film, visit):
    page = visit(run(film, "--loop").address)
    expect(entry(page, 1)).to_contain_text("in view")
    press(page, "Pause")
    entry(page, 1).click()
    page.locator("#name").fill("green tea")
    press(page, "Save")
    expect(page.locator("#detail-title")).to_have_text("green tea")
    number = status(page)["frame"] + 1
    press(page, "Step")
    expect(page.locator("#picture")).to_have_attribute("data-frame", str(number))
    assert (1, "green tea") in outlined(page)


def test_at_a_terminal_the_run_waits_for_its_page_through_a_break_and_replays(run, film, visit):
    process = run(film, terminal=True, logged=False)
    assert any("The page stays" in line for line in process.stderr)
    page = visit(process.address)
    expect(page.locator("#curtain")).to_contain_text("The file has ended")

    page.context.set_offline(True)
    expect(page.locator("#alerts")).to_contain_text("No connection")
    page.wait_for_timeout(1000 * RELOADING + 500)
    page.context.set_offline(False)
    expect(page.locator("#alerts")).to_be_empty()
    page.reload()

    press(page, "Replay")
    expect(page.locator("#place")).to_have_text(re.compile(r"Frame [1-6]?\d of 75"))
    until(page, lambda: (1, "tea") in outlined(page))
    expect(page.locator("#progress")).to_have_js_property("position", 1)
    expect(page.locator("#replay")).to_be_visible()
    page.goto("about:blank")
    assert process.wait(60) == 0


def test_a_run_with_an_output_waits_only_for_a_page_that_was_opened(run, film, visit):
    assert run(film, terminal=True).wait(120) == 0

    process = run(film, "--realtime", "--rate", "15", terminal=True)
    page = visit(process.address)
    expect(page.locator("#curtain")).to_contain_text("The file has ended")
    results = process.results()
    press(page, "Replay")
    expect(page.locator("#end")).to_be_hidden()
    press(page, "End the run")
    assert process.wait(60) == 0
    assert process.results() == results


def test_a_run_that_a_program_started_ends_with_its_file(run, film, visit):
    process = run(film, "--realtime", "--rate", "15")
    expect(visit(process.address).locator("#curtain")).to_contain_text("The run has ended")
    assert process.wait(60) == 0


def test_a_lost_camera_a_restart_and_a_dead_pipeline_cannot_be_missed(run, camera, visit):
    process = run(camera.url, settings="[supervisor]\nrestarts = 1\nhang_timeout = 60")
    page = visit(process.address)
    curtain = page.locator("#curtain")
    expect(curtain).to_be_hidden()
    expect(entry(page, 1)).to_contain_text("in view")
    camera.plugged = False
    expect(curtain).to_contain_text("Camera lost")
    expect(entry(page, 1)).not_to_contain_text("in view")
    assert not page.request.get(f"{process.address}object?key=1").json()["in_view"]
    expect(page.locator("#stages .bad", has_text=re.compile("capture.*lost"))).to_be_visible()
    camera.plugged = True
    expect(curtain).to_be_hidden()
    expect(page.locator("#stages")).to_be_hidden()

    def features():
        return status(page)["health"]["stages"][2]["pid"]

    for stopped, notice in (process.pid, "No connection"), (features(), "No new frames"):
        os.kill(stopped, signal.SIGSTOP)
        try:
            expect(curtain).to_contain_text(notice)
        finally:
            os.kill(stopped, signal.SIGCONT)
        expect(curtain).to_be_hidden()

    os.kill(features(), signal.SIGKILL)
    expect(page.locator("#alerts")).to_contain_text("The features stage has been restarted")
    until(page, lambda: status(page)["health"]["stages"][2]["state"] == "running")
    os.kill(features(), signal.SIGKILL)
    expect(curtain).to_contain_text(re.compile("The pipeline failed.*features"))
