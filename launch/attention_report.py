"""One photo's attention, as a record for JSON and as a picture."""

from pathlib import Path

import cv2
import numpy as np
from msgspec import Struct

from foveate.kernels.arrays import Array
from foveate.kernels.attention.salience import Fixation, Salience
from foveate.kernels.attention.sampling import stretch
from foveate.nodes.outputs.drawing import WHITE, colour_of, draw_circle, draw_label, draw_outline
from foveate.nodes.outputs.pictures import encode_drawing

_PANEL = 512  # pixels on the longer side of each of the six panels
_TITLE = 14  # pixels


class FixationRecord(Struct):
    x: float
    y: float
    radius: float
    saliency: float
    features: list[float]
    outline: list[list[float]]


class AttentionRecord(Struct, omit_defaults=True):
    source: str
    size: tuple[int, int]
    model: str
    fixations: list[FixationRecord]
    saliency_map: list[list[float]] | None = None  # rows of a small map, stretched over the photo


def record_attention(
    path: Path, model: str, salience: Salience, scan: list[Fixation], with_map: bool
) -> AttentionRecord:
    fixations = [
        FixationRecord(
            round(fixation.x, 2),
            round(fixation.y, 2),
            round(fixation.radius, 2),
            round(fixation.saliency, 4),
            fixation.features.astype(float).round(5).tolist(),
            fixation.outline.astype(float).round(1).tolist(),
        )
        for fixation in scan
    ]
    saliency = salience.map.astype(float).round(3).tolist() if with_map else None
    return AttentionRecord(str(path), salience.size, model, fixations, saliency)


def draw_attention(image: Array, salience: Salience, scan: list[Fixation]) -> Array:
    """The scan path, the masks and the saliency map, above the three channels."""
    zoom = _PANEL / max(salience.size)
    width, height = (max(round(side * zoom), 1) for side in salience.size)
    photo = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    channels = salience.channels
    strongest = max(max(float(plane.max()) for plane in channels.values()), 1e-12)
    panels = {
        "scan path": _scan_path(photo, scan, zoom),
        "masks": _masks(photo, scan, zoom),
        "saliency": _heat(salience.map, photo),
    } | {name: _heat(plane / strongest, photo) for name, plane in channels.items()}
    titled = [_titled(panel, title) for title, panel in panels.items()]
    return np.vstack([np.hstack(titled[:3]), np.hstack(titled[3:])])


def write_picture(path: Path, picture: Array) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(encode_drawing(picture, path.suffix))


def _scan_path(photo: Array, scan: list[Fixation], zoom: float) -> Array:
    canvas = photo.copy()
    points = [(fixation.x * zoom, fixation.y * zoom) for fixation in scan]
    if points:
        draw_outline(canvas, points, WHITE, closed=False)
    # Last first, so that the early numbers lie on top.
    for index in reversed(range(len(scan))):
        draw_circle(canvas, *points[index], scan[index].radius * zoom, colour_of(index))
        draw_label(canvas, str(index + 1), *points[index], colour_of(index))
    return canvas


def _masks(photo: Array, scan: list[Fixation], zoom: float) -> Array:
    outlines = [fixation.outline * zoom for fixation in scan]
    attended = np.zeros(photo.shape[:2], np.uint8)
    for outline in outlines:
        cv2.fillPoly(attended, [np.rint(outline).astype(np.int32)], (1,))
    canvas = np.where(attended[..., None], photo, photo // 4)
    for index, outline in enumerate(outlines):
        draw_outline(canvas, outline, colour_of(index))
    return canvas


def _heat(plane: Array, photo: Array) -> Array:
    grey = cv2.convertScaleAbs(stretch(plane, *photo.shape[:2]), alpha=255)
    return cv2.applyColorMap(grey, cv2.COLORMAP_INFERNO)


def _titled(panel: Array, title: str) -> Array:
    framed = cv2.copyMakeBorder(panel, 2 * _TITLE, 2, 2, 2, cv2.BORDER_CONSTANT, value=WHITE)
    draw_label(framed, title, 2, 2 * _TITLE - 2, size=_TITLE)
    return framed
