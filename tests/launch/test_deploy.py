import re
import shutil
import subprocess
import sys
from importlib.resources import files

import pytest

from foveate.settings import Settings, load_settings

DEPLOY = files("foveate") / "deploy"


@pytest.mark.parametrize("name", ["webcam", "replay", "robot"])
def test_the_shipped_settings_load_and_so_does_each_line_that_they_suggest(name, tmp_path):
    text = (DEPLOY / f"{name}.toml").read_text()
    suggested = [text.replace(line, line[2:]) for line in re.findall(r"(?m)^# \w+ = .*", text)]
    for variant in text, *suggested:
        (tmp_path / "settings.toml").write_text(variant)
        assert load_settings(tmp_path / "settings.toml") != Settings()


def test_systemd_accepts_the_unit(tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd-analyze is not installed")
    text = (DEPLOY / "foveate.service").read_text()
    unit = tmp_path / "foveate.service"
    unit.write_text(text.replace("/opt/foveate/bin/foveate", sys.executable))
    verdict = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert verdict.returncode == 0
    assert "foveate.service" not in verdict.stderr
