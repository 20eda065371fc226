"""Comparing colours that were seen in different light."""

import numpy as np

from foveate.kernels.arrays import Array

DARK = 20.0  # grey levels added to each channel, so that noise in the dark has no colour
MAX_WARMTH = 0.45  # the log gain of red, and loss of blue, from daylight to a tungsten lamp
MAX_TINT = 0.12  # the same of green; lamps differ far less in it than packages do
# How far apart two chromaticities may be: always, for their saturation, and for the light's cast.
TOLERANCE, SATURATION_TOLERANCE, CAST_TOLERANCE = 0.14, 0.3, 0.6
_CAST_AXES = np.array([[-0.5, -0.5], [0, 1], [0.5, -0.5]], np.float32)
_ONES = np.ones(3, np.float32)


def colour_errors(stored: Array, live: Array, trusted: Array) -> Array:
    """The worse error of each window's two tones, where 1 is just another colour.

    The light's cast is taken from the light tones of the trusted windows. Brightness is ignored,
    as shadows change it from place to place.
    """
    stored, live = stored + np.float32(DARK), live + np.float32(DARK)
    casts = np.sort(np.log(live[trusted, 0] / stored[trusted, 0]) @ _CAST_AXES, axis=0)
    warmth, tint = casts[len(casts) // 2].tolist()
    warmth, tint = max(-MAX_WARMTH, min(warmth, MAX_WARMTH)), max(-MAX_TINT, min(tint, MAX_TINT))
    live *= np.exp(np.array([warmth, -tint, -warmth], np.float32))
    first, second = _chromaticity(stored), _chromaticity(live)
    saturation = np.maximum(_length(first), _length(second))
    allowed = TOLERANCE + CAST_TOLERANCE * abs(warmth) + SATURATION_TOLERANCE * saturation
    errors = _length(first - second) / allowed
    return np.reshape(np.maximum(errors[::2], errors[1::2]), trusted.shape)


def _chromaticity(colours: Array) -> Array:
    """Zero for grey."""
    colours = colours.reshape(-1, 3)
    return np.asarray(colours * (3 / (colours @ _ONES))[:, None] - 1)


def _length(vectors: Array) -> Array:
    return np.asarray(np.sqrt((vectors * vectors) @ _ONES))
