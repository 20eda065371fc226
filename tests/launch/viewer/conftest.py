import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import foveate
from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste

sys.path.insert(0, str(Path(__file__).parent))

PATIENCE_MS = 60_000
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="session")
def shot():
    """Draw a numbered frame: "tea" moves on the left, and "jam" stands on the right."""
    room, tea, jam = draw_room(4), draw_package(5), draw_package(1)

    def draw(number):
        frame = room.copy()
        paste(frame, tea, 170 + 30 * np.sin(number / 12), 260, 6)
        paste(frame, jam, 480, 260)
        return frame

    return draw


@pytest.fixture(scope="session")
def taught(tmp_path_factory):
    with foveate.Database(tmp_path_factory.mktemp("taught") / "objects.db") as database:
        database.teach("tea", draw_package(5))
        database.teach("soap", draw_package(3))
    return database.path


@pytest.fixture
def db(taught, tmp_path):
    """A database that knows "tea" (1), and a "soap" (2) that is never in view."""
    return taught.copy_into(tmp_path, preserve_metadata=True)


@pytest.fixture
def database(db):
    with foveate.Database(db) as opened:
        yield opened


@pytest.fixture(scope="session")
def film(shot, tmp_path_factory):
    folder = tmp_path_factory.mktemp("film")
    for number in range(75):
        cv2.imwrite(str(folder / f"{number}.jpg"), shot(number))
    return folder


@pytest.fixture
def camera(shot):
    """A network camera on loopback, which sends nothing while `plugged` is false."""

    class Stream(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with suppress(ConnectionError):
                for number in count():
                    if not server.plugged:
                        return
                    jpeg = cv2.imencode(".jpg", server.draw(number))[1].tobytes()
                    head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}"
                    self.wfile.write(f"{head}\r\n\r\n".encode() + jpeg + b"\r\n")
                    time.sleep(0.08)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Stream) as server:
        server.plugged, server.draw = True, shot
        server.url = f"http://127.0.0.1:{server.server_port}/video.mjpg"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.plugged = False
        server.shutdown()


@pytest.fixture
def run(db, tmp_path):
    """Start `foveate run` on the database. The process gets `address` and `results()`."""
    config, log = tmp_path / "settings.toml", tmp_path / "results.jsonl"
    started = []

    def start(*args, settings="", terminal=False, logged=True):
        config.write_text(f"[viewer]\nport = 0\nopen_browser = false\n{settings}")
        options = ["--db", db, "--config", config, *["--jsonl", log] * logged]
        command = [sys.executable, "-m", "foveate", "run", *args, *options]
        ours, theirs = os.openpty() if terminal else os.pipe()
        process = subprocess.Popen(command, stderr=theirs, env=os.environ | {"TERM": "dumb"})
        os.close(theirs)
        process.stderr = os.fdopen(ours)
        started.append(process)
        for line in process.stderr:
            if announced := re.match(r"Viewer: (\S+)", line):
                process.address = announced[1]
                process.results = lambda: list(map(json.loads, log.read_text().split("\n")[:-1]))
                return process
            print(line, end="")
        pytest.fail("the run printed no address")

    yield start
    for process in started:
        process.terminate()
        process.wait()
        with process.stderr, suppress(OSError):  # which is how a terminal ends
            for line in process.stderr:
                assert "Traceback" not in line


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser):
    """Open a page, which must raise no error and ask for nothing but its own address."""
    faults, pages = [], []

    def open_page(address, at="", **device):
        page = browser.new_page(**{"viewport": {"width": 1280, "height": 900}} | device)
        pages.append(page)
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
        page.goto(address + at)
        return page

    yield open_page
    for page in pages:
        page.context.close()
    assert faults == []
