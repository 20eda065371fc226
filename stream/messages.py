"""What passes between the stages, in the order that it travels.

Capture attaches recognition's feedback to a later frame, so the four stages form a ring.
"""

from typing import Any, Literal

import numpy as np
from msgspec import Struct, field
from msgspec.structs import force_setattr

from foveate.stream.results import Result

type Array = np.ndarray[Any, Any]
type Purpose = Literal["explore", "check", "segment"]


class Showing(Struct, frozen=True):
    """What the viewer wants beside some of the results. None of it changes a result."""

    period: float  # seconds between the frames that are shown; the others cost nothing
    layers: bool = False
    explained: tuple[int, ...] | None = ()  # the objects to give evidence for; None for all


class Controls(Struct, frozen=True):
    """What a user can change during a run."""

    learn: bool = True
    find: str | None = None  # the name or id of an object to bias attention towards
    steps: int | None = None  # while a paced file is paused, the steps asked for so far
    filming: bool = False  # return every frame's picture
    showing: Showing | None = None  # capture leaves it on only those frames that are due

    @property
    def picture(self) -> bool:
        """Whether a frame with these controls returns its picture."""
        return self.filming or self.showing is not None


class Request(Struct):
    """A place that recognition wants to see again."""

    purpose: Purpose
    outline: Array  # (K, 2)
    track: int = 0  # its key


class Feedback(Struct):
    """What recognition knew after one frame."""

    frame: int = -1
    followed: list[Array] | None = []  # None after a resting frame, as they are the same
    requests: list[Request] = []
    edition: int = 0  # rises when another process adds to the database
    target: Array | None = None  # what the object to find looks like
    objects: int = 0  # in view
    room: int | None = None  # the most fixations that a live frame has time for


class Header(Struct, frozen=True):
    """What ROS pairs a detection with its picture by: a bag's own, or a live frame's date."""

    nanoseconds: int  # since 1970
    frame_id: str = "camera"


class CameraInfo(Struct, frozen=True):
    """A calibration that comes with the frames, in the terms of ROS's `sensor_msgs/CameraInfo`."""

    width: int
    height: int
    k: tuple[float, ...]  # the camera matrix, by rows
    d: tuple[float, ...] = ()
    distortion_model: str = "plumb_bob"

    def __post_init__(self) -> None:
        """ROS and OpenCV give arrays."""
        for name in "k", "d":
            force_setattr(self, name, tuple(np.ravel(getattr(self, name)).astype(float).tolist()))


class Frame(Struct):
    number: int
    time: float
    image: Array  # upright, BGR, uint8
    captured: float | None = None  # the system's monotonic clock, for a live source
    dropped: int = 0
    feedback: Feedback = field(default_factory=Feedback)
    controls: Controls = field(default_factory=Controls)
    size: tuple[int, int] | None = None  # its own, if capture has halved the image
    header: Header | None = None
    source: str | None = None  # its name, without any password
    fingerprint: str | None = None  # of a recording, by which the history knows it again
    date: float | None = None  # seconds since 1970: a recording's own, if it has one
    depth: Array | None = None  # uint16 millimetres, 0 where unknown; of the frame's own size
    camera_info: CameraInfo | None = None


class Scene(Struct):
    """A frame at the working size, and how it moved. Later messages are in its pixels."""

    picture: Array
    size: tuple[int, int]  # of the frame itself
    previous: int  # the frame that `flow` and `camera` start from; -1 after a cut
    flow: Array  # (rows, columns, 2), stretched over the picture
    camera: Array  # (3, 3), the pose that most of the picture followed
    elapsed: float  # seconds since the last frame, within the bounds that budgets allow for
    saliency: Array | None = None  # for the viewer's layers
    resting: bool = False  # the picture has long been the same, so it is not tracked or searched


class Fixation(Struct):
    """A place to look: one that saliency chose, or one that recognition asked for."""

    purpose: Purpose
    x: float
    y: float
    radius: float
    features: Array  # the pre-attentive vector
    track: int = 0
    fresh: bool = True  # the place has changed lately, or was seldom seen, so it may be learned
    winning_map: Array | None = None
    outline: Array | None = None
    proposal: float = 0.0  # the score of the proposal that led here, if one did
    coarse: bool = False  # its keypoints are found without doubling the picture


class Attended(Struct):
    frame: Frame  # its image is empty unless more is needed than the scene's picture
    scene: Scene
    fixations: list[Fixation]


class Region(Struct):
    """The shape around a fixation, with its keypoints."""

    fixation: Fixation
    outline: Array
    table: Array
    descriptors: Array
    # These three are for the purpose "segment" only.
    objectness: float = 0.0  # the expected overlap of the outline with one whole thing
    person: float = 0.0  # the chance that it is part of a person
    embeddings: dict[str, Array] = {}
    seconds: float = 0.0  # that it took to describe


class Described(Struct):
    frame: Frame  # its image is empty unless the result needs it
    scene: Scene
    regions: list[Region]
    # A live frame may go ahead "early", so that its result need not wait for its "late" regions.
    part: Literal["whole", "early", "late"] = "whole"


class Evidence(Struct):
    """Why a track has its id: pairs of keypoints in a stored view and in this frame."""

    track: int
    view: int
    stored: Array  # (N, 2), pixels of the view's image
    live: Array  # (N, 2)


class Layers(Struct):
    """The stages' inner results for one frame."""

    saliency: Array  # uint8, smaller than the frame and stretched over all of it
    masks: list[Array]  # a (K, 2) polygon for each region
    keypoints: Array  # (N, 5): x, y, scale, angle, response


class Inspection(Struct):
    """The answer to a `Showing`, in the result's coordinates."""

    asked: Showing
    layers: Layers | None = None
    evidence: list[Evidence] = []


class Recognized(Struct):
    result: Result
    feedback: Feedback | None  # None while the frame's regions are still to come
    picture: Array | None = None  # BGR, of the result's size
    inspection: Inspection | None = None
    learning_paused: str | None = None  # why nothing can be stored just now
    header: Header | None = None  # the frame's, added as the result leaves the ring
    notices: list[str] = []  # for the user, each given once
