"""An allowance of work. It counts frames, not seconds, so that load changes no replay."""


class Budget:
    def __init__(self, each_frame: float, saved: float, at_first: float) -> None:
        self._each_frame, self._saved = each_frame, saved
        self.left = at_first

    def advance(self) -> None:
        if self.left < self._saved:
            self.left += self._each_frame
