import itertools
import re
import socket
import subprocess
import sys
from pathlib import Path

import cv2
import pytest

from foveate.nodes.capture.sources.demo import demo_frames
from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def run(tmp_path):
    """Runs commands in a folder that has the files which the manual speaks of."""
    video = cv2.VideoWriter(
        tmp_path / "kitchen.mp4", cv2.VideoWriter.fourcc(*"mp4v"), 30, (640, 480)
    )
    for frame in itertools.islice(demo_frames(), 70):
        video.write(frame)
    video.release()
    tea, shelf = draw_package(7, (300, 400)), draw_room(1)
    paste(shelf, tea, 300, 250, 20, 0.6)
    for name, image in ("tea.png", tea), ("tea.jpg", tea[..., :3]), ("shelf.jpg", shelf):
        cv2.imwrite(tmp_path / name, image)

    def run(*commands):
        done = [
            subprocess.run([sys.executable, *c], cwd=tmp_path, capture_output=True, text=True)
            for c in commands
        ]
        assert [d.stderr for d in done if d.returncode] == []
        return "".join(d.stdout for d in done)

    return run


@pytest.mark.parametrize(
    ("page", "printed"),
    [
        ("README.md", ["new object 6", "[(1, 'tea'), (2, None), (3, None), (4, None)"]),
        ("docs/python.md", ["learned 1", "[(1, (", "shelf.jpg ['tea']", "(480, 640) ("]),
        ("docs/database.md", ["[(1, 'green tea', 1)]"]),
    ],
)
def test_the_python_examples_run(run, page, printed):
    examples = re.findall(r"(?s)```python\n(.*?)```", (ROOT / page).read_text("utf-8"))
    output = run(*(["-c", example] for example in examples))
    assert [text for text in printed if text not in output] == []


def test_the_readmes_commands_run_on_files(run, tmp_path):
    lines = re.findall(r"(?m)^foveate ([^#\n]*)", PAGES[0].read_text("utf-8"))
    commands = [["-m", "foveate", *line.split()] for line in lines if not line.startswith("run 0")]
    assert run(*commands).count("tea") >= 2
    assert len((tmp_path / "results.jsonl").read_text().splitlines()) == 70


def test_the_readmes_subscriber_hears_a_headless_run(run, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        readme = PAGES[0].read_text("utf-8").replace("5555", str(free.getsockname()[1]))
    options, program = re.search(
        r"(?s)run 0 (--headless[^&]*)&\npython -c '(.*?)'", readme
    ).groups()
    with (
        (tmp_path / "heard").open("w") as heard,
        subprocess.Popen([sys.executable, "-c", program], stdout=heard) as subscriber,
    ):
        try:
            run(["-m", "foveate", "run", "demo:", *options.split()])
            assert subscriber.wait(60) == 0
        finally:
            subscriber.kill()
    assert "Sighting(id=3" in (tmp_path / "heard").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
