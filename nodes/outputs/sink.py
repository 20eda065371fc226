"""What every sink has in common."""

from abc import abstractmethod

from foveate.stream.closing import Closing
from foveate.stream.messages import Recognized


class Sink(Closing):
    """Checks its path when it is made, and touches the disk only at the first result."""

    @abstractmethod
    def write(self, recognized: Recognized) -> None: ...
