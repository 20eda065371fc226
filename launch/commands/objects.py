"""`foveate objects`: look at and edit the database."""

from pathlib import Path
from typing import Annotated

import typer
lazy from msgspec.structs import asdict

from foveate.commands.browse import browse
from foveate.commands.corrections import corrections
from foveate.commands.listing import origin, print_json, print_objects, print_table, report
from foveate.commands.objects_options import JsonOption, ObjectArgument, open_database
from foveate.commands.options import ConfigOption, DbOption
from foveate.commands.terminal import counted, printable, say
from foveate.overwriting import refuse_overwrite
from foveate.stream.errors import InputError
lazy from foveate.nodes.database.sheet import check_suffix, save_sheet
lazy from foveate.nodes.database.transfer import import_into, open_import

objects = typer.Typer(help="List, name, correct, export and import objects.", no_args_is_help=True)

FileArgument = Annotated[Path, typer.Argument(metavar="FILE")]


@objects.command("list")
def list_objects(
    db: DbOption = None, config: ConfigOption = None, as_json: JsonOption = False
) -> None:
    """List every object."""
    with open_database(db, config, "read") as database:
        things = database.objects()
    if as_json:
        print_json(things)
    elif things:
        print_objects(things)
    else:
        say("The database has no objects yet.")


@objects.command()
def show(
    key: ObjectArgument,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show one object and its views."""

    with open_database(db, config, "read") as database:
        thing = database.get(key)
        aliases, size = database.aliases(thing.id), database.size(thing.id)
        names = {merge.id: merge.name for merge in database.store.merges().values() if merge.name}
        views = [
            {
                "id": view_id,
                "width": view.image.shape[1],
                "height": view.image.shape[0],
                "keypoints": len(view.keypoints),
                "taught": view.taught,
            }
            for view_id, view in database.views(thing.id).items()
        ]
    if as_json:
        print_json(asdict(thing) | {"aliases": aliases, "view_details": views, "size": size})
        return
    print_objects([thing])
    if size:
        print(f"\nLongest side: {size.metres:.3g} m, {'measured' if size.measured else 'given'}")
    if merged := [f'{old} ("{names[old]}")' if old in names else str(old) for old in aliases]:
        print("\nMerged into it:", printable(", ".join(merged)))
    print()
    print_table(
        ("VIEW", "WIDTH", "HEIGHT", "KEYPOINTS", "ORIGIN"),
        [(*map(str, numbers), origin(taught)) for *numbers, taught in map(dict.values, views)],
    )


@objects.command()
def rename(
    key: ObjectArgument,
    name: Annotated[str | None, typer.Argument(metavar="NAME")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take its name away.")] = False,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Name an object."""
    if remove == (name is not None):
        raise InputError("Give either a NAME or --remove.")
    with open_database(db, config, "write") as database:
        thing = database.rename(key, name)
    outcome = "has no name now" if remove else f'is now called "{thing.name}"'
    report(as_json, thing, f"Object {thing.id} {outcome}.")


@objects.command()
def merge(
    key: ObjectArgument,
    into: Annotated[str, typer.Argument(metavar="INTO", help="The object whose id stays.")],
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make two objects one, with the views of both."""
    with open_database(db, config, "write") as database:
        old = database.get(key)
        thing = database.merge(key, into, report=say)
    report(as_json, thing, f"Merged {old.title} into {thing.title}.")


@objects.command()
def forget(
    keys: Annotated[list[str], typer.Argument(metavar="OBJECT...", help="Ids or names.")],
    never_again: Annotated[
        bool, typer.Option("--never-again", help="And do not learn them again.")
    ] = False,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Erase objects and their pictures."""
    with open_database(db, config, "write") as database:
        things = database.forget(*keys, never_again=never_again)
    titles = ", ".join(thing.title for thing in things)
    report(as_json, things, f"Forgot {titles}{', for good' * never_again}.")


@objects.command()
def size(
    key: ObjectArgument,
    metres: Annotated[float | None, typer.Argument(metavar="METRES")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take its size away.")] = False,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record an object's longest side, from which it gets a position without depth."""
    if remove == (metres is not None):
        raise InputError("Give either METRES or --remove.")
    with open_database(db, config, "write") as database:
        database.set_size(key, metres)
        thing, stored = database.get(key), database.size(key)
    outcome = f"is {metres:g} m" if metres else "is unknown now"
    report(as_json, asdict(thing) | {"size": stored}, f"The size of {thing.title} {outcome}.")


@objects.command()
def sheet(
    file: FileArgument,
    keys: Annotated[
        list[str] | None, typer.Argument(metavar="[OBJECT]...", help="Draw all views of these.")
    ] = None,
    db: DbOption = None,
    config: ConfigOption = None,
) -> None:
    """Draw a contact sheet of every object, as PNG or JPEG."""

    with open_database(db, config, "read") as database:
        refuse_overwrite([file], [database.path, config])
        check_suffix(file)
        save_sheet(database.sheet(*keys or ()), file)
    say(f"Drew the contact sheet {file}.")


@objects.command()
def export(
    file: FileArgument,
    no_history: Annotated[
        bool, typer.Option("--no-history", help="Leave out the visits and last-seen pictures.")
    ] = False,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write every object to one portable file."""
    with open_database(db, config, "read") as database:
        refuse_overwrite([file], [database.path, config])
        count = database.export(file, history=not no_history)
    report(as_json, {"objects": count}, f"Exported {counted(count, 'object')} to {file}.")


@objects.command("import")
def import_objects(
    file: FileArgument,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add the objects of an export, or of another database."""

    # In this order, so that a bad file does not leave a new, empty database behind.
    with open_import(file) as source, open_database(db, config, "create") as database:
        done = import_into(database.store, source)
    lines = [
        f"Imported {counted(done.added, 'new object')} and {counted(done.views, 'view')}; "
        f"{counted(done.joined, 'object')} joined one that was there already."
    ]
    for new, ours in done.twins:
        lines.append(f"Objects {new} and {ours} share a view; merge them if they are one thing.")
    report(as_json, done, *lines)


objects.command()(browse)
objects.add_typer(corrections)
