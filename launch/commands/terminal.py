"""How the commands talk to the user."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache

lazy from rich.console import Console
lazy from rich.progress import Progress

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


def progress[Item](
    items: Iterable[Item], description: str, total: int | None = None
) -> Iterator[Item]:
    """Iterate under a progress bar."""
    with progress_bar() as bar:
        yield from bar.track(items, total=total, description=printable(description))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
