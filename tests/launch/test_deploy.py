import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from importlib.resources import files

import pytest

import foveate
from foveate.settings import Settings, load_settings

DEPLOY = files("foveate") / "deploy"


@pytest.mark.parametrize("name", ["webcam", "replay", "robot"])
def test_the_shipped_settings_load_and_so_does_each_line_that_they_suggest(name, tmp_path):
    text = (DEPLOY / f"{name}.toml").read_text()
    suggested = [text.replace(line, line[2:]) for line in re.findall(r"(?m)^# \w+ = .*", text)]
    for variant in text, *suggested:
        (tmp_path / "settings.toml").write_text(variant)
        assert load_settings(tmp_path / "settings.toml") != Settings()


@pytest.mark.parametrize("instance", ["foveate.service", "foveate@hall.service"])
def test_systemd_accepts_the_unit(tmp_path, instance):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd-analyze is not installed")
    name = instance.replace("hall", "")
    text = (DEPLOY / name).read_text()
    (tmp_path / name).write_text(text.replace("/opt/foveate/bin/foveate", sys.executable))
    command = ["systemd-analyze", "verify", tmp_path / instance]
    verdict = subprocess.run(command, capture_output=True, text=True)
    assert verdict.returncode == 0
    assert not re.search(r"foveate(@\w*)?\.service", verdict.stderr)


def test_two_instances_of_the_template_run_side_by_side_with_the_shipped_settings(tmp_path):
    """The unit's own command line, with its folders moved."""
    text = (DEPLOY / "foveate@.service").read_text()
    [line] = re.findall(r"ExecStart=/opt/foveate/bin/foveate (.*)", text)
    line = line.replace("${FOVEATE_PUBLISH}", re.search("FOVEATE_PUBLISH=(.*)", text)[1])
    line = re.sub(r"/(etc|run|var/lib)/foveate(/cameras)?", ".", line)
    with ExitStack() as stack:
        subscribers = {}
        for name in "hall", "desk":
            (tmp_path / name).mkdir()
            shutil.copy(DEPLOY / "robot.toml", tmp_path / f"{name}.toml")
            command = [sys.executable, "-m", "foveate", *line.replace("%i", name).split()]
            environment = os.environ | {"FOVEATE_SOURCE": "demo:"}
            run = subprocess.Popen(
                [*command, "--realtime", "--loop"], cwd=tmp_path, env=environment
            )
            stack.enter_context(run)
            stack.callback(run.terminate)
            endpoint = f"ipc://{tmp_path}/{name}/results"
            subscribers[name] = stack.enter_context(foveate.subscribe(endpoint, timeout=120))
        assert [next(results).camera for results in subscribers.values()] == ["hall", "desk"]
