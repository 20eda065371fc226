"""The error for an optional package that is not installed."""

import shlex
import sys

from foveate.stream.errors import InputError


def missing_extra(purpose: str, extra: str, package: str) -> InputError:
    """Gives a command that installs the package into the Python that is running.

    It names the package and not `foveate[extra]`, which pip would look for on PyPI.
    """
    command = shlex.join([sys.executable, "-m", "pip", "install", package])
    return InputError(f"{purpose} needs {package}, from the `{extra}` extra: {command}")
