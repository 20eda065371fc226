"""The errors that users see. Each message is one sentence that names the cause."""


class FoveateError(Exception):
    """A failure while running."""

    status = 1


class InputError(FoveateError, ValueError):
    """A bad argument, setting or file."""

    status = 2
