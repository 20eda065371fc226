"""Biasing attention towards the known intensities and colours of a target.

Itti and Koch's 42 feature maps cannot do this well, as their contrasts have no sign: red and green
look the same. So a target is a small palette, and a place scores where all its colours lie nearby.
"""

from collections.abc import Iterable

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.attention.features import FeatureMaps
from foveate.kernels.attention.gaussian import blur
from foveate.kernels.attention.sampling import Grid, sample_image
from foveate.kernels.jit.compiler import kernel

PALETTE = 8  # colours for each view; each costs a pass over the picture
MOST_VIEWS = 4  # each costs time in every frame, and makes more places look like the target
_VIEW_CELLS = 24  # across a view: about what an object covers of a picture's finest level

# Gains on blue, green and red: the light that the target was seen in, a warmer and a cooler one.
_LIGHTS = np.array([[1, 1, 1], [0.57, 0.85, 1.08], [1.27, 0.85, 0.67]], np.float32)
# of full scale; added before the logarithm, so that the hue of dark things counts for little
_BLACK = 0.08
# From log blue, green and red to intensity, red-green and blue-yellow. Scaled so that colours
# at a distance of 1 count as different.
_OPPONENTS = np.array([[0.67, 0.67, 0.67], [0, -4, 4], [2.8, -1.4, -1.4]], np.float32)

_NEARBY = 1.75  # σ, in cells of the saliency map, within which the palette's colours must lie
# the evidence for a colour that is absent; above 0, as part of the target may be hidden
_MISSING = 0.03
_SHARPNESS = 3  # the exponent of the bias; more favours the best place over the next
_LEAST_BIAS = 0.01  # above 0, so that a long scan still reaches everything


def describe_target(views: Iterable[tuple[Array, Array]]) -> Array:
    """An object's palettes, from one or more pairs of a BGR image and the outline in it.

    The result has the shape (views, PALETTE, 4): blue, green, red, and share of the view.
    """
    pairs = list(views)
    spread = np.linspace(0, len(pairs) - 1, min(len(pairs), MOST_VIEWS)).round().astype(int)
    return np.array([_palette(_colours_within(*pairs[i])) for i in spread], np.float32)


def bias_map(features: FeatureMaps, target: Array) -> Array:
    """How well each place matches the target, up to 1, under the view and light that fit best."""
    lit = target[:, None, :, :3] * _LIGHTS[:, None]
    picture = np.moveaxis(features.bgr[:, ::2, ::2], 0, -1)
    planes = np.ascontiguousarray(np.moveaxis(_perceived(picture), -1, 0))
    nearby = blur(_likeness(planes, _perceived(lit).reshape(-1, 3)), _NEARBY)
    nearby = nearby.reshape(*lit.shape[:3], *nearby.shape[1:])
    shares = target[..., 3].clip(1e-6)
    weights = np.sqrt(shares) / np.sqrt(shares).sum(axis=1, keepdims=True)
    # More than its share of one colour does not make up for the lack of another.
    evidence = np.log(np.minimum(nearby / shares[:, None, :, None, None], 1) + _MISSING)
    score = np.einsum("vc,vlcyx->vlyx", weights, evidence).max(axis=(0, 1))
    bias: Array = np.exp(_SHARPNESS * (score - score.max())).clip(_LEAST_BIAS)
    return bias


def _perceived(bgr: Array) -> Array:
    """BGR colours in a log opponent space, where distance measures how different they look."""
    opponents: Array = np.log(bgr + np.float32(_BLACK)) @ _OPPONENTS.T
    return opponents


def _colours_within(image: Array, outline: Array) -> Array:
    size = image.shape[1], image.shape[0]
    grid = Grid.over(size, _VIEW_CELLS, _VIEW_CELLS)
    bgr = sample_image(image, grid, 0.4 * min(grid.x.step, grid.y.step))
    inside = grid.fill(outline, size)
    core = cv2.erode(inside, np.ones((3, 3), np.uint8))  # the rim is mixed with the background
    chosen = next(mask for mask in (core, inside, np.ones_like(inside)) if mask.any())
    colours: Array = bgr[:, chosen > 0].T
    return colours


def _palette(colours: Array) -> Array:
    """Split the most varied group of colours at its mean, until there are enough groups."""
    perceived = _perceived(colours)
    groups = np.zeros(len(colours), int)
    for new in range(1, PALETTE):
        members = [perceived[groups == group] for group in range(new)]
        spreads = np.array([len(points) * points.var(axis=0) for points in members])
        widest, axis = np.unravel_index(spreads.argmax(), spreads.shape)
        if spreads.max() < 1e-3:
            break
        groups[(groups == widest) & (perceived[:, axis] > members[widest][:, axis].mean())] = new
    palette = np.zeros((PALETTE, 4), np.float32)
    for group in np.unique(groups):
        palette[group] = *colours[groups == group].mean(axis=0), np.mean(groups == group)
    return palette


@kernel
def _likeness(planes: Array, colours: Array) -> Array:
    """For each colour, how much of each 2×2 block of cells has it."""
    _, rows, columns = planes.shape
    out = np.zeros((len(colours), rows // 2, columns // 2), np.float32)
    line = np.empty(columns, np.float32)
    for colour in range(len(colours)):
        first, second, third = colours[colour, 0], colours[colour, 1], colours[colour, 2]
        for y in range(rows):
            for x in range(columns):
                a, b, c = planes[0, y, x] - first, planes[1, y, x] - second, planes[2, y, x] - third
                far = np.float32(1) + a * a + b * b + c * c
                line[x] = np.float32(0.25) / (far * far * far * far)
            for x in range(columns // 2):
                out[colour, y // 2, x] += line[2 * x] + line[2 * x + 1]
    return out
