import cv2
import numpy as np
import pytest

from foveate.kernels.motion.pyramids import ColourPyramid
from foveate.kernels.motion.silhouette import locate, make_silhouette
from foveate.kernels.segmentation.masks import fill

HAMMER = np.array(
    [(-40, -7), (20, -7), (20, -25), (40, -25), (40, 25), (20, 25), (20, 7), (-40, 7)]
)
MIDDLE = np.array([240, 180])


def moved(points, x, y, angle, growth):
    return ((points @ (1, 1j)) * np.exp(growth + 1j * angle))[:, None].view(float) + np.array(
        [x, y]
    )


def shoot(outline, colour=(40, 40, 200)):
    picture = np.random.default_rng(0).integers(170, 180, (360, 480, 3), np.uint8)
    picture[fill(outline, picture.shape) > 0] = colour
    return ColourPyramid(cv2.GaussianBlur(picture, (0, 0), 0.6))


def follow(zoom, change, **look):
    """How far the worst corner lies from its true place, and the fit."""
    outline = zoom * HAMMER + MIDDLE
    silhouette = make_silhouette(shoot(outline), outline)
    shape, start = outline - silhouette.centre, np.r_[silhouette.centre, 0, 0]
    truth = moved(shape, *(start + change))
    state, fit = locate(silhouette, shoot(truth, **look), start[None], 1.0)
    return np.hypot(*(moved(shape, *state) - truth).T).max(), fit


@pytest.mark.parametrize("zoom", [1, 2.5])
@pytest.mark.parametrize(
    "change", [(0, 0, 0, 0), (5, -3, 0, 0), (-4, 2, 0.15, 0), (2, 2, -0.1, 0.05), (-30, 25, 0, 0)]
)
def test_a_plain_shape_is_found_when_shifted_and_turned(zoom, change):
    error, fit = follow(zoom, change)
    assert error < 4 * zoom
    assert fit > 0.75


def test_the_same_shape_in_another_colour_does_not_fit():
    assert follow(1, (0, 0, 0, 0), colour=(200, 60, 40))[1] < 0.2
