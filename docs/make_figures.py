"""Draw the manual's pictures from drawn scenes: python docs/make_figures.py [FOLDER]

The photos stay in FOLDER, if one is given, so that the manual's examples can be repeated there.
The picture of the viewer needs the `test` extra and Chromium.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
from PIL import Image
from playwright.sync_api import sync_playwright

from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste
from foveate.nodes.capture.sources.drawn_things import draw_cup, draw_orange

FOVEATE = sys.executable, "-m", "foveate"


def draw_photos(folder):
    """A photo of each of three things, and a shelf with two of them and two strangers."""
    tea, jam, cup = draw_package(7, (300, 400)), draw_package(12, (300, 400)), draw_cup((144, 168))
    for name, thing in ("tea", tea), ("jam", jam), ("cup", cup):
        photo = draw_room(2)
        paste(photo, thing, 320, 240, zoom=0.9)
        cv2.imwrite(folder / f"{name}.jpg", photo)
    shelf = draw_room(1)
    paste(shelf, tea, 130, 260, -12, 0.55)
    paste(shelf, jam[..., [1, 2, 0, 3]].copy(), 500, 240, 8, 0.5)  # its print, in other colours
    paste(shelf, cup, 310, 350, 0, 0.65)
    paste(shelf, draw_orange(), 410, 420)
    cv2.imwrite(folder / "shelf.jpg", shelf)


def foveate(folder, command):
    subprocess.run([*FOVEATE, *command.split()], cwd=folder, check=True)


def photograph_viewer(folder):
    """The live page of a run on the shelf, with the tea selected."""
    (folder / "viewer.toml").write_text("[viewer]\nopen_browser = false\n")
    options = "--loop --realtime --rate 10 --camera kitchen --db objects.db --config viewer.toml"
    command = [*FOVEATE, "run", "shelf.jpg", *options.split()]
    with (
        subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as run,
        sync_playwright() as playwright,
    ):
        try:
            address = next(line for line in run.stderr if line.startswith("Viewer:")).split()[1]
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1200, "height": 720})
            page.goto(address)
            page.locator("#recent-list .entry").nth(4).wait_for()  # the strangers are learned
            page.locator("#recent-list .entry", has_text="tea").click()
            page.locator("#why-caption", has_text="keypoints").wait_for()
            page.wait_for_timeout(1000)
            page.screenshot(path=folder / "viewer.png")
        finally:
            run.terminate()


def save(path, width):
    picture = Image.open(path)
    picture.thumbnail((width, width))
    picture.save(Path(__file__).with_name(f"{path.stem}.webp"), quality=80)


with TemporaryDirectory() as scratch:
    folder = Path(sys.argv[1] if sys.argv[1:] else scratch)
    draw_photos(folder)
    for name in "tea", "jam", "cup":
        foveate(folder, f"teach {name} {name}.jpg --db objects.db")
    foveate(folder, "recognize shelf.jpg --why jam --out recognition.png --db objects.db")
    foveate(folder, "attend shelf.jpg --out attention.png")
    photograph_viewer(folder)
    save(folder / "viewer.png", 900)
    save(folder / "recognition.png", 560)
    save(folder / "attention.png", 900)
