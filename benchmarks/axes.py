"""Compute the signatures' axes again. Needed only if the descriptor itself changes.

The pictures are "dead leaves": shapes of all sizes, dropped on one another, which have about the
statistics of photos.
"""

import cv2
import numpy as np

from foveate.kernels.jit.dots import SIGNATURE
from foveate.kernels.matching.projection import AXES_FILE, AXIS_STEPS
from foveate.kernels.sift.detect import sift

PICTURES, SIDE, SHAPES = 24, 800, 2500


def dead_leaves(rng: np.random.Generator) -> np.ndarray:
    picture = np.full((SIDE, SIDE), 128, np.uint8)
    for _ in range(SHAPES):
        centre, angle = rng.uniform(0, SIDE, 2).tolist(), rng.uniform(0, 180)
        size = (min(10 / rng.uniform() ** 0.7, 300) * rng.uniform((1, 0.15), (2, 1))).tolist()
        shade = (int(rng.integers(256)),)
        if rng.uniform() < 0.5:
            cv2.ellipse(picture, (centre, size, angle), shade, cv2.FILLED)
        else:
            cv2.fillPoly(picture, [cv2.boxPoints((centre, size, angle)).astype(np.int32)], shade)
    noisy = cv2.pyrDown(picture) + rng.normal(0, 2, (SIDE // 2, SIDE // 2))
    return noisy.clip(0, 255).astype(np.uint8)


def main() -> None:
    rng = np.random.default_rng(0)
    descriptors = np.vstack([sift(dead_leaves(rng)).descriptors for _ in range(PICTURES)])
    roots = np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True))
    axes = np.linalg.eigh(np.cov(roots.T))[1].T[::-1][:SIGNATURE]
    table = np.c_[axes, axes @ roots.mean(axis=0)]
    np.savetxt(AXES_FILE, np.rint(table * AXIS_STEPS), "%d")


if __name__ == "__main__":
    main()
