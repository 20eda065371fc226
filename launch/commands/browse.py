"""`foveate objects browse`."""

import signal
from contextlib import suppress

from foveate.commands.options import ConfigOption, DbOption, database_path
from foveate.commands.terminal import say
lazy from foveate.viewer import browsing


def browse(db: DbOption = None, config: ConfigOption = None) -> None:
    """Look at, name and tidy the objects in a browser, with no camera."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with browsing.browse(database_path(db), settings=config) as page, suppress(KeyboardInterrupt):
        say(f"Viewer: {page.address}")
        say("Press Ctrl-C to end.")
        page.wait()
