"""Outlines and labels, the same in every picture and video. Colours are BGR."""

import colorsys
import math
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageDraw

from foveate.kernels.arrays import Array
from foveate.nodes.outputs.fonts import font_for
from foveate.stream.results import Result, Sighting

type Colour = tuple[int, int, int]
type Points = Array | Sequence[Sequence[float]]

WHITE: Colour = (255, 255, 255)
INK: Colour = (24, 20, 18)
_GOLDEN_TURN = 0.381966  # keeps the hues of consecutive ids far apart
_SUBPIXEL_BITS = 4
_LONGEST_LABEL = 48  # characters


def annotate(picture: Array, result: Result) -> Array:
    """A copy of the picture with the result's fixations, outlines and names."""
    canvas = picture.copy()
    for glance in result.fixations:
        draw_circle(canvas, glance.x, glance.y, 4 * _unit(canvas), WHITE)
    for thing in result.objects:
        draw_outline(canvas, thing.outline, colour_of(thing.id))
    for thing in result.objects:
        draw_label(canvas, _caption(thing), *thing.box[:2], colour_of(thing.id))
    if (missed := result.missed) and missed.box:
        draw_outline(canvas, np.take(missed.box, [0, 1, 2, 1, 2, 3, 0, 3]), WHITE)
        draw_label(canvas, f"not {missed.name or f'#{missed.id}'}", missed.box[0], missed.box[3])
    return canvas


def colour_of(number: int) -> Colour:
    """A bright colour for an object's id, or any other number."""
    red, green, blue = colorsys.hls_to_rgb(number * _GOLDEN_TURN % 1, 0.65, 0.95)
    return round(255 * blue), round(255 * green), round(255 * red)


def draw_outline(canvas: Array, points: Points, colour: Colour, *, closed: bool = True) -> None:
    """A polygon or a path, edged with ink so that it shows on any background."""
    fixed = np.rint(np.asarray(points, np.float64).reshape(-1, 2) * 2**_SUBPIXEL_BITS)
    polygon = fixed.clip(-(2**24), 2**24).astype(np.int32)
    width = max(round(2 * _unit(canvas)), 1)
    for shade, thickness in (INK, width + 2), (colour, width):
        cv2.polylines(canvas, [polygon], closed, shade, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def draw_circle(canvas: Array, x: float, y: float, radius: float, colour: Colour) -> None:
    centre = round(x * 2**_SUBPIXEL_BITS), round(y * 2**_SUBPIXEL_BITS)
    fixed, width = round(radius * 2**_SUBPIXEL_BITS), max(round(_unit(canvas)), 1)
    cv2.circle(canvas, centre, fixed, colour, width, cv2.LINE_AA, _SUBPIXEL_BITS)


def draw_label(
    canvas: Array, text: str, x: float, y: float, colour: Colour = WHITE, *, size: int | None = None
) -> None:
    """Text on a coloured tag whose bottom left is (x, y), moved into the picture if need be.

    `size` is the font's in pixels, and by default follows the picture's.
    """
    tag = _tag(text, size or max(round(15 * _unit(canvas)), 11), colour)
    rows, columns = min(len(tag), len(canvas)), min(tag.shape[1], canvas.shape[1])
    left = min(max(round(x), 0), canvas.shape[1] - columns)
    top = min(max(round(y) - rows, 0), len(canvas) - rows)
    canvas[top : top + rows, left : left + columns] = tag[:rows, :columns]


def _caption(thing: Sighting) -> str:
    distance = f"  {math.hypot(*thing.position):.2f} m" if thing.position else ""
    name = _shortened(thing.name or f"#{thing.id}", _LONGEST_LABEL - 6 - len(distance))
    return f"{name}  {thing.confidence:.0%}{distance}"


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def _unit(canvas: Array) -> float:
    """The size of strokes and letters, which is 1 in a picture of 640×480."""
    return float(np.sqrt(canvas.shape[0] * canvas.shape[1] / (640 * 480)))


@lru_cache(maxsize=256)
def _tag(text: str, size: int, colour: Colour) -> Array:
    line = "".join(" " if c.isspace() or c < " " else c for c in _shortened(text, _LONGEST_LABEL))
    line = line.encode(errors="replace").decode()
    font, margin = font_for(line, size), size // 3
    tag = Image.new("RGB", (round(font.getlength(line)) + 2 * margin, size + 2 * margin), colour)
    ImageDraw.Draw(tag).text((margin, tag.height / 2), line, INK, font, anchor="lm")
    return np.asarray(tag)
