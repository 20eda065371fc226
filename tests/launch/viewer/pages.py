"""What the browser tests do to a page."""

import json
import time

from playwright.sync_api import expect

from foveate.settings import Settings
from foveate.viewer.settings import ViewerSettings

UNSEEN = Settings(viewer=ViewerSettings(port=0, open_browser=False))
MARKUP = "<img src=x><b>tea</b> & ü"
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
TEA, TEA_BOX, JAM_BOX = (170, 260), (85, 155, 255, 365), (408, 163, 552, 357)


def until(page, condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        page.wait_for_timeout(50)


def on_page(page, point):
    """Where a point of the 640×480 frame is shown."""
    box = page.locator("#picture").bounding_box()
    return box["x"] + point[0] * box["width"] / 640, box["y"] + point[1] * box["height"] / 480


def drag(page, box):
    page.mouse.move(*on_page(page, box[:2]))
    page.mouse.down()
    page.mouse.move(*on_page(page, box[2:]), steps=3)
    page.mouse.up()


def card(page, object_id):
    return page.locator(f".card[data-id='{object_id}']")


def entry(page, object_id):
    return page.locator(f".entry[data-key='{object_id}']")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def answer(page, question, name):
    dialog = page.locator("#question[open]")
    expect(dialog).to_contain_text(question)
    press(dialog, name)


def status(page):
    return json.loads(page.evaluate("fetch('status').then(reply => reply.text())"))


def labels(page):
    """The labels that are drawn on the picture."""
    return page.evaluate("import('./static/live/labels.js').then(({placed}) => placed)")


def outlined(page):
    return sorted((label["thing"]["id"], label["thing"]["name"]) for label in labels(page))


def is_loaded(image):
    return image.evaluate("image => image.naturalWidth > 0")
