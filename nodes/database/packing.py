"""Views to bytes and back."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
lazy import cv2

from foveate.kernels.arrays import Array
from foveate.kernels.sift.keypoints import Keypoints
from foveate.nodes.database.records import (
    AGREED,
    DESCRIPTOR_BYTES,
    KEYPOINT_COLUMNS,
    Description,
    PackedView,
)
from foveate.nodes.database.refusals import DESCRIPTORS, Exemplar
from foveate.stream.errors import InputError

if TYPE_CHECKING:
    from foveate.nodes.database.view import View

EXEMPLAR_KEYPOINTS = 500  # the strongest that a refusal keeps of each view
JPEG_QUALITY = 95  # with full-size colour; a quarter of PNG's bytes and a fraction of its time


def pack(view: View) -> PackedView:

    floats = (view.outline, view.features, view.keypoints.table)
    outline, features, table = (np.asarray(array, "<f4").tobytes() for array in floats)
    description = Description(outline, features, table, view.keypoints.descriptors.tobytes())
    if not description.is_well_formed():
        raise InputError("A view needs an outline, 42 features and a descriptor for each keypoint.")
    options = [
        *(cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY),
        *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
    ]
    jpeg = cv2.imencode(".jpg", view.image, options)[1].tobytes()
    taught = AGREED if view.agreed else int(view.taught)
    return PackedView(description, jpeg, taught, pack_embeddings(view.embeddings))


def pack_embeddings(embeddings: Mapping[str, Array]) -> dict[str, bytes]:
    """As float16, which moves the cosine of two unit vectors by less than 0.001."""
    for name, vector in embeddings.items():
        if not (name and isinstance(name, str) and vector.ndim == 1 and vector.size):
            raise InputError(f"The embedding {name!r} needs a name and one row of values.")
        if not np.abs(vector).max() <= np.finfo(np.float16).max:  # also false for NaN
            raise InputError(f"The embedding {name!r} has values that float16 cannot hold.")
    return {name: vector.astype("<f2").tobytes() for name, vector in embeddings.items()}


def unpack_embeddings(blobs: Mapping[str, bytes]) -> dict[str, Array]:
    return {name: np.frombuffer(blob, "<f2").astype(np.float32) for name, blob in blobs.items()}


def pack_exemplar(embeddings: Mapping[str, Array], descriptors: Array) -> Exemplar:
    """The descriptors are sorted, so that not even their order says where they were."""
    ordered = sorted(row.tobytes() for row in descriptors[:EXEMPLAR_KEYPOINTS])
    return pack_embeddings(embeddings) | {DESCRIPTORS: b"".join(ordered)}


def unpack_exemplar(exemplar: Exemplar) -> tuple[dict[str, Array], Array]:
    descriptors = np.frombuffer(exemplar.get(DESCRIPTORS, b""), np.uint8)
    vectors = {name: blob for name, blob in exemplar.items() if name != DESCRIPTORS}
    return unpack_embeddings(vectors), descriptors.reshape(-1, DESCRIPTOR_BYTES).copy()


def unpack_description(description: Description) -> tuple[Array, Keypoints, Array]:
    """The outline, keypoints and features. Copies, as Numba compiles anew for read-only arrays."""
    outline, features, table = (np.frombuffer(b, "<f4").astype(np.float32) for b in description[:3])
    descriptors = np.frombuffer(description.descriptors, np.uint8).reshape(-1, DESCRIPTOR_BYTES)
    keypoints = Keypoints(table.reshape(-1, KEYPOINT_COLUMNS), descriptors.copy())
    return outline.reshape(-1, 2), keypoints, features


def unpack_picture(jpeg: bytes) -> Array | None:
    """The BGR image; None if the bytes are not one."""

    if not jpeg.startswith(b"\xff\xd8"):
        return None
    try:
        return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    except cv2.error:
        return None
