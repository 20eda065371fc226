import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = {
    "launch": "foveate",
    **{name: f"foveate/{name}" for name in ("kernels", "nodes", "stream")},
}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for folder in FOLDERS:
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in "pyproject.toml", "README.md":
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "build", "--wheel", source], check=True)
    return next((source / "dist").glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_source_under_one_name(wheel):
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == {
        f"{package}/{path.relative_to(ROOT / folder).as_posix()}"
        for folder, package in FOLDERS.items()
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_the_wheel_runs_the_demo_outside_the_checkout_and_uninstalls_whole(wheel, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    scripts = tmp_path / "venv" / "bin"
    pip = [sys.executable, "-m", "pip", "--python", scripts / "python"]
    subprocess.run([*pip, "install", "--no-deps", wheel], check=True)
    # The dependencies are borrowed. A path added so does not bring the editable install along.
    borrowed = [path for path in sys.path if path.endswith("site-packages")]
    [own] = (tmp_path / "venv").glob("lib/*/site-packages")
    (own / "borrowed.pth").write_text("\n".join(borrowed))
    command = [scripts / "foveate", "demo", "--headless", "--jsonl", "-"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    events = [event for line in done.stdout.splitlines() for event in json.loads(line)["events"]]
    assert [event["id"] for event in events if event["type"] == "learned"] == [1, 2, 3, 4, 5, 6]
    # A folder that stayed would be an empty package, which hides a later editable install.
    subprocess.run([*pip, "uninstall", "--yes", "foveate"], check=True)
    assert not (own / "foveate").exists()
