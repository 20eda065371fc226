"""Ranks every wish for a look, against one budget."""

from dataclasses import dataclass

from foveate.kernels.geometry.polygons import scaled
from foveate.nodes.budget import Budget
from foveate.nodes.recognition.tracking.tracks import Track
from foveate.nodes.settings.video import FEEDBACK_LAG, TICK
from foveate.stream.messages import Purpose, Request

_LOOKS = (15.0, 20, 40)  # each second, saved up, and after a cut
_SECOND_LOOKS = (2.4, 4, 4)  # those of them that may go to partial matches, which never run out
_AT_ONCE = 2  # in a 30th of a second
_RESTS = (0.12, 4.0)  # seconds between the looks at a track: the least and the most
_LONGEST_STRAIN = 0.4  # the most while it fits poorly
_LOOSE = 1.08  # times a track's size
_FIRM_REST = 8.0  # the most while a stored view's print vouches for it


@dataclass(slots=True)
class _Wish:
    asked: float  # when
    frame: int
    rest: float = _RESTS[0]
    strained: bool = False


class Scheduler:
    """Serves one scene, from a cut to the next."""

    def __init__(self, *, network: bool) -> None:
        self._network = network
        self._budget, self._second_looks = Budget(*_LOOKS), Budget(*_SECOND_LOOKS)
        self._wishes: dict[Track, _Wish] = {}
        self._frame = 0

    def hasten(self, track: Track) -> None:
        """Look at it again soon."""
        if wish := self._wishes.get(track):
            wish.rest = _RESTS[0]

    def plan(
        self,
        tracks: list[Track],
        hints: list[Request],
        now: float,
        elapsed: float,
        *,
        learning: bool,
        room: int | None = None,
    ) -> list[Request]:
        """`room` is how many fixations a frame has time for. These take up to half of it."""
        self._frame += 1
        self._budget.advance(elapsed)
        self._second_looks.advance(elapsed)
        self._wishes = {
            t: self._wishes.get(t) or _Wish(now, self._frame - FEEDBACK_LAG) for t in tracks
        }
        for track, wish in self._wishes.items():
            if track.strained and not wish.strained:
                wish.rest = _RESTS[0]
            wish.strained = track.strained
        # An answer takes some frames to come, whatever the frame rate.
        urgency = {
            track: (now - wish.asked + elapsed) / wish.rest
            for track, wish in self._wishes.items()
            if self._frame - wish.frame >= FEEDBACK_LAG or elapsed > _RESTS[0] / 2
        }
        due = sorted(
            (t for t in urgency if urgency[t] >= 1),
            key=lambda track: -urgency[track] * _weight(track),
        )
        most = min(round(_AT_ONCE * max(elapsed / TICK, 1)), int(self._budget.left))
        if room is not None:
            most = min(most, (room + self._frame % 2) // 2)
        requests = [self._ask(track, now, learning=learning) for track in due[:most]]
        if hints and len(requests) < most and self._second_looks.left >= 1:
            self._second_looks.left -= 1
            requests.append(hints[0])
        self._budget.left -= len(requests)
        return requests

    def _ask(self, track: Track, now: float, *, learning: bool) -> Request:
        wish = self._wishes[track]
        longest = _LONGEST_STRAIN if track.strained else _FIRM_REST if track.firm else _RESTS[1]
        patient = 4 if track.firm and not learning else 2.5
        wish.asked, wish.frame = now, self._frame
        wish.rest = min(wish.rest * patient, longest if track.object_id else _RESTS[1])
        # Print is cheaper to check than a mask is to make.
        printed = track.planar and (not self._network or (track.planar.held and not learning))
        purpose: Purpose = "check" if printed else "segment"
        # A little loose, so that a mask which has missed a part can gain it.
        return Request(purpose, scaled(track.extent, _LOOSE), track.key)


def _weight(track: Track) -> int:
    """What has no id gains most by a look, and what moves may not stay."""
    return (1 if track.object_id else 4) * (3 if track.moving else 1)
