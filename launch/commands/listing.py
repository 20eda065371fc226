"""Objects as tables for people, and as JSON for programs."""

import json
import sys
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from io import TextIOWrapper
from itertools import compress
from typing import cast

lazy from msgspec import to_builtins

from foveate.commands.terminal import printable, say
lazy from foveate.nodes.database.records import StoredObject
lazy from foveate.nodes.database.visits import Visit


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
                minute_of(thing.learned_at),
                minute_of(thing.last_seen),
                printable(thing.name or ""),
            )
            for thing in things
        ],
    )


def print_visits(visits: Sequence[Visit]) -> None:
    """A table of visits, without the columns that would be empty."""
    heads = "ENDED", "CAMERA", "SOURCE", "FROM", "TO", "CONFIDENCE", "BOX", "POSITION", "ID", "NAME"
    rows = [
        (
            "" if visit.at is None else date_of(visit.at),
            printable(visit.camera or ""),
            printable(visit.source or ""),
            clock(visit.start),
            clock(visit.end),
            f"{visit.confidence:.2f}",
            " ".join(f"{edge:.0f}" for edge in visit.box),
            " ".join(f"{metres:.2f}" for metres in visit.position or ()),
            str(visit.id),
            printable(visit.name or ""),
        )
        for visit in visits
    ]
    filled = [any(column) for column in zip(*rows, strict=True)]
    print_table([*compress(heads, filled)], [[*compress(row, filled)] for row in rows])


def print_line(text: str) -> None:
    print_table([printable(text)], [])


def report(as_json: bool, value: object, *sentences: str) -> None:
    """Print what a command has done: `value` as JSON, or else the sentences."""
    if as_json:
        print_json(value)
    else:
        for sentence in sentences:
            say(sentence)


def print_table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Plain columns: a rich table takes seconds for 10,000 rows, and cuts long names."""
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    widths = [max(map(len, column)) for column in zip(heads, *rows, strict=True)]
    print(
        "\n".join(
            "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in (heads, *rows)
        ),
        flush=True,  # before whatever is then said on standard error
    )


def origin(taught: object) -> str:
    return "taught" if taught else "learned"


def date_of(seconds: float) -> str:
    """In local time, to the second."""
    return datetime.fromtimestamp(seconds).isoformat(" ", "seconds")


def clock(seconds: float) -> str:
    """A time within a source, as a player shows it."""
    minutes, tenths = divmod(round(abs(seconds) * 10), 600)
    whole = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{'-' * (seconds < 0)}{whole}:{tenths / 10:04.1f}"


def minute_of(seconds: float | None) -> str:
    return "never" if seconds is None else _minute(seconds // 60)


@cache
def _minute(number: float) -> str:
    return datetime.fromtimestamp(60 * number).isoformat(" ", "minutes")
