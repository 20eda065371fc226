"""The pose of a flat face, from four of its points and the rays on which they are seen."""

import cv2
import numpy as np

from foveate.kernels.arrays import Array

_CAMERA = np.eye(3)
_DECISIVE = 3.0  # a pose whose error is this many times smaller wins, whatever the last frame had


def pose_from_rays(points: Array, rays: Array, last: Array | None) -> tuple[Array, Array] | None:
    """The rotation and the shift that take (N, 2) points of a plane onto their rays.

    A small or far face fits two poses, tilted opposite ways about the line of sight (Collins and
    Bartoli's IPPE gives both). Where the fit does not decide, the one nearer to `last` is taken.
    """
    model = np.c_[points, np.zeros(len(points))]
    _, turns, shifts, _ = cv2.solvePnPGeneric(model, rays, _CAMERA, None, flags=cv2.SOLVEPNP_IPPE)
    poses = []
    for turn, shift in zip(turns, shifts, strict=True):
        turn, shift = cv2.solvePnPRefineLM(model, rays, _CAMERA, None, turn, shift)
        rotation = cv2.Rodrigues(turn)[0]
        placed = model @ rotation.T + shift.ravel()
        if (placed[:, 2] > 0).all():
            error = float(np.linalg.norm(placed[:, :2] / placed[:, 2:] - rays))
            poses.append((error, rotation, shift.ravel()))
    poses.sort(key=lambda pose: pose[0])
    if last is not None and len(poses) > 1 and poses[1][0] < _DECISIVE * poses[0][0]:
        poses.sort(key=lambda pose: -float((pose[1] * last).sum()))
    return poses[0][1:] if poses else None


def pose_from_points(points: Array, placed: Array) -> tuple[Array, Array]:
    """The rotation and the shift that take (N, 2) points of a plane onto (N, 3) measured ones.

    `points` must be centred, and may have any scale.
    """
    shift = placed.mean(axis=0)
    left, _, right = np.linalg.svd((placed - shift).T @ points, full_matrices=False)
    across, down = (left @ right).T
    return np.c_[across, down, np.cross(across, down)], shift
