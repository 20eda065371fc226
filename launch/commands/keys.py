"""`foveate keys`."""

from pathlib import Path
from typing import Annotated

import typer

from foveate.commands.terminal import say


def keys(folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new folder.")]) -> None:
    """Make the keys that nodes and subscribers need to talk across a network."""
    from foveate.stream.keys import make_keys

    make_keys(folder)
    say(f"Made keys in {folder}. Copy all of it to each machine that runs a node.")
    say("A subscriber needs only subscriber.secret and node.public.")
