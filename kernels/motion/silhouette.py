"""Follow a mask by its colours, which needs no texture.

Points inside the mask should keep their colours. Points just outside it should not have the colour
that lies just inside, which is what holds a plain thing's size and angle.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.polygons import area
from foveate.kernels.jit.compiler import inline, kernel
from foveate.kernels.jit.floats import (
    WIDTH,
    as_floats,
    colours_at,
    if_greater,
    magnitude,
    maximum,
    minimum,
    total,
)
from foveate.kernels.jit.vectors import load
from foveate.kernels.motion.pyramids import ColourPyramid
from foveate.kernels.segmentation.masks import fill

_INNER, _OUTER = 160, 64  # points, in whole vectors
_SIDE = 44  # pixels: a mask is followed at the halving that leaves the root of its area under this
_TOLERANCE = 42.0  # levels, summed over the channels, at which a colour half fits
_RIM_WEIGHT = 0.35  # of the outer points together, against the inner
_INERTIA = 0.04  # the cost of lying one radius from where the mask was expected
_STIFFNESS = 0.6  # the same for a turn of one radian, and a quarter of it for growing e-fold


class Silhouette(NamedTuple):
    level: int
    centre: Array  # pixels of the picture
    radius: float  # pixels of the level, as are the points, which are taken from the centre
    points: Array  # (6, N): x, y, three colours, and whether it counts; the inner ones come first


def make_silhouette(pyramid: ColourPyramid, outline: Array) -> Silhouette:
    level = max(math.ceil(math.log2(max(area(outline), 1) ** 0.5 / _SIDE)), 0)
    image, corners = pyramid[level], outline / 2**level
    low = np.floor(corners.min(axis=0)).astype(int) - 4
    mask = fill(corners - low, (np.ptp(corners, axis=0).astype(int) + 10)[::-1].tolist())
    # Find the nearest inner point to each outer one.
    distances, nearest = cv2.distanceTransformWithLabels(
        1 - mask, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    own, rim = np.argwhere(mask), np.argwhere((distances > 1.5) & (distances < 3.5))
    inner, outer = (p[np.arange(n) * len(p) // n] for p, n in ((own, _INNER), (rim, _OUTER)))
    sources = np.vstack([inner, own[nearest[outer[:, 0], outer[:, 1]].astype(int) - 1]])
    points = np.vstack([inner, outer])

    def colours(places: Array) -> Array:
        y, x = np.clip(places + low[::-1], 0, np.array(image.shape[:2]) - 1).T
        return np.asarray(image[y, x], np.float32)

    wanted = colours(sources)
    telling = abs(wanted - colours(points)).sum(axis=1) > _TOLERANCE
    telling[:_INNER] = True
    centre = inner.mean(axis=0)
    offsets = (points - centre)[:, ::-1]
    radius = float(np.sqrt((offsets[:_INNER] ** 2).sum(axis=1).mean())) + 1
    middle = (centre[::-1] + low) * 2**level
    return Silhouette(level, middle, radius, np.c_[offsets, wanted, telling].T.astype("f", "C"))


def locate(
    silhouette: Silhouette, pyramid: ColourPyramid, starts: Array, usual: float
) -> tuple[Array, float]:
    """The best state near the (N, 4) starts, and the share of the mask that fits there.

    A state is the centre's x and y, the angle, and the log of the zoom. The first start is the
    expected one. The search widens if the fit is well under the `usual`.
    """
    scale = np.array([2.0**silhouette.level] * 2 + [1, 1])
    state = np.empty(4)
    fit = _search(
        pyramid[silhouette.level],
        silhouette.points,
        silhouette.radius,
        starts / scale,
        usual,
        state,
    )
    return state * scale, fit


@inline
def _fit(image: Array, points: Array, state: Array) -> tuple[float, float]:
    """The shares of the inner and of the outer points that have their colours."""
    a, b = math.exp(state[3]) * math.cos(state[2]), math.exp(state[3]) * math.sin(state[2])
    own = rim = as_floats(0)
    row = points.shape[1]
    for n in range(0, row, WIDTH):
        x = state[0] + 0.5 + a * load(points, n) - b * load(points, row + n)
        y = state[1] + 0.5 + b * load(points, n) + a * load(points, row + n)
        u = minimum(maximum(x, 0), image.shape[1] - 0.01)
        v = minimum(maximum(y, 0), image.shape[0] - 0.01)
        blue, green, red = colours_at(image, u, v)
        gap = magnitude(blue - load(points, 2 * row + n))
        gap += magnitude(green - load(points, 3 * row + n))
        gap += magnitude(red - load(points, 4 * row + n))
        fit = _TOLERANCE**2 / (_TOLERANCE**2 + gap * gap)
        # Points beyond the border score as average, so they do not pull the mask in or out.
        fit = if_greater(magnitude(x - u) + magnitude(y - v), 0.01, 0.4, fit)
        if n < _INNER:
            own += fit
        else:
            rim += fit * load(points, 5 * row + n)
    return total(own) / _INNER, total(rim) / _OUTER


@kernel
def _search(
    image: Array,
    points: Array,
    radius: float,
    starts: Array,
    usual: float,
    best: Array,
) -> float:
    """Try the starts, then a grid if need be, and then walk downhill in ever smaller steps."""
    state, most, fit = np.empty(4), -np.inf, 0.0
    step, tried, idle = max(0.12 * radius, 1.0), 0, 0
    for turn in range(len(starts) + 169 + 200):
        cell = turn - len(starts)
        if 0 <= cell < 169 and fit > 0.85 * usual:
            continue
        for axis in range(4):
            state[axis] = starts[max(turn * (cell < 0), 0), axis] if cell < 169 else best[axis]
        if 0 <= cell < 169:
            state[0] += (cell % 13 - 6) * 0.3 * radius
            state[1] += (cell // 13 - 6) * 0.3 * radius
        elif cell >= 169:
            if idle == 8:
                step, idle = step / 2, 0
                if step < 0.4:
                    break
            axis = tried // 2 % 4
            state[axis] += (1 - tried % 2 * 2) * (step if axis < 2 else 0.7 * step / radius)
        own, rim = _fit(image, points, state)
        score = own - _RIM_WEIGHT * rim
        score -= _INERTIA * math.hypot(state[0] - starts[0, 0], state[1] - starts[0, 1]) / radius
        score -= _STIFFNESS * ((state[2] - starts[0, 2]) ** 2 + 4 * (state[3] - starts[0, 3]) ** 2)
        if score > most:
            most, fit, idle = score, own, 0
            for axis in range(4):
                best[axis] = state[axis]
        elif cell >= 169:
            tried, idle = tried + 1, idle + 1
    return fit
