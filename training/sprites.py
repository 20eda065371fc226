"""Drawn things, arms, plants and surfaces. Sprites are BGRA.

The numbers are only the proportions and colours of the drawings, and their random ranges.
"""

import cv2
import numpy as np

SIDE = 128  # pixels along a sprite


def colour(rng: np.random.Generator) -> np.ndarray:
    saturation = rng.uniform(0, 40) if rng.random() < 0.4 else rng.uniform(90, 255)
    hsv = np.uint8([[[rng.uniform(0, 180), saturation, rng.uniform(15, 255)]]])
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)[0, 0].astype(np.float32)


def noise(rng: np.random.Generator, cells: tuple[int, int], size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(rng.standard_normal(cells, np.float32), size, interpolation=cv2.INTER_CUBIC)


def thing(rng: np.random.Generator, prints: list[np.ndarray]) -> np.ndarray:
    return [_turned, _turned, _turned, _carton, _carton, _tool, _tool, _round][rng.integers(8)](
        rng, prints
    )


def _print(rng, prints, size):
    """Part of a photo, a colour, or both, often with lettering."""
    photo = prints[rng.integers(len(prints))]
    side = int(rng.uniform(0.25, 1) * min(photo.shape[:2]))
    y, x = (rng.integers(extent - side + 1) for extent in photo.shape[:2])
    face = cv2.resize(photo[y : y + side : 2, x : x + side : 2], size)
    for _ in range(rng.integers(3)):
        top = rng.integers(-size[1] // 2, size[1])
        face[max(top, 0) : top + size[1] // 2] = colour(rng)
    for _ in range(rng.integers(5)):
        word = "".join(map(chr, rng.integers(65, 91, 7)))
        place = int(rng.integers(size[0] // 3 + 1)), int(rng.integers(size[1]))
        cv2.putText(face, word, place, 0, rng.uniform(0.25, 0.9), colour(rng).tolist(), 2)
    return face.astype(np.float32)


def _sprite(colours, alpha):
    x, y, width, height = cv2.boundingRect(alpha.astype(np.uint8))
    whole = np.dstack([colours.clip(0, 255), 255 * alpha]).astype(np.uint8)
    return whole[y : y + height, x : x + width].copy()


def _turned(rng, prints):
    """A tin, a cup or a bottle, seen from somewhat above."""
    width = int(rng.uniform(0.25, 0.9) * SIDE)
    down = np.linspace(0, 1, SIDE)
    if bottle := rng.random() < 0.4:
        width, shoulder, neck = width // 2 + 16, rng.uniform(0.15, 0.4), rng.uniform(0.28, 0.7)
        radii = np.interp(down, [shoulder - 0.05, shoulder + rng.uniform(0.03, 0.2)], [neck, 1])
    else:
        radii = np.interp(down, [0, 1], rng.permutation([1, min(rng.uniform(0.6, 1.3), 1)]))
    across = np.linspace(-1, 1, width) / radii[:, None]
    depth = np.sqrt((1 - across**2).clip(0))
    rim = rng.uniform(0.03, 0.25) * width / SIDE * radii[:, None]
    level = down[:, None] - rim * depth
    alpha = (abs(across) < 1) & (level < 1 - rim) & (down[:, None] + rim * depth > rim)
    colours = np.full((SIDE, width, 3), colour(rng))
    if rng.random() < 0.7:
        label = (level > rng.uniform(0, 0.35) + 0.3 * bottle) & (level < rng.uniform(0.75, 1.1))
        colours[label] = _print(rng, prints, (width, SIDE))[label]
    light = rng.uniform(-0.7, 0.7)
    colours *= (1 - rng.uniform(0, 0.35) * (across.clip(-1, 1) - light) ** 2)[..., None]
    colours += (rng.uniform(0, 120) * np.exp(-(((across - light) * 7) ** 2)))[..., None]
    top = level < (rng.uniform(0.05, 0.2) if bottle else rim)
    colours[top] = colour(rng) if rng.random() < 0.7 else colours[top] * rng.uniform(0.5, 1.3)
    return _sprite(colours, alpha)


def _carton(rng, prints):
    """A box with up to three faces in sight, or a book."""
    size = rng.permutation([SIDE, int(rng.uniform(0.35, 1) * SIDE)])
    dx, dy = rng.uniform(0, 0.3, 2) * size.min() * (rng.random() < 0.6)
    w, h = size
    faces = [
        [(0, dy), (w, dy), (w, h + dy), (0, h + dy)],
        [(w, dy), (w + dx, 0), (w + dx, h), (w, h + dy)],
        [(dx, 0), (w + dx, 0), (w, dy), (0, dy)],
    ]
    colours = _print(rng, prints, (int(w + dx), int(h + dy)))
    if rng.random() < 0.3:
        colours = 0.1 * colours + 0.9 * colour(rng)
    alpha = np.zeros(colours.shape[:2], bool)
    for corners in faces:
        face = cv2.fillConvexPoly(np.zeros(alpha.shape, np.uint8), np.int32(corners), 1) > 0
        colours[face & ~alpha] *= rng.uniform(0.6, 1.15)
        alpha |= face
    return _sprite(colours, alpha)


def _tool(rng, _):
    """A pen, a blade or a spoon: a handle, and an end of another width."""
    width, knots = 32, np.sort(rng.uniform(0, 1, 4))
    down = np.linspace(0, 1, SIDE)
    halves = rng.uniform(3, 8) * rng.uniform(0.75, 1.25, 6)
    halves[1:3] *= rng.choice([1, 1, 2.2])
    halves[0] *= rng.uniform(0.2, 1)
    across = (np.arange(width) - 15.5) / np.interp(down, [0, *knots, 1], halves)[:, None]
    colours = np.full((SIDE, width, 3), colour(rng))
    for _ in range(rng.integers(4)):
        start = rng.integers(-30, SIDE)
        colours[max(start, 0) : start + rng.integers(31, 70)] = colour(rng)
    colours *= (1 - 0.3 * across.clip(-1, 1) ** 2 + 0.15 * noise(rng, (5, 3), (width, SIDE)))[
        ..., None
    ]
    colours += (rng.uniform(0, 110) * np.exp(-(((across - 0.3) * 3) ** 2)))[..., None]
    return _sprite(colours, abs(across) < 1)


def _round(rng, _):
    """A fruit or a ball, or else a plate."""
    size = SIDE, int(rng.uniform(0.55, 1) * SIDE)
    x, y = np.meshgrid(*(np.linspace(-1.1, 1.1, side) for side in size))
    radius = np.hypot(x, y)
    glow = (x - rng.uniform(-0.5, 0.5)) ** 2 + (y + 0.4) ** 2
    if rng.random() < 0.3:
        shade = 1 - rng.uniform(0.05, 0.3) * np.exp(-(((radius - rng.uniform(0.5, 0.9)) * 8) ** 2))
    else:
        radius += 0.04 * noise(rng, (4, 4), size)
        shade = 1.1 - 0.3 * glow + rng.uniform(0, 0.8) * np.exp(-25 * glow)
    return _sprite(colour(rng) * (shade + 0.04 * noise(rng, (7, 7), size))[..., None], radius < 1)


def arm(rng: np.random.Generator) -> np.ndarray:
    """A hand that points up, on a long forearm."""
    alpha = np.zeros((4 * SIDE, SIDE), np.uint8)
    cv2.fillConvexPoly(alpha, np.int32([(44, 100), (84, 100), (112, 512), (16, 512)]), 1)
    cv2.ellipse(alpha, (64, 82), (31, 36), 0, 0, 360, 1, -1)
    for finger in range(5):
        root = np.array([40 + 13 * finger, 66])
        heading = 0.22 * (finger - 2) + rng.normal(0, 0.15)
        tip = root + rng.uniform(22, 56) * np.array([np.sin(heading), -np.cos(heading)])
        cv2.line(alpha, root.tolist(), tip.astype(int).tolist(), 0, 16)
        cv2.line(alpha, (root + (0, 8)).tolist(), tip.astype(int).tolist(), 1, 13)  # noqa: RUF005
    depth = cv2.distanceTransform(alpha, cv2.DIST_L2, 3)
    shade = 0.6 + 0.4 * np.tanh(depth / 7) + 0.05 * noise(rng, (20, 6), alpha.shape[::-1])
    skin = rng.uniform(90, 245) * np.array([rng.uniform(0.5, 0.72), rng.uniform(0.7, 0.8), 1])
    return _sprite(skin * shade[..., None], alpha > 0)


def plant(rng: np.random.Generator, picture: np.ndarray) -> None:
    """Draws leaves over part of a picture."""
    side = len(picture)
    length, slim = rng.uniform(0.06, 0.35) * side, rng.uniform(0.06, 0.45)
    middle, along = rng.uniform(0, side, 2), np.linspace(0, 1, 9)
    green = np.array([rng.uniform(0.15, 0.6), 1, rng.uniform(0.35, 0.85)])
    for _ in range(rng.integers(15, 70)):
        spine = length * rng.uniform(0.6, 1.8) * (along + 1j * rng.normal(0, 0.2) * along**2)
        blade = 0.5j * slim * length * np.sin(np.pi * along) ** 0.8
        turn, root = np.exp(1j * rng.normal(-1.57, 1)), complex(*rng.normal(middle, 0.22 * side))
        level = rng.uniform(20, 170)
        for edge in blade, -blade:
            half = root + turn * np.r_[spine, (spine + edge)[::-1]]
            tone = (green * level * rng.uniform(0.8, 1.2)).tolist()
            cv2.fillPoly(picture, [np.int32(np.c_[half.real, half.imag])], tone, cv2.LINE_AA)


def surface(rng: np.random.Generator, side: int) -> np.ndarray:
    """A table, cloth or wall, with its grain, seams, soft shadows and glare."""
    size = side, side
    base = colour(rng) * rng.uniform(0, 0.7) + rng.uniform(30, 160)
    if rng.random() < 0.35:
        base = rng.uniform(110, 240) * np.array([rng.uniform(0.45, 0.8), rng.uniform(0.7, 0.85), 1])
    cells = (
        rng.integers(2, 100),
        rng.integers(2, 12) if rng.random() < 0.6 else rng.integers(20, 100),
    )
    shade = 1 + rng.uniform(0, 0.07) * noise(rng, cells, size) + 0.09 * noise(rng, (3, 3), size)
    shade *= 1 + rng.uniform(-0.35, 0.3) * (noise(rng, (5, 5), size) - 0.9).clip(0, 0.5) * 2
    for _ in range(rng.integers(3)):
        start, heading = rng.uniform(0, side, 2), rng.normal(0, side, 2) * (4, 1)
        ends = np.int32([start - 3 * heading, start + 3 * heading]).tolist()
        cv2.line(shade, *ends, rng.uniform(0.4, 1.1), int(rng.integers(1, 3)))
    return cv2.convertScaleAbs(base * shade[..., None])
