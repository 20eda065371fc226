"""What the commands share: common options, and the way they talk to the user."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from foveate.overwriting import refuse_overwrite as refuse_overwrite

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

Item = TypeVar("Item")


class Model(StrEnum):
    itti = "itti"
    safe = "safe"


DbOption = Annotated[
    Path | None,
    typer.Option(
        "--db", metavar="FILE", help="The database. Default: one file in your data folder."
    ),
]
ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="Settings in TOML. Options win over the file."),
]
JsonlOption = Annotated[
    str | None,
    typer.Option("--jsonl", metavar="FILE", help="Write one result a line; - is standard output."),
]
ModelOption = Annotated[Model | None, typer.Option("--model", help="The attention model.")]
FindOption = Annotated[
    str | None,
    typer.Option("--find", metavar="NAME", help="Bias attention towards this object (name or id)."),
]

_INVISIBLE = {"Cc", "Cs", "Zl", "Zp"}  # controls, undecodable bytes and line breaks
_REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def printable(text: object) -> str:
    """Text with every character that could steer a terminal written as an escape."""
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) in _INVISIBLE
        or unicodedata.bidirectional(character) in _REORDERING
        else character
        for character in str(text)
    )


@cache
def console(*, stderr: bool = True) -> Console:
    """A console on which square brackets and colons mean nothing."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def say(sentence: str, *, style: str | None = None) -> None:
    """Tell the user something, on one line of standard error."""
    console().print(printable(sentence), style=style, soft_wrap=True)


def progress_bar(*, bar: bool = True) -> Progress:
    """A line of text and a bar, which show only on a terminal and leave no trace."""
    from rich import progress

    gauges = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        *(gauges if bar else ()),
        console=console(),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
        disable=not console().is_terminal,
    )


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Iterate under a progress bar."""
    with progress_bar() as bar:
        yield from bar.track(items, total=total, description=printable(description))


def database_path(db: Path | None) -> Path:
    """The database that `--db` names, or else the default one, which is announced."""
    if db is not None:
        return db
    from foveate.nodes.database.store import default_path

    path = default_path()
    say(f"Database: {path}")
    return path
