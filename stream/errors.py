"""The errors that users see. Each message is one sentence that names the cause."""

from collections.abc import Callable

type Report = Callable[[str], None]  # tells the user of trouble that does not end the run


class FoveateError(Exception):
    """A failure while running."""

    status = 1


class InputError(FoveateError, ValueError):
    """A bad argument, setting or file."""

    status = 2


def is_out_of_memory(error: BaseException) -> bool:
    """OpenCV has one type for all its errors, and C++'s own reaches Python as mere text."""
    if type(error).__module__ == "cv2":
        return "Insufficient memory" in str(error) or "bad_alloc" in str(error)
    return isinstance(error, MemoryError)
