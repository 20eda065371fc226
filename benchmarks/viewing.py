"""A looped replay, with a page in Chromium on the same computer and without one."""

import re
import shutil
import subprocess
import time
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from statistics import median
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from benchmarks import films
from benchmarks.measuring import FOVEATE

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
ROUNDS = 7
SETTLING = 3.0  # seconds for a page to load, or for its demand to lapse


def viewer(bench):
    """What a page takes of a full-speed replay, with the browser on the same computer"""
    yield "Film", "Without a page", *PAGES
    if not CHROMIUM:
        raise FileNotFoundError("This suite needs Chromium.")
    cases = {"640×480": bench.drawn(), "1920×1080": bench.drawn(4, size=films.FULL_HD)}
    for name, film in (
        cases | {video.name: bench.excerpt(video) for video in bench.videos}
    ).items():
        rate, costs = _page_costs(bench, film)
        yield name, f"{rate:.0f} frames/s", *(f"{cost:.0%}" for cost in costs)


def _plain(_):
    pass


def _with_everything(page):
    for switch in page.locator("#layers input").all():
        switch.check()
    page.locator(".entry").last.click()


PAGES = {"One page": _plain, "With every layer, and an object selected": _with_everything}


@contextmanager
def _looping(bench, film, db):
    config = bench.config("[viewer]\nport = 0\nopen_browser = false\n")
    log = config.with_suffix(".jsonl")
    command = [*FOVEATE, "run", film, "--db", db, "--config", config, "--jsonl", log]
    with subprocess.Popen([*command, "--loop", "--no-learn"], stderr=subprocess.PIPE) as process:
        try:
            lines = (re.match(r"Viewer: (\S+)", line.decode()) for line in process.stderr)
            yield next(filter(None, lines))[1], log
        finally:
            process.terminate()


def _rate(log, frames):
    """Over one whole loop, so that each measurement sees the same frames."""
    time.sleep(SETTLING)
    with log.open("rb") as results:
        results.seek(0, 2)
        start, count = time.perf_counter(), 0
        while count < frames:
            time.sleep(0.05)
            count += results.read().count(b"\n")
    return count / (time.perf_counter() - start)


def gallery_seconds(bench, film, db):
    """The slowest of the first page, a far one and a search, beside a full-speed replay."""
    with _looping(bench, film, db) as (address, _):
        url = urlsplit(address)
        with closing(HTTPConnection(url.netloc)) as connection:

            def fetch(query):
                connection.request("GET", f"{url.path}objects?{query}")
                connection.getresponse().read()

            queries = "limit=60", "skip=9000&order=name", "containing=package"
            return max(bench.best(partial(fetch, query)) for query in queries)


def _page_costs(bench, film):
    """The median rate without a page, and the median share of it that each kind of page takes."""
    alone, costs = [], {name: [] for name in PAGES}
    frames = films.frame_count(film)
    with _looping(bench, film, bench.db) as (address, log), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        for _ in range(max(round(ROUNDS * bench.scale), 1)):
            alone.append(_rate(log, frames))
            for name, set_up in PAGES.items():
                with browser.new_page(viewport={"width": 1280, "height": 720}) as page:
                    page.goto(address)
                    set_up(page)
                    costs[name].append(1 - _rate(log, frames) / alone[-1])
    return median(alone), [median(shares) for shares in costs.values()]
