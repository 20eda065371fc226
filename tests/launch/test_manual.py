import json
import re
from pathlib import Path

import msgspec
import pytest
import typer

from foveate import Result
from foveate.cli import build_app
from foveate.settings import Settings, load_settings

DOCS = Path(__file__).parents[2] / "docs"


def page(name):
    return (DOCS / f"{name}.md").read_text("utf-8")


def commands(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command


def test_the_manual_has_every_command_with_exactly_its_options():
    rows = dict(re.findall(r"(?m)^\| `foveate ([a-z -]*[a-z])[^|]*\| (.*)", page("commands")))
    described = re.findall(r"(?m)^\| `(--[\w-]+)", page("commands"))
    documented = {name: set(re.findall(r"`(--[\w-]+)`", row)) for name, row in rows.items()}
    for name in filter(lambda name: name.startswith("objects "), documented):
        shared = {"--db", "--config"}  # which the page gives once for all of them
        documented[name] |= (
            shared if name.split()[1] in ("browse", "sheet") else shared | {"--json"}
        )
    actual = {
        name: {option for p in command.params for option in p.opts if option.startswith("--")}
        for name, command in commands(typer.main.get_command(build_app()))
    }
    assert documented == actual
    assert set(described) == set().union(*actual.values())


def test_the_manual_has_every_setting_with_its_default():
    documented = {}
    for table in page("settings").split("\n## [")[1:]:
        rows = re.findall(r"(?m)^\| `(\w+)` \| (?:unset|`(.*?)`) \|", table)
        documented[table.partition("]")[0]] = {k: json.loads(v or "null") for k, v in rows}
    actual = msgspec.json.decode(msgspec.json.encode(Settings()))
    assert documented == actual, "run python docs/make_settings.py"


@pytest.mark.parametrize("name", ["settings", "robots"])
def test_the_settings_in_the_manual_load(name, tmp_path):
    [example] = re.findall(r"(?s)```toml\n(.*?)```", page(name))
    (tmp_path / "example.toml").write_text(example)
    assert load_settings(tmp_path / "example.toml") != Settings()


def test_the_result_in_the_manual_is_one():
    [example] = re.findall(r"(?s)```json\n(.*?)```", page("results"))
    result = msgspec.json.decode(example, type=Result)
    assert json.loads(msgspec.json.encode(result)) == json.loads(example)
