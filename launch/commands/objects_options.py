"""What the commands that look into a database share."""

from pathlib import Path
from typing import Annotated

import typer

from foveate.commands.options import database_path
lazy from foveate.database import Database
lazy from foveate.nodes.database.location import Mode

JsonOption = Annotated[bool, typer.Option("--json", help="Write JSON, for programs.")]
ObjectArgument = Annotated[str, typer.Argument(metavar="OBJECT", help="An id or a name.")]


def open_database(db: Path | None, config: Path | None, mode: Mode) -> Database:
    return Database(database_path(db), mode=mode, settings=config)
