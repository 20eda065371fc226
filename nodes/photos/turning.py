"""Teaching from a short video of a thing being turned: follow it, and keep each new side."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.boxes import box_of
from foveate.kernels.geometry.polygons import area, iou
from foveate.kernels.motion.pyramids import ColourPyramid
from foveate.nodes.database.view import View
from foveate.nodes.features.embedding import similarity
from foveate.nodes.features.segmentation import MOST_PERSON, Segment, Segmenter
from foveate.nodes.photos.teach import checked_box, outlined_view
from foveate.nodes.photos.things import find_subject, settled_segment
from foveate.nodes.recognition.tracking.mask import MaskTracker
from foveate.nodes.scenes import is_clipped, working_size
from foveate.nodes.settings import StageSettings
from foveate.nodes.settings.source import SourceSettings
from foveate.stream.errors import FoveateError, InputError, Report
from foveate.stream.messages import Scene
lazy from foveate.nodes.capture.sources.source import play
lazy from foveate.nodes.capture.sources.video import open_file

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".3gp"}
)
LONGEST = 120  # seconds
COVERED = 0.84  # the similarity to a kept view from which a mask shows nothing new
_EVERY = 0.2  # seconds between masks
_FIRST_SECONDS = 3.0  # in which the subject must show, so that a later passer-by is not taught
_MIDDLE = 0.1  # of each side: where the middle of a picture begins
_LEAST_OBJECTNESS = 0.5  # for a mask to count as the followed thing
_ROOMY = 0.12  # of each side: a second box, in which a mask can grow back from a part
_SHRUNK, _GROWN = 0.65, 1.6  # of the last mask's area: beyond these lie a part, or a neighbour too
_RECENT, _WHOLE = 5, 0.85  # masks, and the share of their largest area that a whole one has
_SAME_PLACE = 0.5  # intersection over union with the followed outline
_TURNED = 0.6  # the least similarity of one mask to the next
_FOUND_AGAIN = 0.75  # the least similarity to a kept view, for a mask in another place


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def study_video(
    path: Path, box: Sequence[float] | None, settings: StageSettings, report: Report
) -> list[View]:
    """Views of the video's subject, or of the thing in `box` in its first frame."""
    segmenter = Segmenter(settings)
    if not segmenter.network:
        raise InputError(f"{path} cannot be taught without the network; give photos instead.")
    views: list[View] = []
    areas: deque[float] = deque(maxlen=_RECENT)
    for picture, thing in _follow(_frames(path, report), box, segmenter, settings, views):
        areas.append(area(thing.outline))
        partial = areas[-1] < _WHOLE * max(areas) or is_clipped(thing.outline, picture)
        if views and (partial or _best_similarity(thing, views) >= COVERED):
            continue
        views.append(outlined_view(picture, thing.outline, segmenter, settings, thing.embeddings))
        if len(views) > settings.video.most_views:
            del views[_most_redundant(views)]
    if not views:
        raise InputError(f"No object stands out at the start of {path}; give a box round it.")
    return views


def _frames(path: Path, report: Report) -> Iterator[tuple[float, Array]]:

    too_long = InputError(f"{path} is too long to teach from: the limit is {LONGEST} seconds.")
    try:
        with closing(open_file(path, str(path), SourceSettings(), report)) as feed:
            if feed.total and feed.rate and feed.total / feed.rate > LONGEST:
                raise too_long
            for time, shot in play(feed, None):
                if time > LONGEST:  # not every file states its length
                    raise too_long
                yield time, shot.image
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except FoveateError as error:
        raise InputError(str(error)) from None


def _follow(
    frames: Iterable[tuple[float, Array]],
    box: Sequence[float] | None,
    segmenter: Segmenter,
    settings: StageSettings,
    kept: list[View],
) -> Iterator[tuple[Array, Segment]]:
    """The subject's masks, each with its picture. The `kept` views find it again once lost."""
    followed: tuple[MaskTracker, Segment] | None = None
    due = 0.0
    for time, image in frames:
        picture = working_size(image, settings.video)
        pyramid = ColourPyramid(picture)
        if followed:
            followed[0].follow(_still_scene(picture), pyramid)
        if time < due:
            continue
        due = time + _EVERY - 1e-3
        if followed:
            thing = _next_mask(segmenter, picture, followed[0].outline, followed[1], kept)
        elif box is not None:
            bounds = checked_box(box, image) * picture.shape[1] / image.shape[1]
            if not (thing := find_subject(segmenter, picture, np.rint(bounds).astype(int))):
                raise InputError("No object stands out in that box in the video's first frame.")
        elif time <= _FIRST_SECONDS:
            thing = _subject(segmenter, picture)
        else:
            return
        if thing:
            velocity = followed[0].velocity if followed and followed[0].held else None
            followed = MaskTracker(thing.outline, pyramid, velocity), thing
            yield picture, thing


def _subject(segmenter: Segmenter, picture: Array) -> Segment | None:
    """What runs out of the picture is the table or the arm, so the middle gets a second try."""
    width, height = picture.shape[1::-1]
    for inset in 0.0, _MIDDLE:
        bounds = np.array([inset, inset, 1 - inset, 1 - inset]) * (width, height, width, height)
        thing = find_subject(segmenter, picture, bounds.astype(int))
        if thing and thing.person <= MOST_PERSON and not is_clipped(thing.outline, picture):
            return thing
    return None


def _next_mask(
    segmenter: Segmenter, picture: Array, outline: Array, last: Segment, kept: list[View]
) -> Segment | None:
    """The whole thing where the tracker has it or, failing that, one that looks like it."""
    box = box_of(outline).clip(0, picture.shape[1::-1] * 2)
    sides = box[2:] - box[:2]
    boxes = [box, box + np.r_[-sides, sides] * _ROOMY] if sides.min() > 1 else []
    fitting = [
        thing
        for thing in (settled_segment(segmenter, picture, each) for each in boxes)
        if thing
        and thing.objectness >= _LEAST_OBJECTNESS
        and thing.person <= max(MOST_PERSON, last.person)
        and _SHRUNK <= area(thing.outline) / area(last.outline) <= _GROWN
        and iou(thing.outline, outline) >= _SAME_PLACE
        and similarity(thing.embeddings, last.embeddings) >= _TURNED
    ]
    if fitting:
        return max(fitting, key=lambda thing: thing.objectness * area(thing.outline) ** 0.5)
    thing = _subject(segmenter, picture)
    return thing if thing and _best_similarity(thing, kept) >= _FOUND_AGAIN else None


def _still_scene(picture: Array) -> Scene:
    """No motion is measured: a thing that is being shown is slow enough for its colours alone."""
    size = picture.shape[1], picture.shape[0]
    return Scene(picture, size, 0, np.zeros((2, 2, 2), np.float32), np.eye(3), 0.0)


def _best_similarity(thing: Segment | View, views: list[View]) -> float:
    return max(float(similarity(thing.embeddings, view.embeddings)) for view in views)


def _most_redundant(views: list[View]) -> int:
    """Dropping this, and not the newest, leaves room for the sides that a video shows last."""
    return max(
        range(1, len(views)), key=lambda i: _best_similarity(views[i], views[:i] + views[i + 1 :])
    )
