"""Rewrite the tables of settings.md from the settings' own defaults and comments."""

import inspect
import json
import re
from pathlib import Path

from msgspec.structs import asdict

from foveate.settings import Settings

PAGE = Path(__file__).with_name("settings.md")


def table(name: str, section: object) -> str:
    source = inspect.getsource(type(section))
    rows = [f"## [{name}]", "", "| Setting | Default | Meaning |", "|---|---|---|"]
    for setting, default in asdict(section).items():
        [comment] = re.findall(rf"((?:    #.*\n)+)    {setting}:", source)
        shown = "unset" if default is None else f"`{json.dumps(default)}`"
        rows.append(f"| `{setting}` | {shown} | {' '.join(comment.replace('#', '').split())} |")
    return "\n".join(rows) + "\n"


if __name__ == "__main__":
    introduction = PAGE.read_text("utf-8").partition("\n## [")[0]
    tables = [table(name, section) for name, section in asdict(Settings()).items()]
    PAGE.write_text("\n".join([introduction, *tables]), "utf-8")
