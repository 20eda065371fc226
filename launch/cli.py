"""The command line: the table of commands, and how errors reach the user."""

import errno
import sys
from importlib import import_module
from typing import Annotated
lazy from importlib import metadata

import typer

from foveate.commands.terminal import say
from foveate.stream.errors import FoveateError, InputError, is_out_of_memory

# Each is a function, or a `typer.Typer` of subcommands, in the module of the same name.
COMMANDS = (
    "demo",
    "run",
    "attend",
    "teach",
    "recognize",
    "search",
    "objects",
    "history",
    "evaluate",
    "node",
    "ros",
    "keys",
    "prepare",
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print("foveate", metadata.version("foveate"))
        raise typer.Exit


def _foveate(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Learn and recognize objects in video, in real time."""


def build_app() -> typer.Typer:
    app = typer.Typer(
        name="foveate",
        callback=_foveate,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in COMMANDS:
        command = getattr(import_module(f"foveate.commands.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main() -> None:
    try:
        build_app()(prog_name="foveate")
    except FoveateError as error:
        say(str(error), style="red")
        sys.exit(error.status)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        say(f"{where}{error.strerror or error}.", style="red")
        bad_name = error.errno in (errno.ENAMETOOLONG, errno.ELOOP)
        sys.exit(InputError.status if bad_name else FoveateError.status)
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        say("There is not enough memory.", style="red")
        sys.exit(FoveateError.status)
