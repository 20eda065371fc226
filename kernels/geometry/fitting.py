"""The pose that pairs of points agree on, when many of them are wrong."""

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import as_points
from foveate.kernels.jit.compiler import kernel

MIN_PAIRS = 4  # three pairs always fit an affine pose, and so prove nothing
PERSPECTIVE_PAIRS = 10  # fewer inliers cannot pin down two more parameters
PERSPECTIVE_GAIN = 1.5  # outliers' worth of error that perspective must remove to be believed
MAX_SAMPLES = 200


def fit_pose(
    source: Array, target: Array, tolerance: float, *, perspective: bool = True
) -> tuple[Array | None, Array]:
    """The pose that takes most of `source` to within `tolerance` of `target`, and which those are.

    RANSAC with a fixed seed, then least squares. The pose is affine unless perspective explains
    the pairs clearly better. It is None if fewer than four pairs agree, or if they lie on a line.
    """
    source, target = as_points(source), as_points(target)
    pose, inliers = np.eye(3), np.zeros(len(source), np.bool_)
    if len(source) < MIN_PAIRS or not _sample(source, target, float(tolerance), pose, inliers):
        return None, np.zeros(len(source), np.bool_)
    if not _polish(source, target, float(tolerance), perspective, pose, inliers):
        return None, np.zeros(len(source), np.bool_)
    return pose, inliers


@kernel
def _cost(pose: Array, source: Array, target: Array, tolerance: float, inliers: Array) -> float:
    """Squared errors in units of the tolerance, each capped at 1. Marks those under the cap."""
    total = 0.0
    for i in range(len(source)):
        x, y = source[i, 0], source[i, 1]
        depth = pose[2, 0] * x + pose[2, 1] * y + pose[2, 2]
        dx = (pose[0, 0] * x + pose[0, 1] * y + pose[0, 2]) / depth - target[i, 0]
        dy = (pose[1, 0] * x + pose[1, 1] * y + pose[1, 2]) / depth - target[i, 1]
        error = (dx * dx + dy * dy) / (tolerance * tolerance)
        inliers[i] = error < 1.0
        total += error if error < 1.0 else 1.0
    return total


@kernel
def _sample(source: Array, target: Array, tolerance: float, pose: Array, inliers: Array) -> bool:
    """Put the best affine pose through three random pairs into `pose`."""
    count = len(source)
    trial = np.zeros((3, 3))
    trial[2, 2] = 1.0
    least, state = float(count), 1
    for drawn in range(MAX_SAMPLES):
        if drawn >= 8 and drawn * (1.0 - least / count) ** 3 > 4.0:  # 98% sure of a clean sample
            break
        state = (state * 6364136223846793005 + 1442695040888963407) & 0x7FFFFFFFFFFFFFFF
        i, j, k = (state >> 47) % count, (state >> 31) % count, (state >> 15) % count
        x1, y1 = source[j, 0] - source[i, 0], source[j, 1] - source[i, 1]
        x2, y2 = source[k, 0] - source[i, 0], source[k, 1] - source[i, 1]
        spanned = x1 * y2 - x2 * y1
        if abs(spanned) <= 0.01 * (x1 * x1 + y1 * y1 + x2 * x2 + y2 * y2):
            continue
        for row in range(2):
            u1, u2 = target[j, row] - target[i, row], target[k, row] - target[i, row]
            a, b = (u1 * y2 - u2 * y1) / spanned, (u2 * x1 - u1 * x2) / spanned
            trial[row, 0], trial[row, 1] = a, b
            trial[row, 2] = target[i, row] - a * source[i, 0] - b * source[i, 1]
        cost = _cost(trial, source, target, tolerance, inliers)
        if cost < least and trial[0, 0] * trial[1, 1] > trial[0, 1] * trial[1, 0]:
            least = cost
            for cell in range(6):
                pose[cell // 3, cell % 3] = trial[cell // 3, cell % 3]
    return least < count


@kernel
def _polish(
    source: Array, target: Array, tolerance: float, perspective: bool, pose: Array, inliers: Array
) -> bool:
    """Refit `pose` to its inliers: as affine, then with perspective if that is clearly better."""
    trial = pose.copy()
    least = len(source) + PERSPECTIVE_GAIN + 1.0
    for unknowns in range(6, 9 if perspective else 7, 2):
        # An affine pose misses the far ends of a slanted plane, so perspective starts loosely.
        for step in range(2 if unknowns == 6 else 4):
            slack = 1.0 if unknowns == 6 or step > 1 else 3.0 - step
            _cost(trial, source, target, slack * tolerance, inliers)
            if not _least_squares(source, target, inliers, unknowns, trial):
                break
        else:
            cost = _cost(trial, source, target, tolerance, inliers)
            if cost < least - PERSPECTIVE_GAIN:
                least = cost
                for cell in range(9):
                    pose[cell // 3, cell % 3] = trial[cell // 3, cell % 3]
    _cost(pose, source, target, tolerance, inliers)
    return least <= len(source)


@kernel
def _least_squares(source: Array, target: Array, chosen: Array, unknowns: int, pose: Array) -> bool:
    """Fit the first six or all eight entries of `pose`, in coordinates centred on the pairs."""
    count, cx, cy, cu, cv = 0, 0.0, 0.0, 0.0, 0.0
    for i in range(len(source)):
        if chosen[i]:
            count += 1
            cx, cy = cx + source[i, 0], cy + source[i, 1]
            cu, cv = cu + target[i, 0], cv + target[i, 1]
    if count < (MIN_PAIRS if unknowns == 6 else PERSPECTIVE_PAIRS):
        return False
    cx, cy, cu, cv = cx / count, cy / count, cu / count, cv / count
    system = np.zeros((9, 9))  # the normal equations; the last row holds one pair's equation
    term = system[8]
    for i in range(2 * len(source)):
        pair, axis = i >> 1, i & 1
        if chosen[pair]:
            x, y = source[pair, 0] - cx, source[pair, 1] - cy
            goal = target[pair, axis] - (cv if axis else cu)
            term[3 * axis], term[3 * axis + 1], term[3 * axis + 2] = x, y, 1.0
            term[3 - 3 * axis] = term[4 - 3 * axis] = term[5 - 3 * axis] = 0.0
            term[6], term[7], term[8] = -x * goal, -y * goal, goal
            for row in range(unknowns):
                for column in range(9):
                    system[row, column] += term[row] * term[column]
    if not _eliminate(system, unknowns):
        return False
    g, h = system[6, 8], system[7, 8]
    pose[2, 0], pose[2, 1], pose[2, 2] = g, h, 1.0 - g * cx - h * cy
    for axis in range(2):
        a, b, centre = system[3 * axis, 8], system[3 * axis + 1, 8], cv if axis else cu
        pose[axis, 0], pose[axis, 1] = a + centre * g, b + centre * h
        pose[axis, 2] = system[3 * axis + 2, 8] - a * cx - b * cy + centre * pose[2, 2]
    return True


@kernel
def _eliminate(system: Array, unknowns: int) -> bool:
    """Gauss-Jordan on a positive definite system, whose last column becomes the solution."""
    for pivot in range(unknowns):
        value = system[pivot, pivot]
        if value < 1e-3:
            return False
        for column in range(9):
            system[pivot, column] /= value
        for row in range(unknowns):
            factor = system[row, pivot] if row != pivot else 0.0
            for column in range(9):
                system[row, column] -= factor * system[pivot, column]
    return True
