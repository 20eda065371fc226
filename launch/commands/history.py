"""`foveate history`: when and where objects were in view."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from foveate.commands.listing import clock, date_of, print_json, print_line, print_visits
from foveate.commands.objects_options import JsonOption, open_database
from foveate.commands.options import ConfigOption, DbOption, option
from foveate.commands.terminal import counted, say
from foveate.overwriting import refuse_overwrite
from foveate.stream.errors import InputError
lazy from foveate.database import Database
lazy from foveate.nodes.database.packing import unpack_picture
lazy from foveate.nodes.database.sheet import check_suffix, save_sheet
lazy from foveate.nodes.database.visits import Visit

_TABLE, _JSON = 20, 1000  # visits that each form lists, unless --limit says otherwise


def history(
    key: Annotated[
        str | None, typer.Argument(metavar="[OBJECT]", help="An id or a name. Default: all.")
    ] = None,
    camera: Annotated[str | None, option("--camera", "NAME", "Only this camera's.")] = None,
    since: Annotated[
        str | None, option("--since", "DATE", "Ended at or after this, as '2026-05-04 18:00'.")
    ] = None,
    until: Annotated[str | None, option("--until", "DATE", "Ended at or before this.")] = None,
    limit: Annotated[
        int | None, option("--limit", "N", f"Default: {_TABLE}, or {_JSON} as JSON. 0 lists all.")
    ] = None,
    picture: Annotated[
        Path | None, option("--picture", "FILE", "Save where OBJECT was last seen, as PNG or JPEG.")
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Erase the visits and pictures.")] = False,
    clear_pictures: Annotated[
        bool, typer.Option("--clear-pictures", help="Erase only the pictures.")
    ] = False,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """List visits, newest first."""
    if clear or clear_pictures:
        if any(given is not None for given in (camera, since, until, limit, picture)):
            raise InputError("Clearing takes an OBJECT or none, and no option that selects visits.")
        with open_database(db, config, "write") as database:
            keys = [] if key is None else [key]
            count = database.clear_history(*keys, pictures_only=not clear)
        say(f"Erased {counted(count, 'visit' if clear else 'picture')}.")
        if as_json:
            print_json({"erased": count})
        return
    if picture and key is None:
        raise InputError("--picture needs an OBJECT.")
    if limit is not None and limit < 0:
        raise InputError("--limit must be 0 or more.")
    most = (_JSON if as_json else _TABLE) if limit is None else limit or None
    with open_database(db, config, "read") as database:
        thing = None if key is None else database.get(key)
        visits = database.history(
            key, camera=camera, since=_date(since), until=_date(until), limit=most and most + 1
        )
        filtered = (camera, since, until) != (None, None, None)
        if as_json:
            print_json(visits[:most])
        elif not visits:
            of = f" of {thing.title}" if thing else ""
            print_line(f"The history has no {'such ' * filtered}visit{of}.")
        else:
            if thing:
                print_line(f"{_answer(visits[0])}{' (of those asked for)' * filtered}.")
                print()
            print_visits(visits[:most])
        if most and len(visits) > most:
            say(f"These are the newest {most:,}; --limit 0 lists all.")
        if picture and thing:
            refuse_overwrite([picture], [database.path, config])
            _save_picture(database, thing.id, picture)


def _date(text: str | None) -> float | None:
    try:
        return None if text is None else datetime.fromisoformat(text).timestamp()
    except ValueError:
        raise InputError(
            f"{text!r} is not a date such as 2026-05-04 or '2026-05-04 18:00'."
        ) from None


def _answer(visit: Visit) -> str:
    who = f'"{visit.name}"' if visit.name else f"Object {visit.id}"
    return f"{who} was last seen {_circumstances(visit)}"


def _circumstances(visit: Visit) -> str:
    parts = [] if visit.at is None else ["on {} at {}".format(*date_of(visit.at).split())]
    if visit.camera:
        parts.append(f'by the camera "{visit.camera}"')
    if visit.at is None:
        parts.append(f"{clock(visit.end)} into {visit.source or 'frames that have no date'}")
    elif visit.source and not visit.camera:
        parts.append(f"in {visit.source}")
    if visit.position:
        right, down, ahead = visit.position
        parts.append(
            f"{ahead:.2f} m ahead, {abs(right):.2f} m {'left' if right < 0 else 'right'} "
            f"and {abs(down):.2f} m {'up' if down < 0 else 'down'}"
        )
    return ", ".join(parts)


def _save_picture(database: Database, object_id: int, file: Path) -> None:
    check_suffix(file, "picture")
    seen = database.last_seen_picture(object_id)
    if seen is None or (image := unpack_picture(seen.jpeg)) is None:
        raise InputError(
            f"There is no picture of {database.get(object_id).title}. A run keeps one when it sees "
            "a named object, if it has the network's weights and database.last_seen_pictures is on."
        )
    save_sheet(image, file)
    say(f"Saved {file}, taken {_circumstances(seen.visit)}.")
