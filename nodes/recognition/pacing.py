"""How many fixations a live frame may have, so that the next frame need not wait for them.

This is the one allowance that runs on the computer's clock. A replay does not use it.
"""

from foveate.nodes.settings.video import TICK

_FADING = 0.95  # share of the highest cost that is remembered after each further fixation
_SHARE = 1.3  # of the time between frames; two stages share the work, and run side by side


class Pacing:
    """Serves one scene, from a cut to the next. Its first fixations are assumed to be costly."""

    def __init__(self) -> None:
        self._cost = TICK

    def note(self, seconds: float) -> None:
        """What it took to describe and examine one fixation."""
        self._cost = max(seconds, _FADING * self._cost)

    def room(self, elapsed: float) -> int:
        return max(int(_SHARE * elapsed / self._cost), 1)
