"""`foveate.attend` and `foveate.saliency_map`."""

from itertools import islice
from numbers import Integral, Real
from typing import get_args

from foveate.kernels.arrays import Array
from foveate.kernels.attention.models import look
from foveate.kernels.attention.salience import Fixation, Salience
from foveate.kernels.attention.sampling import stretch
from foveate.nodes.settings.attention import MASK_SCALES, AttentionSettings, Model
from foveate.nodes.sources.images import as_bgr
from foveate.stream.errors import InputError

_DEFAULT = AttentionSettings()
MOST_FIXATIONS = 10_000  # a scan that may revisit has no end of its own


def attend(
    image: Array,
    model: str = _DEFAULT.model,
    fixations: int = 5,
    *,
    mask_scale: float = _DEFAULT.mask_scale,
    revisit: bool = False,
) -> list[Fixation]:
    """The first fixations on a grey or BGR image, in order. A plain image may have fewer.

    `model` is "itti" or "safe". `mask_scale` is the factor on SAFE's mask sizes. With `revisit`,
    Itti and Koch's inhibition of return wears off, so that the scan comes back to strong places.
    """
    return scan_path(salience_of(image, model, mask_scale), fixations, revisit=revisit)


def saliency_map(
    image: Array, model: str = _DEFAULT.model, *, mask_scale: float = _DEFAULT.mask_scale
) -> Array:
    """The saliency of each pixel, as float32 from 0 to 1. SAFE gives the highest at any scale."""
    salience = salience_of(image, model, mask_scale)
    return stretch(salience.map, salience.size[1], salience.size[0])


def salience_of(image: Array, model: str, mask_scale: float) -> Salience:
    """`look`, for arguments that come from a user."""
    if model not in get_args(Model):
        raise InputError(f"The model must be {' or '.join(get_args(Model))}, not {model!r}.")
    least, most = MASK_SCALES
    if not (isinstance(mask_scale, Real) and least <= mask_scale <= most):
        raise InputError(f"The mask scale must be from {least} to {most}, not {mask_scale!r}.")
    return look(as_bgr(image), model, mask_scale=float(mask_scale))


def scan_path(salience: Salience, count: int, *, revisit: bool) -> list[Fixation]:
    if not (isinstance(count, Integral) and 0 <= count <= MOST_FIXATIONS):
        raise InputError(f"The fixations must number 0 to {MOST_FIXATIONS}, not {count!r}.")
    return list(islice(salience.scan(revisit=revisit), count))
