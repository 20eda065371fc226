"""The errors that users see. Each message is one sentence that names the cause."""

from collections.abc import Callable
from typing import TypeAlias

Report: TypeAlias = Callable[[str], None]  # tells the user of trouble that does not end the run


class FoveateError(Exception):
    """A failure while running."""

    status = 1


class InputError(FoveateError, ValueError):
    """A bad argument, setting or file."""

    status = 2
