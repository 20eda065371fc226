"""`foveate keys`."""

from pathlib import Path
from typing import Annotated

import typer

from foveate.commands.terminal import say
lazy from foveate.stream.keys import make_keys


def keys(folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new folder.")]) -> None:
    """Make the keys that nodes and subscribers need to talk across a network."""

    make_keys(folder)
    say(f"Made keys in {folder}. Copy all of it to each machine that runs a node.")
    say("A subscriber needs only subscriber.secret and node.public.")
