"""`foveate` and `python -m foveate`: Ctrl-C is taken care of before anything slow is imported."""

import gc
import os
import signal
import sys
from typing import Any

_INTERRUPTED = 128 + signal.SIGINT


def main() -> None:
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    def unraisable(report: Any) -> None:
        """Python prints an interrupt that lands in a finalizer or an exit handler, and goes on."""
        if report.exc_type is KeyboardInterrupt:
            os._exit(_INTERRUPTED)
        sys.__unraisablehook__(report)

    try:
        sys.unraisablehook = unraisable
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, interrupt)
        from foveate import cli

        cli.main()
    except BaseException as error:
        # A library that is interrupted while it loads may raise an error of its own.
        if interrupted or isinstance(error, KeyboardInterrupt):
            sys.exit(_INTERRUPTED)
        raise
    finally:
        gc.freeze()  # Python's last collections take a tenth of a second, and save nothing


if __name__ == "__main__":
    main()
