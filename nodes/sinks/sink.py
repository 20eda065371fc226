"""What every sink has in common."""

from abc import ABC, abstractmethod
from typing import Self

from foveate.stream.messages import Recognized


class Sink(ABC):
    """Checks its path when it is made, and touches the disk only at the first result."""

    @abstractmethod
    def write(self, recognized: Recognized) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
