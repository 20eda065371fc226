"""`foveate.attend` and `foveate.saliency_map`."""

from itertools import islice
from numbers import Integral, Real
from pathlib import Path
from typing import get_args

from foveate.kernels.arrays import Array
from foveate.kernels.attention.bias import describe_target
from foveate.kernels.attention.models import look
from foveate.kernels.attention.salience import Fixation, Salience
from foveate.kernels.attention.sampling import stretch
from foveate.nodes.capture.sources.images import as_bgr
from foveate.nodes.database.location import path_or_default
from foveate.nodes.database.reader import Reader
from foveate.nodes.settings.attention import MASK_SCALES, MOST_FIXATIONS, AttentionSettings, Model
from foveate.stream.errors import InputError

_DEFAULT = AttentionSettings()


def attend(
    image: Array,
    model: str = _DEFAULT.model,
    fixations: int = 5,
    *,
    mask_scale: float = _DEFAULT.mask_scale,
    revisit: bool = False,
    find: str | int | None = None,
    db: Path | str | None = None,
) -> list[Fixation]:
    """The first fixations on a grey or BGR image, in order. A plain image may have fewer.

    `model` is "itti" or "safe". `mask_scale` is the factor on SAFE's mask sizes. With `revisit`,
    Itti and Koch's inhibition of return wears off, so that the scan comes back to strong places.
    `find` biases attention towards that object of the database `db`.
    """
    salience = salience_of(image, model, mask_scale, target_of(find, db))
    return scan_path(salience, fixations, revisit=revisit)


def saliency_map(
    image: Array,
    model: str = _DEFAULT.model,
    *,
    mask_scale: float = _DEFAULT.mask_scale,
    find: str | int | None = None,
    db: Path | str | None = None,
) -> Array:
    """The saliency of each pixel, as float32 from 0 to 1. SAFE gives the highest at any scale."""
    salience = salience_of(image, model, mask_scale, target_of(find, db))
    return stretch(salience.map, salience.size[1], salience.size[0])


def target_of(find: str | int | None, db: Path | str | None) -> Array | None:
    """The palettes that bias attention towards the object with this name or id."""
    if find is None:
        return None
    with Reader(path_or_default(db)) as reader, reader.snapshot():
        views = [reader.view(view_id) for view_id in reader.views_of(reader.resolve(find))]
    return describe_target((view.image, view.outline) for view in views)


def salience_of(image: Array, model: str, mask_scale: float, target: Array | None) -> Salience:
    """Check a user's arguments, and run the attention model on the image."""
    if model not in get_args(Model.__value__):
        raise InputError(
            f"The model must be {' or '.join(get_args(Model.__value__))}, not {model!r}."
        )
    least, most = MASK_SCALES
    if not (isinstance(mask_scale, Real) and least <= mask_scale <= most):
        raise InputError(f"The mask scale must be from {least} to {most}, not {mask_scale!r}.")
    return look(as_bgr(image), model, mask_scale=float(mask_scale), target=target)


def scan_path(salience: Salience, count: int, *, revisit: bool) -> list[Fixation]:
    if not (isinstance(count, Integral) and 0 <= count <= MOST_FIXATIONS):
        raise InputError(f"The fixations must number 0 to {MOST_FIXATIONS}, not {count!r}.")
    return list(islice(salience.scan(revisit=revisit), count))
