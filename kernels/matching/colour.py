"""Comparing colours that were seen in different light."""

import math

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.jit.compiler import inline, kernel

DARK = 20.0  # grey levels added to each channel, so that noise in the dark has no colour
MAX_WARMTH = 0.45  # the log gain of red, and loss of blue, from daylight to a tungsten lamp
MAX_TINT = 0.12  # the same of green; lamps differ far less in it than packages do
# How far apart two chromaticities may be: always, for their saturation, and for the light's cast.
TOLERANCE, SATURATION_TOLERANCE, CAST_TOLERANCE = 0.14, 0.3, 0.6
SATURATIONS = (0.55, 1.6)  # the gains that cameras and catalogues give to all colours alike
GREY = 3.2  # levels by which compression may part the channels of a picture without colour
MAX_CAST = 0.35  # of a channel's level: infrared cameras show grey as pink
CAPTION = 0.1  # share of a grey picture that may have colours written on it


def is_grey(image: Array, part: Array | None = None) -> bool:
    """Whether a BGR image has one tint throughout, as a camera without colour gives.

    A small colourful thing on a grey ground would pass for a caption, so give the `part` that
    matters, if there is one.
    """
    cast = np.zeros((2, 2))
    if _tinted_share(_sample(image), cast, GREY, True) > CAPTION:
        return False
    plausible = all(
        abs(cast @ (1, level)).max() <= MAX_CAST * (level + 2 * DARK) for level in (40, 200)
    )
    if part is None or not plausible:
        return bool(plausible)
    return _tinted_share(_sample(part), cast, 2 * GREY, False) <= CAPTION / 2


def _sample(image: Array) -> Array:
    rows, columns = image.shape[:2]
    step = int((rows * columns / 256) ** 0.5) + 1
    return image[::step, ::step].reshape(-1, 3).astype(np.float64)


@kernel
def _tinted_share(pixels: Array, cast: Array, tolerance: float, fit: bool) -> float:
    """The share of pixels whose blue or red is not green plus the cast, a line in green.

    With `fit`, the cast is found first, by least squares that ever more ignore the outliers.
    """
    tinted = 0
    for reach in (1e3, 16.0, 4.0, 0.0):
        sums, tinted = np.zeros(7), 0
        for n in range(len(pixels)):
            green = pixels[n, 1]
            blue, red = pixels[n, 0] - green, pixels[n, 2] - green
            error = max(
                abs(blue - cast[0, 0] - cast[0, 1] * green),
                abs(red - cast[1, 0] - cast[1, 1] * green),
            )
            tinted += error > tolerance
            if error <= reach:
                terms = 1.0, green, green**2, blue, blue * green, red, red * green
                for k, term in enumerate(terms):
                    sums[k] += term
        for axis in range(2 * (fit and reach > 0 and sums[0] > 0)):
            spread = sums[2] - sums[1] ** 2 / sums[0] + sums[0]
            cast[axis, 1] = (sums[4 + 2 * axis] - sums[3 + 2 * axis] * sums[1] / sums[0]) / spread
            cast[axis, 0] = (sums[3 + 2 * axis] - cast[axis, 1] * sums[1]) / sums[0]
    return tinted / len(pixels)


@kernel
def colour_errors(stored: Array, live: Array, trusted: Array) -> Array:
    """The worse error of each window's two tones, where 1 is just another colour.

    The tones are (rows, columns, 2, 3). The light's cast is taken from the light tones of the
    trusted windows, and one gain of saturation from both. Brightness is ignored, as shadows change
    it from place to place.
    """
    casts, count = np.empty((2, trusted.size), np.float32), 0
    for row in range(trusted.shape[0]):
        for column in range(trusted.shape[1]):
            if trusted[row, column]:
                blue = (live[row, column, 0, 0] + DARK) / (stored[row, column, 0, 0] + DARK)
                green = (live[row, column, 0, 1] + DARK) / (stored[row, column, 0, 1] + DARK)
                red = (live[row, column, 0, 2] + DARK) / (stored[row, column, 0, 2] + DARK)
                casts[0, count], casts[1, count] = red / blue, green * green / (red * blue)
                count += 1
    warmth = _log_median(casts[0, :count], 2 * MAX_WARMTH) / 2
    tint = _log_median(casts[1, :count], 2 * MAX_TINT) / 2
    gains = (math.exp(warmth), math.exp(-tint), math.exp(-warmth))
    allowed = TOLERANCE + CAST_TOLERANCE * abs(warmth)
    shared = own = 1e-3 * count
    for row in range(trusted.shape[0]):
        for column in range(trusted.shape[1]):
            for tone in range(2 * trusted[row, column]):
                b, g, r = _chromaticity(stored[row, column, tone], (1.0, 1.0, 1.0))
                b2, g2, r2 = _chromaticity(live[row, column, tone], gains)
                shared, own = shared + b * b2 + g * g2 + r * r2, own + b * b + g * g + r * r
    vivid = min(max(shared / (own + 1e-9), SATURATIONS[0]), SATURATIONS[1])
    errors = np.zeros(trusted.shape, np.float32)
    for row in range(trusted.shape[0]):
        for column in range(trusted.shape[1]):
            for tone in range(2):
                b, g, r = _chromaticity(stored[row, column, tone], (1.0, 1.0, 1.0))
                b2, g2, r2 = _chromaticity(live[row, column, tone], gains)
                b, g, r = vivid * b, vivid * g, vivid * r
                gap = math.sqrt((b - b2) ** 2 + (g - g2) ** 2 + (r - r2) ** 2)
                saturation = math.sqrt(max(b * b + g * g + r * r, b2 * b2 + g2 * g2 + r2 * r2))
                error = gap / (allowed + SATURATION_TOLERANCE * saturation)
                errors[row, column] = max(errors[row, column], error)
    return errors


@inline
def _chromaticity(colour: Array, gains: tuple[float, float, float]) -> tuple[float, float, float]:
    """Zero for grey."""
    b, g = (colour[0] + DARK) * gains[0], (colour[1] + DARK) * gains[1]
    r = (colour[2] + DARK) * gains[2]
    scale = 3 / (b + g + r)
    return b * scale - 1, g * scale - 1, r * scale - 1


@inline
def _log_median(ratios: Array, limit: float) -> float:
    """The logarithm of the median, held within ±limit, by bisection."""
    guess = 0.0
    for _ in range(8):
        limit /= 2
        bound, above = np.float32(math.exp(guess)), 0
        for i in range(len(ratios)):
            above += ratios[i] > bound
        guess += limit if 2 * above > len(ratios) else -limit
    return guess
