"""Making a view from a photo that the user gives."""

from collections.abc import Sequence

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.attention.models import look
from foveate.kernels.geometry.homography import as_points, rectangle
from foveate.kernels.geometry.polygons import area, inside, iou, shared_share
from foveate.kernels.geometry.resizing import reduce
from foveate.kernels.segmentation.masks import trace
from foveate.kernels.sift.keypoints import Keypoints
from foveate.nodes.capture.sources.images import as_bgr
from foveate.nodes.database.view import MARGIN, View, cut_view
from foveate.nodes.features.segmentation import Segment, Segmenter
from foveate.nodes.photos.cosegmentation import LEAST_PAIRS, Lesson
from foveate.nodes.photos.detail import describe
from foveate.nodes.photos.things import find_subject
from foveate.nodes.scenes import is_clipped
from foveate.nodes.settings import StageSettings
from foveate.stream.errors import InputError

PIXELS_A_KEYPOINT = 100  # a view keeps one keypoint for so many pixels of its outline
KEYPOINT_BOUNDS = (300, 2000)  # on that limit
BACKDROP_SIDE = 320  # pixels at which the background is examined
PLAIN = 14  # grey levels within which a pixel has the background's colour
FLAT_BORDER = 0.45  # share of the border that must have one colour; an object may touch the rest
SHADED_BORDER = 0.95  # the same, for a colour that changes smoothly
SHADING_CELLS = 32  # along each side of the grid on which that colour is fitted
SMALLEST_OBJECT = 0.01  # share of the picture that must differ from the background
SPECK = 0.002  # share of the largest piece's area below which a piece is left out of the outline
# The outline against a plain background is preferred to the network's if their intersection over
# union is above the first, or if they share less than the second of the smaller one.
SAME_OUTLINE, NESTED = 0.75, 0.9
SURE_SUBJECT = 0.65  # the objectness from which a subject may be cut out of its photo
CERTAIN_SUBJECT = 0.84  # the objectness from which it is, even amid much other print
BACKGROUND_KEYPOINTS = 150  # that an ordinary table may have, at `BACKDROP_SIDE`
SMALL_PHOTO = 256 * 256  # pixels; a smaller photo is taken to be a crop round its subject
OUTLINE_ERROR = 0.002  # share of its length by which an outline is simplified


def make_view(image: Array, box: Sequence[float] | None, settings: StageSettings) -> View:
    """A view of the object in a BGR or BGRA image, or in a box of it."""
    return study(image, box, settings).best


def study(image: Array, box: Sequence[float] | None, settings: StageSettings) -> Lesson:
    """The object is what is opaque, in the box, on a plain background, or else the subject."""
    colours = as_bgr(image)  # which also checks the array
    image = image if image.shape[2:] == (4,) else colours
    bounds = np.array([0, 0, *image.shape[1::-1]]) if box is None else checked_box(box, image)
    segmenter = Segmenter(settings)

    def view(outline: Array, embeddings: dict[str, Array] | None = None) -> View:
        return outlined_view(image, outline, segmenter, settings, embeddings)

    if (opaque := _opaque_part(image, bounds)) is not None:
        return Lesson(view(opaque))
    if box is not None:
        return Lesson(view(*outline_in_box(segmenter, colours, bounds)))
    subject = find_subject(segmenter, colours, bounds)
    frame = rectangle(*bounds) - 0.5
    if (hull := _against_background(colours)) is not None:
        if subject and _is_sure(subject) and not _stands_out(hull, subject.outline):
            return Lesson(view(subject.outline, subject.embeddings))
        return Lesson(view(hull))
    if subject and _can_be_cut_out(subject, colours):
        cut = view(subject.outline, subject.embeddings)
        printed = len(cut.keypoints) >= LEAST_PAIRS  # so that other photos may outline it better
        return Lesson(cut, (lambda: view(frame, cut.embeddings)) if printed else None)
    photo = view(frame, subject.embeddings if subject else None)
    return Lesson(photo, lambda: photo)


def outline_in_box(
    segmenter: Segmenter, picture: Array, bounds: Array
) -> tuple[Array, dict[str, Array] | None]:
    """The outline and vectors of the thing in a box; the box itself if nothing stands out."""
    if subject := find_subject(segmenter, picture, bounds):
        return subject.outline, subject.embeddings
    # `focus` takes an outline that starts at the top left corner for a whole photo, so rotate it.
    return np.roll(rectangle(*bounds) - 0.5, 1, axis=0), None


def outlined_view(
    image: Array,
    outline: Array,
    segmenter: Segmenter,
    settings: StageSettings,
    embeddings: dict[str, Array] | None = None,
) -> View:
    """The taught view of what lies in an outline, whose vectors may be known already."""
    picture, outline = _reduced(image, outline, settings.search.view_side)
    keypoints = _keypoints(picture, outline)
    if len(keypoints) < settings.search.min_pairs:
        _check_plain(picture, segmenter)
    features = look(picture, "itti").features_within(outline)
    embeddings = embeddings or segmenter.embed(picture, outline)
    return cut_view(picture, outline, keypoints, features, True, embeddings)[0]


def _is_sure(subject: Segment) -> bool:
    return subject.objectness >= SURE_SUBJECT


def _can_be_cut_out(subject: Segment, photo: Array) -> bool:
    """A small photo is a crop round its subject. A larger one may be filled by it."""
    pixels = photo[..., 0].size
    if pixels < SMALL_PHOTO:
        return True
    if (
        not _is_sure(subject)
        or is_clipped(subject.outline, photo)
        or area(subject.outline) > pixels / 2
    ):
        return False
    if subject.objectness >= CERTAIN_SUBJECT:
        return True
    # Amid more print than its own, it may be a picture on a package or a window of a house.
    small, zoom = reduce(photo, BACKDROP_SIDE / max(photo.shape[:2]))
    within = inside(zoom * subject.outline, describe(small).xy)
    return int((~within).sum()) <= max(int(within.sum()), BACKGROUND_KEYPOINTS)


def _stands_out(hull: Array, outline: Array) -> bool:
    """Whether a plain background bounds the thing, more exactly than the network can."""
    return iou(hull, outline) > SAME_OUTLINE or shared_share(hull, outline) < NESTED


def _check_plain(picture: Array, segmenter: Segmenter) -> None:
    if not segmenter.network:
        raise InputError("The object has too little texture to be recognized without the network.")
    if min(picture.shape[:2]) < MARGIN or np.ptp(picture, axis=(0, 1)).max() <= PLAIN:
        raise InputError("The picture is blank, or too small to show an object.")


def warm_up() -> None:
    """Load or compile the kernels that `make_view` needs. It never fetches the weights."""
    noise = np.random.default_rng(0).integers(0, 256, (24, 24, 3), np.uint8)
    make_view(cv2.resize(noise, (96, 96)), None, StageSettings())


def _opaque_part(image: Array, bounds: Array) -> Array | None:
    """None if nothing within the bounds is transparent."""
    x0, y0, x1, y1 = bounds.tolist()
    if image.shape[2] == 3 or (mask := image[y0:y1, x0:x1, 3] > 127).all():
        return None
    if (outline := trace(mask.view(np.uint8))) is None:
        raise InputError("The picture is wholly transparent.")
    return as_points(outline + bounds[:2])


def checked_box(box: Sequence[float], image: Array) -> Array:
    """In whole pixels, and within the image."""
    height, width = image.shape[:2]
    if len(box) == 4 and np.isfinite(box).all():
        x0, y0, x1, y1 = np.rint(np.clip(box, 0, (width, height) * 2)).astype(int).tolist()
        if x0 < x1 and y0 < y1:
            return np.array([x0, y0, x1, y1])
    raise InputError(
        f"The box must be X0 Y0 X1 Y1, with X0 < X1 and Y0 < Y1, in the {width}×{height} picture."
    )


def _against_background(image: Array) -> Array | None:
    """The outline of what stands on a plain background, or None if there is no such thing."""
    small, zoom = reduce(image, BACKDROP_SIDE / max(image.shape[:2]))
    background = _shaded_background(small)
    if background is None and (background := _flat_background(small)) is None:
        return None
    plain = cv2.inRange(cv2.absdiff(small, background), np.zeros(3), np.full(3, float(PLAIN)))
    other = cv2.medianBlur(cv2.bitwise_not(plain), 3)
    if other.mean() < 255 * SMALLEST_OBJECT:
        return None
    return as_points((_hull(other) + 0.5) / zoom - 0.5)


def _border(image: Array) -> Array:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def _shaded_background(image: Array) -> Array | None:
    """A smooth surface that fits nearly all the border, as a sheet of paper under a lamp does."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, SHADING_CELLS),) * 2, indexing="ij")
    terms = np.dstack([np.ones_like(x), x, y, x * y, x * x, y * y])
    size = SHADING_CELLS, SHADING_CELLS
    border = _border(cv2.resize(image, size, interpolation=cv2.INTER_NEAREST_EXACT)).astype(float)
    surface = terms @ np.linalg.lstsq(_border(terms), border)[0]
    if (np.abs(_border(surface) - border).max(axis=1) <= PLAIN).mean() < SHADED_BORDER:
        return None
    cells: Array = np.rint(surface.clip(0, 255)).astype(np.uint8)
    return cv2.resize(cells, image.shape[1::-1])


def _flat_background(image: Array) -> Array | None:
    """A corner's colour that much of the border has, as in a tightly cropped catalogue picture."""
    corners = image[[0, 0, -1, -1], [0, -1, 0, -1]].astype(int)
    shares = (np.abs(_border(image) - corners[:, None]).max(axis=2) <= PLAIN).mean(axis=1)
    colour = corners[shares.argmax()]
    plain_corners = np.count_nonzero(np.abs(corners - colour).max(axis=1) <= PLAIN)
    needed = FLAT_BORDER / 2 if plain_corners >= 3 else FLAT_BORDER
    return np.full(image.shape, colour, np.uint8) if shares.max() >= needed else None


def _hull(mask: Array) -> Array:
    """The convex hull of all but the specks, since parts of an object may match its background."""
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    areas = [cv2.contourArea(contour) for contour in contours]
    kept = [c for c, a in zip(contours, areas, strict=True) if a >= SPECK * max(areas)]
    hull = cv2.convexHull(np.vstack(kept))
    return as_points(cv2.approxPolyDP(hull, OUTLINE_ERROR * cv2.arcLength(hull, True), True))


def _reduced(image: Array, outline: Array, side: int) -> tuple[Array, Array]:
    """The object with its surroundings, no larger than `side`, and its outline there."""
    low, high = outline.min(axis=0), outline.max(axis=0)
    zoom = min(1.0, side / max(float((high - low).max()), 1.0))
    x0, y0 = np.maximum(low - MARGIN / zoom, 0).astype(int).tolist()
    x1, y1 = (high + MARGIN / zoom + 1).astype(int).tolist()
    picture, zoom = reduce(_opaque(image[y0:y1, x0:x1]), zoom)
    return picture, as_points((outline - (x0, y0) + 0.5) * zoom - 0.5)


def _opaque(image: Array) -> Array:
    """What is transparent becomes mid-grey, whatever colours the file hides there."""
    if image.shape[2] == 3:
        return image
    alpha = image[..., 3].astype(np.float32) / 255
    colours = np.ascontiguousarray(image[..., :3])
    return cv2.blendLinear(colours, np.full_like(colours, 128), alpha, 1 - alpha)


def _keypoints(picture: Array, outline: Array) -> Keypoints:
    """The strongest, with a preference for large ones, which can still be seen from afar."""
    found = describe(picture)
    found = found[inside(outline, found.xy)]
    limit = int(np.clip(cv2.contourArea(outline) / PIXELS_A_KEYPOINT, *KEYPOINT_BOUNDS))
    return found[np.sort(np.argsort(-found.response * np.sqrt(found.scale), kind="stable")[:limit])]
