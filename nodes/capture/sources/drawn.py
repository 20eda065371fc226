"""Packages and rooms drawn from a seed, for the demo, tests and benchmarks.

Sizes are (width, height) in pixels.
"""

import colorsys
import math
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw

from foveate.kernels.arrays import Array
from foveate.nodes.outputs.fonts import bundled_font

Box = tuple[float, float, float, float]
Rgb = tuple[int, int, int]

_CARD = (360, 480)  # a package is designed at this size
_FONTS = ("DejaVuSans-Bold", "DejaVuSerif-Bold", "DejaVuSans-BoldOblique", "DejaVuSerif-BoldItalic")
_GOODS = ("TEA", "OATS", "COCOA", "RICE", "MINT", "BEANS", "FIGS", "SOAP", "PASTA", "HONEY", "CHAI")
_CONSONANTS, _VOWELS = "bdfghjklmnprstvwz", "aeiou"
_CAMERA_DISTANCE = 3.0  # in sizes of the pasted sprite; less gives a stronger perspective


def draw_package(seed: int, size: tuple[int, int] = (150, 200)) -> Array:
    """The front of a carton as BGRA, with its own colours, emblem and lettering."""
    random = Random(seed)
    hue = (seed * 0.381966 + random.uniform(0, 0.05)) % 1
    ground, dark = _rgb(hue, 0.46, 0.8), _rgb(hue + 0.03, 0.13, 0.7)
    pale, accent = _rgb(hue + 0.1, 0.93, 0.7), _rgb(hue + random.uniform(0.3, 0.7), 0.58, 0.9)
    card = Image.new("RGB", _CARD, ground)
    pen = ImageDraw.Draw(card)
    _scatter(pen, random, (0, 0, *_CARD), 70, (8, 20), [_rgb(hue, 0.3, 0.8), _rgb(hue, 0.66, 0.8)])
    top = 14
    parts = [(_title, 132), *random.sample([(_emblem, 196), (_small_print, 104)], 2)]
    if random.random() < 0.4:
        parts[:2] = parts[1::-1]
    for draw, height in parts:
        draw(pen, random, top, dark, pale, accent)
        top += height + 10
    pen.rectangle((0, 0, _CARD[0] - 1, _CARD[1] - 1), outline=dark, width=5)
    smooth = cv2.INTER_AREA if size[0] < _CARD[0] else cv2.INTER_CUBIC
    return cv2.cvtColor(
        cv2.resize(np.asarray(card), size, interpolation=smooth), cv2.COLOR_RGB2BGRA
    )


def draw_room(seed: int, size: tuple[int, int] = (640, 480)) -> Array:
    """A wooden table before a sunlit wall that is out of focus, as BGR."""
    rng = np.random.default_rng(seed)
    width, height = 640, 480
    horizon = int(rng.integers(290, 320))
    room = np.empty((height, width, 3), np.float32)
    room[:horizon] = _wall(rng, width, horizon)
    room[horizon:] = _table(rng, width, height - horizon)
    x, y = np.meshgrid(np.linspace(-1, 1, width), np.linspace(-1, 1, height))
    room *= (1.02 - 0.11 * ((x - rng.uniform(-0.4, 0.4)) ** 2 + y**2))[..., None]
    return cv2.resize(cv2.convertScaleAbs(cv2.GaussianBlur(room, (0, 0), 0.9)), size)


def paste(
    frame: Array,
    sprite: Array,
    x: float,
    y: float,
    angle: float = 0,
    zoom: float = 1,
    yaw: float = 0,
) -> Box:
    """Draw a BGRA sprite with its centre at (x, y), and give its box, clipped to the frame.

    It is turned by `yaw` degrees about its upright axis, then by `angle` degrees clockwise.
    """
    size = sprite.shape[1], sprite.shape[0]
    placed = corners(size, x, y, angle, zoom, yaw)
    box = box_around(placed, (frame.shape[1], frame.shape[0]))
    left, top = int(box[0]), int(box[1])
    window = frame[top : math.ceil(box[3]), left : math.ceil(box[2])]
    if window.size:
        upright = corners(size, size[0] / 2 - 0.5, size[1] / 2 - 0.5)
        pose = cv2.getPerspectiveTransform(
            upright, placed - np.array([left + 0.5, top + 0.5], np.float32)
        )
        premultiplied = cv2.cvtColor(sprite, cv2.COLOR_RGBA2mRGBA)
        layer = cv2.warpPerspective(premultiplied, pose, (window.shape[1], len(window)))
        clear = cv2.cvtColor(cv2.bitwise_not(cv2.extractChannel(layer, 3)), cv2.COLOR_GRAY2BGR)
        behind = cv2.multiply(window, clear, scale=1 / 255)
        window[:] = cv2.add(cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR), behind)
    return box


def corners(
    size: tuple[int, int], x: float, y: float, angle: float = 0, zoom: float = 1, yaw: float = 0
) -> Array:
    """Where `paste` puts the corners of a sprite, clockwise from its top left."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    points = []
    for side_x, side_y in (-1, -1), (1, -1), (1, 1), (-1, 1):
        u, v = side_x * size[0] / 2, side_y * size[1] / 2
        near = zoom / (1 + u * math.sin(math.radians(yaw)) / (_CAMERA_DISTANCE * max(size)))
        u, v = u * math.cos(math.radians(yaw)) * near, v * near
        points.append((x + cos * u - sin * v, y + sin * u + cos * v))
    return np.array(points, np.float32)


def box_around(points: Array, size: tuple[int, int]) -> Box:
    xs, ys = points.clip(0, size).T.tolist()
    return min(xs), min(ys), max(xs), max(ys)


def _rgb(hue: float, lightness: float, saturation: float) -> Rgb:
    red, green, blue = colorsys.hls_to_rgb(hue % 1, lightness, saturation)
    return round(255 * red), round(255 * green), round(255 * blue)


def _word(random: Random, syllables: int) -> str:
    return "".join(random.choice(_CONSONANTS) + random.choice(_VOWELS) for _ in range(syllables))


def _write(pen: ImageDraw.ImageDraw, text: str, box: Box, font: str, colour: Rgb) -> None:
    """Centred, and as large as fits."""
    x0, y0, x1, y1 = box
    size = int(min(y1 - y0, 100 * (x1 - x0) / bundled_font(font, 100).getlength(text)))
    pen.text(((x0 + x1) / 2, (y0 + y1) / 2), text, colour, bundled_font(font, size), anchor="mm")


def _scatter(
    pen: ImageDraw.ImageDraw,
    random: Random,
    box: Box,
    count: int,
    radii: tuple[float, float],
    colours: list[Rgb],
) -> None:
    """Discs, polygons and stars."""
    for _ in range(count):
        x, y = random.uniform(box[0], box[2]), random.uniform(box[1], box[3])
        radius, turn = random.uniform(*radii), random.uniform(0, math.tau)
        tips, dent = random.choice([(24, 1), (3, 1), (4, 0.55), (8, 0.4), (10, 0.45), (6, 1)])
        points = [
            (x + reach * math.cos(towards), y + reach * math.sin(towards))
            for i in range(tips)
            for reach, towards in [(radius * dent ** (i % 2), turn + math.tau * i / tips)]
        ]
        pen.polygon(points, random.choice(colours))


def _title(
    pen: ImageDraw.ImageDraw, random: Random, top: int, dark: Rgb, pale: Rgb, accent: Rgb
) -> None:
    paper, ink = random.sample([dark, pale], 2)
    pen.rounded_rectangle((20, top, 340, top + 132), random.randint(4, 44), paper, accent, 5)
    brand = _word(random, 3).title()
    _write(pen, brand, (42, top + 10, 318, top + 78), random.choice(_FONTS), ink)
    goods = f"{_word(random, 2)} {random.choice(_GOODS)}"
    _write(pen, goods, (52, top + 82, 308, top + 120), random.choice(_FONTS), ink)


def _emblem(
    pen: ImageDraw.ImageDraw, random: Random, top: int, dark: Rgb, pale: Rgb, accent: Rgb
) -> None:
    x, badge = random.choice([(122, 284), (238, 76)])
    y = top + 98
    paper, ink = random.sample([dark, pale], 2)
    pen.regular_polygon((x, y, 102), random.choice([6, 8, 48]), random.randrange(60), paper, ink, 4)
    other = _rgb(random.random(), 0.5, 0.85)
    _scatter(pen, random, (x - 56, y - 56, x + 56, y + 56), 26, (10, 27), [ink, accent, other, ink])
    y += random.randint(-46, 46)
    pen.circle((badge, y), 48, accent, pale, 5)
    number = str(random.randrange(12, 990))
    _write(pen, number, (badge - 36, y - 26, badge + 36, y + 26), random.choice(_FONTS), dark)


def _small_print(
    pen: ImageDraw.ImageDraw, random: Random, top: int, dark: Rgb, pale: Rgb, accent: Rgb
) -> None:
    paper, ink = random.sample([dark, pale], 2)
    pen.rounded_rectangle((20, top, 340, top + 104), 8, paper)
    text, tiles = random.choice([(30, 252), (118, 30)])
    font = random.choice(_FONTS)
    for line in range(3):
        words = " ".join(_word(random, syllables) for syllables in random.sample([1, 2, 3], 3))
        _write(pen, words, (text, top + 8 + 30 * line, text + 212, top + 36 + 30 * line), font, ink)
    for cell in range(36):
        left, upper = tiles + 13 * (cell % 6), top + 13 + 13 * (cell // 6)
        pen.rectangle(
            (left, upper, left + 12, upper + 12), random.choice([ink, paper, ink, accent])
        )


def _wall(rng: np.random.Generator, width: int, height: int) -> Array:
    paint = _rgb(rng.random(), 0.76, 0.13)[::-1]
    wall = np.full((height, width, 3), paint, np.float32)
    sunlight = np.zeros((height, width), np.float32)
    left, slant = int(rng.integers(40, 340)), int(rng.integers(-45, 45))
    for x, y in (0, 30), (105, 30), (0, 135), (105, 135):
        pane = np.array([[x, y], [x + 92, y], [x + 92, y + 92], [x, y + 92]])
        pane[:, 0] += left + pane[:, 1] * slant // 100
        cv2.fillConvexPoly(sunlight, pane.astype(np.int32), 1.0)
    wall += cv2.GaussianBlur(sunlight, (0, 0), 7)[..., None] * (10, 20, 26)
    wall[-24:] *= np.linspace(1, 0.8, 24)[:, None, None]
    return wall


def _table(rng: np.random.Generator, width: int, height: int) -> Array:
    wood = _rgb(rng.uniform(0.06, 0.1), rng.uniform(0.45, 0.6), 0.3)[::-1]
    grain = sum(
        strength * cv2.resize(rng.normal(size=cells), (width, height), None, 0, 0, cv2.INTER_CUBIC)
        for cells, strength in (((10, 3), 0.03), ((48, 6), 0.025), ((110, 24), 0.015))
    )
    table: Array = (np.linspace(0.92, 1.05, height)[:, None] + grain)[..., None] * wood
    return table
