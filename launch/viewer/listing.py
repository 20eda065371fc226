"""Filtering and ordering the library, and telling names that differ only in spelling."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, Literal

from foveate.nodes.database.records import StoredObject, tidy_name

type Category = Literal["all", "unnamed", "named", "in-view"]
type Order = Literal["newest", "oldest", "seen", "name", "views"]

_DIGITS = 20  # to which a name's numbers are padded, so that "cup 9" sorts before "cup 10"


@lru_cache(2**16)
def plain(text: str) -> str:
    """The words of a text, without case, accents and punctuation."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    kept = (
        " " if unicodedata.category(letter).startswith("P") else letter
        for letter in letters
        if not unicodedata.combining(letter)
    )
    return " ".join("".join(kept).split()) or text.strip()


def namesake(things: Iterable[StoredObject], name: str) -> StoredObject | None:
    """The object with this name, or else one whose name differs only as "Tea" does from "tea"."""
    alike = (thing for thing in things if thing.name and plain(thing.name) == plain(name))
    return min(alike, key=lambda thing: thing.name != name, default=None)


def categories(things: list[StoredObject], in_view: set[int]) -> dict[Category, list[StoredObject]]:
    return {
        "all": things,
        "unnamed": [thing for thing in things if not thing.name],
        "named": [thing for thing in things if thing.name],
        "in-view": [thing for thing in things if thing.id in in_view],
    }


def ordered(things: list[StoredObject], order: Order, in_view: set[int]) -> list[StoredObject]:
    keys: dict[Order, Callable[[StoredObject], Any]] = {
        "newest": lambda thing: -thing.id,
        "oldest": lambda thing: thing.id,
        # Objects in view are ordered by id, or each save of `last_seen` would shuffle them.
        "seen": lambda t: (0, -t.id) if t.id in in_view else (1, -(t.last_seen or 0), -t.id),
        "name": lambda thing: (not thing.name, _padded(plain(thing.name or "")), thing.id),
        "views": lambda thing: (-thing.views, -thing.id),
    }
    return sorted(things, key=keys[order])


def matching(things: list[StoredObject], typed: str) -> list[StoredObject]:
    """Those with every typed word in their title, or with that id. Closer matches come first."""
    if not (typed := tidy_name(typed)):
        return things
    wanted = plain(typed)
    words = wanted.split()

    def rank(thing: StoredObject) -> int | None:
        numbered = f"object {thing.id}"
        title = plain(thing.name) if thing.name else numbered
        joined = title.replace(" ", "")
        fits = (
            thing.name == typed,
            wanted in (title, numbered, str(thing.id)),
            title.startswith(wanted),
            all(word in title for word in words) or "".join(words) in joined,
            typed in (thing.name or ""),
        )
        return fits.index(True) if any(fits) else None

    ranked = [(place, thing) for thing in things if (place := rank(thing)) is not None]
    return [thing for _, thing in sorted(ranked, key=lambda pair: pair[0])]


def _padded(text: str) -> str:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(_DIGITS), text)
