"""`foveate objects`: look at and edit the database."""

from pathlib import Path
from typing import Annotated

import typer
lazy from msgspec.structs import asdict

from foveate.commands.listing import origin, print_json, print_objects, print_table
from foveate.commands.options import ConfigOption, DbOption, database_path
from foveate.commands.terminal import counted, printable, say
from foveate.overwriting import refuse_overwrite
from foveate.stream.errors import InputError
lazy from foveate.database import Database
lazy from foveate.nodes.database.location import Mode
lazy from foveate.nodes.database.sheet import check_suffix, save_sheet
lazy from foveate.nodes.database.transfer import import_into, open_import

objects = typer.Typer(
    help="List, name, merge, forget, export and import objects.", no_args_is_help=True
)

JsonOption = Annotated[bool, typer.Option("--json", help="Write JSON, for programs.")]
ObjectArgument = Annotated[str, typer.Argument(metavar="OBJECT", help="An id or a name.")]
FileArgument = Annotated[Path, typer.Argument(metavar="FILE")]


@objects.command("list")
def list_objects(
    db: DbOption = None, config: ConfigOption = None, as_json: JsonOption = False
) -> None:
    """List every object."""
    with _open(db, config, "read") as database:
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

    with _open(db, config, "read") as database:
        thing = database.get(key)
        aliases = database.aliases(thing.id)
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
        print_json(asdict(thing) | {"aliases": aliases, "view_details": views})
        return
    print_objects([thing])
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
    with _open(db, config, "write") as database:
        thing = database.rename(key, name)
    outcome = "has no name now" if remove else f'is now called "{thing.name}"'
    _report(as_json, thing, f"Object {thing.id} {outcome}.")


@objects.command()
def merge(
    key: ObjectArgument,
    into: Annotated[str, typer.Argument(metavar="INTO", help="The object whose id stays.")],
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make two objects one, with the views of both."""
    with _open(db, config, "write") as database:
        old = database.get(key)
        thing = database.merge(key, into, report=say)
    _report(as_json, thing, f"Merged {old.title} into {thing.title}.")


@objects.command()
def forget(
    keys: Annotated[list[str], typer.Argument(metavar="OBJECT...", help="Ids or names.")],
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Erase objects and their pictures."""
    with _open(db, config, "write") as database:
        things = database.forget(*keys)
    _report(as_json, things, f"Forgot {', '.join(thing.title for thing in things)}.")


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

    with _open(db, config, "read") as database:
        refuse_overwrite([file], [database.path, config])
        check_suffix(file)
        save_sheet(database.sheet(*keys or ()), file)
    say(f"Drew the contact sheet {file}.")


@objects.command()
def export(
    file: FileArgument,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write every object to one portable file."""
    with _open(db, config, "read") as database:
        refuse_overwrite([file], [database.path, config])
        count = database.export(file)
    _report(as_json, {"objects": count}, f"Exported {counted(count, 'object')} to {file}.")


@objects.command("import")
def import_objects(
    file: FileArgument,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add the objects of an export, or of another database."""

    # In this order, so that a bad file does not leave a new, empty database behind.
    with open_import(file) as source, _open(db, config, "create") as database:
        report = import_into(database.store, source)
    lines = [
        f"Imported {counted(report.added, 'new object')} and {counted(report.views, 'view')}; "
        f"{counted(report.joined, 'object')} joined one that was there already."
    ]
    for new, ours in report.twins:
        lines.append(f"Objects {new} and {ours} share a view; merge them if they are one thing.")
    _report(as_json, report, *lines)


def _open(db: Path | None, config: Path | None, mode: Mode) -> Database:

    return Database(database_path(db), mode=mode, settings=config)


def _report(as_json: bool, value: object, *sentences: str) -> None:
    if as_json:
        print_json(value)
    else:
        for sentence in sentences:
            say(sentence)
