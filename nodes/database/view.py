"""One appearance of an object."""

from dataclasses import dataclass, field

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.sift.keypoints import Keypoints
lazy from foveate.kernels.geometry.homography import as_points, similarity  # needs Numba
lazy from foveate.kernels.geometry.polygons import inside

MARGIN = 8  # pixels kept around an outline, so that keypoints can be computed again from the crop
MAX_KEYPOINTS = 500  # of a learned view, which bounds its bytes and the time to match it
SPREAD = 0.17  # σ of the object's place in a whole-photo view, as a share of the photo's sides


@dataclass(frozen=True, slots=True, eq=False, weakref_slot=True)
class View:
    image: Array  # the BGR crop
    outline: Array  # (K, 2) float32, pixels of the crop
    keypoints: Keypoints  # pixels of the crop
    features: Array  # (42,) float32, the pre-attentive vector
    taught: bool = False  # given by the user, and so never replaced
    agreed: bool = False  # its outline is where two of the user's photos agree
    # (N,) float32 vectors of the masked crop, by the name of what made them. Any may be absent.
    embeddings: dict[str, Array] = field(default_factory=dict)


def focus(outline: Array, taught: bool) -> Array:
    """The scale that `centrality` needs: (1 / width, 1 / height), or zeros.

    Only a view that is a whole taught photo has one. It is known by its outline, a rectangle that
    starts at the photo's top left corner.
    """
    unbounded = taught and len(outline) == 4 and outline[0].tolist() == [-0.5, -0.5]
    return 1 / (outline[2] + 1) if unbounded else np.zeros(2, np.float32)


def centrality(focus: Array, points: Array) -> Array:
    """For (N, 2) points of a view, how likely each is to lie on the object, from 0 to 1.

    In a whole photo that falls off from the middle, as people aim the camera at what they teach. In
    an outlined view it is 1.
    """
    offsets = points * focus - 0.5 * (focus > 0)
    return np.asarray(np.exp((offsets[..., 0] ** 2 + offsets[..., 1] ** 2) / (-2 * SPREAD**2)))


def cut_view(
    picture: Array,
    outline: Array,
    keypoints: Keypoints,
    features: Array,
    taught: bool = False,
    embeddings: dict[str, Array] | None = None,
) -> tuple[View, Array]:
    """The view of what lies in `outline`, and the pose from that view to the picture."""

    size = np.array(picture.shape[1::-1])
    outline = as_points(outline.clip(-0.5, size - 0.5))
    x0, y0 = np.maximum(outline.min(axis=0) - MARGIN, 0).astype(int).tolist()
    x1, y1 = np.minimum(outline.max(axis=0) + MARGIN + 1, size).astype(int).tolist()
    own = keypoints[inside(outline, keypoints.xy)]
    view = View(
        image=picture[y0:y1, x0:x1].copy(),
        outline=as_points(outline - (x0, y0)),
        keypoints=(own if taught else own[:MAX_KEYPOINTS]).moved(1.0, -x0, -y0),
        features=np.array(features, np.float32),
        taught=taught,
        embeddings=embeddings or {},
    )
    return view, similarity(1.0, x0, y0)
