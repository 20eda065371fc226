"""Objects as tables for people, and as JSON for programs."""

import json
import sys
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from io import TextIOWrapper
from typing import cast

lazy from msgspec import to_builtins

from foveate.commands.terminal import printable
lazy from foveate.nodes.database.records import StoredObject


def print_json(value: object) -> None:

    print(json.dumps(to_builtins(value)))  # all ASCII, so no name can steer a terminal


def print_objects(things: list[StoredObject]) -> None:
    print_table(
        ("ID", "VIEWS", "ORIGIN", "LEARNED", "LAST SEEN", "NAME"),
        [
            (
                str(thing.id),
                str(thing.views),
                origin(thing.taught),
                _when(thing.learned_at),
                _when(thing.last_seen),
                printable(thing.name or ""),
            )
            for thing in things
        ],
    )


def print_table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Plain columns: a rich table takes seconds for 10,000 rows, and cuts long names."""
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    widths = [max(map(len, column)) for column in zip(heads, *rows, strict=True)]
    print(
        "\n".join(
            "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in (heads, *rows)
        )
    )


def origin(taught: object) -> str:
    return "taught" if taught else "learned"


def _when(seconds: float | None) -> str:
    return "never" if seconds is None else _minute(seconds // 60)


@cache
def _minute(number: float) -> str:
    return datetime.fromtimestamp(60 * number).isoformat(" ", "minutes")
