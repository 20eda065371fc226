"""`foveate prepare`."""

from foveate.commands.options import ConfigOption
from foveate.commands.terminal import say
lazy from foveate import preparing
lazy from foveate.settings import load_settings


def prepare(config: ConfigOption = None) -> None:
    """Fetch the network's weights and compile the kernels, so that no later run waits for them."""

    settings = load_settings(config)
    say("Preparing. The first time, this takes a minute or more.")
    weights = preparing.prepare(settings)
    say(
        f"Ready. The weights are in {weights.parent}." if weights else "Ready, without the network."
    )
