"""The subcommands of `foveate objects` that correct what has been learned."""

from pathlib import Path
from typing import Annotated

import typer

from foveate.commands.listing import minute_of, print_json, print_table, report
from foveate.commands.objects_options import JsonOption, ObjectArgument, open_database
from foveate.commands.options import ConfigOption, DbOption, option
from foveate.commands.terminal import counted, printable, say
from foveate.stream.errors import InputError

corrections = typer.Typer()

ViewsArgument = Annotated[
    list[int], typer.Argument(metavar="VIEW...", help="Ids that `objects show` lists.")
]


@corrections.command("forget-view")
def forget_view(
    views: ViewsArgument,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Erase views, and keep their objects."""
    with open_database(db, config, "write") as database:
        things = database.forget_views(*views)
    titles = ", ".join(thing.title for thing in things)
    report(as_json, things, f"Forgot {counted(len(set(views)), 'view')} of {titles}.")


@corrections.command()
def split(
    views: ViewsArgument,
    name: Annotated[str | None, option("--name", "NAME", "Of the new object.")] = None,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Move views to a new object."""
    with open_database(db, config, "write") as database:
        thing = database.split(*views, name=name)
    report(as_json, thing, f"Moved {counted(thing.views, 'view')} to the new {thing.title}.")


@corrections.command()
def unmerge(
    object_id: Annotated[int, typer.Argument(metavar="ID", help="An id that was merged away.")],
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give a merged id back its views and its name."""
    with open_database(db, config, "write") as database:
        thing = database.unmerge(object_id, report=say)
    report(as_json, thing, f"Brought back {thing.title}, with {counted(thing.views, 'view')}.")


@corrections.command()
def duplicates(
    limit: Annotated[int, option("--limit", "N", "The most pairs. 0 lists all.")] = 100,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """List pairs of objects that may be one thing."""
    with open_database(db, config, "read") as database:
        pairs, names = database.duplicates(limit or None), database.store.names()
    if as_json:
        print_json(pairs)
    elif pairs:
        rows = [
            (
                *(printable(f"{id_} {names.get(id_) or ''}") for id_ in (pair.id, pair.into)),
                f"{pair.similarity:.2f}",
            )
            for pair in pairs
        ]
        print_table(("OBJECT", "INTO", "SIMILARITY"), rows)
        say("`objects merge OBJECT INTO` accepts a pair, and `objects part` dismisses it.")
    else:
        say("No two objects look like one thing.")


@corrections.command()
def part(
    first: ObjectArgument,
    second: Annotated[str, typer.Argument(metavar="OTHER")],
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say that two objects are two things, which no run may merge."""
    with open_database(db, config, "write") as database:
        one, other = things = database.part(first, second)
    report(as_json, things, f"Parted {one.title} from {other.title}.")


@corrections.command()
def reject(
    key: ObjectArgument,
    photo: Annotated[Path, typer.Argument(metavar="IMAGE", help="A photo of the other thing.")],
    box: Annotated[
        tuple[float, float, float, float] | None,
        option("--box", "X0 Y0 X1 Y1", "Where it is in the photo."),
    ] = None,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say that the thing in a photo is not this object."""
    with open_database(db, config, "write") as database:
        refusal, thing = database.reject(key, photo, box=box), database.get(key)
    undo = f"`objects refusals --clear {refusal.id}` undoes this"
    report(as_json, refusal, f"That thing is no longer taken for {thing.title}; {undo}.")


@corrections.command()
def refusals(
    ids: Annotated[list[int] | None, typer.Argument(metavar="[REFUSAL]...")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Drop those given, or all.")] = False,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """List what is never to be learned, or to be taken for an object."""
    if ids and not clear:
        raise InputError("Refusals are given only with --clear.")
    with open_database(db, config, "write" if clear else "read") as database:
        listed = database.clear_refusals(*ids or ()) if clear else database.refusals()
    if as_json or clear:
        report(as_json, listed, f"Cleared {counted(len(listed), 'refusal')}.")
    elif listed:
        rows = [
            (str(r.id), r.kind, minute_of(r.made_at), str(r.object), printable(r.name or ""))
            for r in listed
        ]
        print_table(("REFUSAL", "KIND", "MADE", "OBJECT", "NAME"), rows)
    else:
        say("Nothing is refused.")
