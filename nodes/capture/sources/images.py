"""Photos from files, and arrays from users, as upright 8-bit BGR."""

import re
import struct
import warnings
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from foveate.kernels.arrays import Array
from foveate.nodes.capture.sources.profiles import transform_to_srgb
from foveate.stream.errors import InputError, is_out_of_memory

MAX_PIXELS = 256_000_000  # phones take photos of 200 million
MAX_SIDE = 32_766  # the most that OpenCV can warp
IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".heic", ".heif", ".hif", ".avif", ".webp"}
    | {".bmp", ".gif", ".tif", ".tiff", ".jp2", ".pbm", ".pgm", ".ppm", ".pnm"}
)
# Pillow knows more, such as PostScript, which it would hand to another program.
_FORMATS = ("JPEG", "PNG", "HEIF", "AVIF", "WEBP", "BMP", "GIF", "TIFF", "JPEG2000", "PPM")
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error, cv2.error)

pillow_heif.register_heif_opener()
# Pillow warns of odd metadata and of sizes that `_check_size` judges.
warnings.filterwarnings("ignore", module=r"PIL\.(TiffImagePlugin|JpegImagePlugin)")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def read_image(path: Path | str, *, keep_alpha: bool = False) -> Array:
    """The upright picture. What is transparent is white, or with `keep_alpha` a fourth channel."""
    try:
        with Path(path).open("rb") as file:
            image = decode_image(file, str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    return image if keep_alpha else as_bgr(image)


def decode_image(file: BinaryIO, name: str) -> Array:
    """The upright picture in a file, as BGRA if it has transparency and otherwise as BGR."""
    try:
        with Image.open(file, formats=_FORMATS) as photo:
            _check_size(*photo.size, what=name)
            return _decode(photo, file)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise _too_large(name) from None
    except UnidentifiedImageError:
        raise InputError(f"{name} is not a picture that foveate reads, or is cut off.") from None
    except (MemoryError, *_DAMAGE) as error:
        if is_out_of_memory(error):
            raise InputError(f"{name} is too large for the memory that is free.") from None
        raise InputError(f"{name} is damaged or cut off.") from None


def list_images(folder: Path | str) -> list[Path]:
    """A folder's pictures, with 2 before 10, and without hidden or other files."""
    try:
        found = [
            path
            for path in Path(folder).iterdir()
            if path.suffix.lower() in IMAGE_SUFFIXES
            and not path.name.startswith(".")
            and not path.is_dir()
        ]
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from None
    return sorted(found, key=natural_order)


def as_bgr(image: object) -> Array:
    """A grey, BGR or BGRA array of uint8 as contiguous BGR. It is copied only if need be."""
    if not isinstance(image, np.ndarray):
        raise InputError(f"A picture must be a NumPy array, not {type(image).__name__}.")
    if image.dtype != np.uint8:
        raise InputError(f"A picture must be an array of uint8, not of {image.dtype}.")
    if image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)) or not image.size:
        raise InputError(f"A picture must be grey, BGR or BGRA, not of the shape {image.shape}.")
    _check_size(image.shape[1], image.shape[0], what="The picture")
    pixels = np.ascontiguousarray(image)
    if pixels.shape[2:] == (3,):
        return pixels
    if pixels.shape[2:] == (4,):
        return _over_white(pixels)
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)


def bits_in_use(samples: Array) -> int:
    """The bit depth that the brightest sample needs.

    Sensors of 10, 12 or 14 bits leave the top of 16 empty, and nothing in a file says so.
    """
    brightest = samples.max()
    return next((bits for bits in (8, 10, 12, 14) if brightest < 2**bits), 16)


def _check_size(width: int, height: int, *, what: str) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise _too_large(what)


def _too_large(what: str) -> InputError:
    return InputError(
        f"{what} is too large: the limit is {MAX_PIXELS // 1_000_000} megapixels, "
        f"and {MAX_SIDE} pixels a side."
    )


def _decode(photo: Image.Image, file: BinaryIO) -> Array:
    if "transparency" in photo.info and photo.mode == "RGB":  # one colour, which may be changed
        photo = photo.convert("RGBA")
    transform = transform_to_srgb(photo)
    if photo.format in ("JPEG", "MPO") and photo.mode in ("RGB", "L") and not transform:
        # OpenCV decodes straight to upright BGR, which saves two copies of a large photo.
        file.seek(0)
        image = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_COLOR)
        if image is not None:
            return image
    ImageOps.exif_transpose(photo, in_place=True)
    if transform:
        photo = transform.apply(photo)
    if photo.mode.startswith(("I", "F")):  # deep grey, which Pillow would clip instead of scaling
        grey = np.nan_to_num(np.asarray(photo, np.float32))
        white = 1 if photo.mode == "F" else 2 ** bits_in_use(grey) - 1
        scaled = cv2.convertScaleAbs(grey.clip(0, white), alpha=255 / white)
        return cv2.cvtColor(scaled, cv2.COLOR_GRAY2BGR)
    if photo.has_transparency_data:
        return cv2.cvtColor(np.asarray(photo.convert("RGBA")), cv2.COLOR_RGBA2BGRA)
    rgb = photo if photo.mode == "RGB" else photo.convert("RGB")
    return cv2.cvtColor(np.asarray(rgb), cv2.COLOR_RGB2BGR)


def _over_white(bgra: Array) -> Array:
    ink = cv2.bitwise_not(cv2.cvtColor(bgra, cv2.COLOR_BGRA2BGR))
    alpha = cv2.cvtColor(cv2.extractChannel(bgra, 3), cv2.COLOR_GRAY2BGR)
    return cv2.bitwise_not(cv2.multiply(ink, alpha, scale=1 / 255))


def natural_order(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], path.name
