"""An allowance of work. It runs on the source's own clock, so that load changes no replay."""


class Budget:
    """A token bucket. It starts with `at_first`, and refills until it holds `saved`."""

    def __init__(self, each_second: float, saved: float, at_first: float) -> None:
        self._each_second, self._saved = each_second, saved
        self.left = at_first

    def advance(self, seconds: float) -> None:
        if self.left < self._saved:
            self.left += self._each_second * seconds
