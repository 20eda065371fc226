"""Drawings as files, marked so that a later one may replace them."""

from io import BytesIO

import cv2
from PIL import ExifTags, Image

from foveate.kernels.arrays import Array
from foveate.nodes.outputs.kinds import DRAWING_MARK

_JPEG_QUALITY = 95


def encode_drawing(drawing: Array, suffix: str) -> bytes:
    """A BGR picture in the format that a file's suffix names."""
    exif, file = Image.Exif(), BytesIO()
    exif[ExifTags.Base.Software] = DRAWING_MARK
    picture = Image.fromarray(cv2.cvtColor(drawing, cv2.COLOR_BGR2RGB))
    format = Image.registered_extensions()[suffix.lower()]
    picture.save(file, format, exif=exif, quality=_JPEG_QUALITY)
    return file.getvalue()
