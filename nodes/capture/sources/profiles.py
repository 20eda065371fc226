"""A photo's colour profile. Phones and catalogues save wider colours than a webcam's sRGB."""

from functools import lru_cache
from io import BytesIO
from itertools import product

import numpy as np
from PIL import Image
lazy from PIL import ImageCms

_SAME = 3  # levels by which the many editions of sRGB's own profile differ
_PROBE = np.array([[*product((0, 64, 128, 192, 255), repeat=3)]], np.uint8)


def transform_to_srgb(photo: Image.Image) -> ImageCms.ImageCmsTransform | None:
    """None if its colours are right as they are, or its profile is of no use."""
    profile = photo.info.get("icc_profile")
    usable = isinstance(profile, bytes) and photo.mode in ("RGB", "RGBA", "CMYK")
    return _transform(profile, photo.mode) if usable else None


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    srgb, target = ImageCms.createProfile("sRGB"), "RGB" if mode == "CMYK" else mode
    try:
        transform = ImageCms.buildTransform(BytesIO(profile), srgb, mode, target)
    except ImageCms.PyCMSError:
        return None
    probed = transform.apply(Image.fromarray(_PROBE).convert(mode)).convert("RGB")
    return transform if abs(np.asarray(probed, int) - _PROBE).max() > _SAME else None
