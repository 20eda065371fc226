"""Flow by credit: a frame may leave only with the feedback of an earlier one."""

from collections import deque

from foveate.stream.messages import Controls, Feedback


class Credit:
    """Keeps at most `lag` frames in flight, and gives frame k the answer to frame k − lag."""

    def __init__(self, lag: int, controls: Controls) -> None:
        self._answers = deque((Feedback(), controls) for _ in range(lag))
        self._flying: deque[int] = deque()

    @property
    def available(self) -> bool:
        return bool(self._answers)

    @property
    def in_flight(self) -> int:
        return len(self._flying)

    def spend(self, sequence: int) -> tuple[Feedback, Controls]:
        """What to attach to the frame that leaves in the envelope of this number."""
        self._flying.append(sequence)
        return self._answers.popleft()

    def settle(self, sequence: int, feedback: Feedback | None, controls: Controls) -> int:
        """Note that an envelope came back. Returns how many frames that proves lost."""
        lost = 0
        while self._flying and self._flying[0] <= sequence:
            if self._flying.popleft() == sequence and feedback is not None:
                self._answers.append((feedback, controls))
            else:
                self._answers.append((Feedback(), controls))
                lost += 1
        return lost
