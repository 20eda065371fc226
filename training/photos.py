"""The labelled photos, with each pixel sorted into background, a thing, a person or doubtful.

Doubtful pixels are left out of the losses. So a stricter threshold below gives cleaner labels, and
fewer of them.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

PERSON, DOUBTFUL = 254, 255  # in a map of instances, where 0 is background and things count from 1
FURNITURE = {
    *("dining table", "bed", "couch", "bench", "potted plant", "refrigerator", "oven", "sink"),
    *("toilet", "chair", "train"),
}
OUTDOOR = {"car", "truck", "bus", "boat", "airplane", "motorcycle", "bicycle", "traffic light"}
ANIMALS = {"bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe"}
SMALLEST_MASK = 30  # pixels
SURE_CLASS = 0.7  # DETR's score from which a person, or a sign of being indoors, is believed
# A thing is sure above this score, SAM's quality, and share of its mask that is no speck.
NAMED_SCORE, NAMED_QUALITY, NAMED_WHOLE = 0.6, 0.7, 0.85
# Stricter for one that only SAM found, whose score is its stability: nothing says it is a thing.
UNNAMED_SCORE, UNNAMED_QUALITY, UNNAMED_WHOLE = 0.9, 0.88, 0.97
SMALLEST_CUTOUT = 36  # pixels on the longer side; a smaller one is too coarse to paste
SPECK = 0.15  # share of a mask's largest piece, under which another piece is dropped


@dataclass
class Photo:
    picture: np.ndarray
    instances: np.ndarray
    cutouts: list[tuple[np.ndarray, float]]  # BGRA, and how often to use each
    indoor: bool


def load(photos: Path, labels: Path) -> list[Photo]:
    paths = sorted(labels.glob("*.npz"))
    return [_photo(cv2.imread(str(photos / f"{p.stem}.jpg")), np.load(p)) for p in paths]


def _photo(picture: np.ndarray, labels: dict[str, np.ndarray]) -> Photo:
    """Sort one photo's masks: people first, then DETR's things, then SAM's, each by size."""
    masks = np.unpackbits(labels["masks"], axis=-1)[..., : picture.shape[1]]
    rows = list(zip(masks, labels["names"], labels["scores"], labels["qualities"], strict=True))
    rows.sort(key=lambda row: (row[1] == "", row[1] != "person", -np.count_nonzero(row[0])))
    indoor = (
        sum(n not in {"", "person", *OUTDOOR, *ANIMALS} and s > SURE_CLASS for _, n, s, _ in rows)
        > 1
    )
    instances, cutouts, things = np.zeros(picture.shape[:2], np.uint8), [], []
    for mask, name, score, quality in rows:
        pixels = np.count_nonzero(mask)
        if name in FURNITURE or pixels < SMALLEST_MASK:
            continue
        if name in ("person", "tie"):
            instances[mask > 0] = PERSON if score > SURE_CLASS else DOUBTFUL
            continue
        mask, whole = _largest_part(mask)
        x, y, width, height = cv2.boundingRect(mask)
        solid = pixels / max(cv2.contourArea(cv2.convexHull(cv2.findNonZero(mask))), 1)
        inner = min(x, y) > 2 and x + width < mask.shape[1] - 2 and y + height < len(mask) - 2
        under = instances[mask > 0]
        if name:  # from DETR
            sure = score > NAMED_SCORE and quality > NAMED_QUALITY and whole > NAMED_WHOLE
            if any((mask & other).sum() > 0.5 * other.sum() for other in things):
                continue
        else:  # from a point, so it may be a wall, or a part of something that is labelled already
            if not inner or pixels > 0.2 * mask.size or np.count_nonzero(under) > 0.3 * len(under):
                continue
            clean = score > UNNAMED_SCORE and quality > UNNAMED_QUALITY and whole > UNNAMED_WHOLE
            sure = indoor and clean and solid > 0.8
            if not sure and not (indoor and solid > 0.6):
                continue
        things.append(mask)
        instances[mask > 0] = len(things) if sure else DOUBTFUL
        if (
            sure
            and inner
            and quality > 0.8
            and solid > 0.5
            and max(width, height) >= SMALLEST_CUTOUT
        ):
            sprite = np.dstack([picture, 255 * mask])[y : y + height, x : x + width].copy()
            share = 0.25 if name in OUTDOOR | ANIMALS else 1.0 if name else 0.4
            cutouts.append((sprite, share * min(max(width, height) / 90, 1)))
    return Photo(picture, instances, cutouts, indoor)


def _largest_part(mask: np.ndarray) -> tuple[np.ndarray, float]:
    """The mask without its specks, and the share of its area that is left."""
    _, parts, stats, _ = cv2.connectedComponentsWithStats(mask)
    areas = stats[1:, cv2.CC_STAT_AREA]
    kept = np.r_[False, areas > SPECK * areas.max()]
    return kept[parts].astype(np.uint8), float(areas[kept[1:]].sum() / areas.sum())
