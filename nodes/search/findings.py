"""What a search gives."""

from dataclasses import dataclass, field, replace

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import project


@dataclass(frozen=True, slots=True, eq=False)
class Match:
    """A stored view, placed in a picture."""

    object_id: int
    view_id: int
    pose: Array  # from the view to the picture
    outline: Array  # (K, 2), pixels of the picture
    confidence: float
    stored: Array  # (N, 2), the paired keypoints in the view
    live: Array  # (N, 2), and in the picture

    def moved(self, pose: Array) -> Match:
        """The same match in the picture to which `pose` takes this one."""
        outline, live = project(pose, self.outline), project(pose, self.live)
        return replace(self, pose=pose @ self.pose, outline=outline, live=live)


@dataclass(frozen=True, slots=True)
class Findings:
    """Each list has its most confident match first."""

    matches: list[Match] = field(default_factory=list)  # verified, one for each copy
    hints: list[Match] = field(default_factory=list)  # partial or unclear: worth a second look
    refuted: list[Match] = field(default_factory=list)  # the same pattern, but another object
    finished: bool = True  # False if promising poses were left untried
    comparisons: int = 0  # pairs of descriptors that exact matching compared, up to its stop

    def moved(self, pose: Array) -> Findings:
        kinds = self.matches, self.hints, self.refuted
        matches, hints, refuted = ([match.moved(pose) for match in kind] for kind in kinds)
        return replace(self, matches=matches, hints=hints, refuted=refuted)
