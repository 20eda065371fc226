"""Flow by credit: a frame may leave only with the feedback of an earlier one."""

from collections import deque

from foveate.stream.messages import Feedback


class Credit:
    """Keeps at most `lag` frames in flight, and gives frame k the feedback of frame k − lag."""

    def __init__(self, lag: int) -> None:
        self._returned = deque(Feedback() for _ in range(lag))
        self._flying: deque[int] = deque()

    @property
    def available(self) -> bool:
        return bool(self._returned)

    @property
    def in_flight(self) -> int:
        return len(self._flying)

    def spend(self, sequence: int) -> Feedback:
        """The feedback for the frame that leaves under this number."""
        self._flying.append(sequence)
        return self._returned.popleft()

    def settle(self, sequence: int, feedback: Feedback | None) -> int:
        """Note that a parcel came back. Returns how many frames it overtook, which are lost."""
        lost = 0
        while self._flying and self._flying[0] <= sequence:
            if self._flying.popleft() == sequence and feedback is not None:
                self._returned.append(feedback)
            else:
                self._returned.append(Feedback())
                lost += 1
        return lost
