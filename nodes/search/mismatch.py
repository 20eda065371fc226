"""Mismatch tests, which tell print that differs from print that is only hidden."""

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.geometry.homography import as_points, project
from foveate.kernels.geometry.polygons import marked
from foveate.kernels.matching.appearance import Windows
from foveate.nodes.search.templates import Template

TEXTURED = 2.5  # grey levels of detail in a window
PRINTED = 8.0  # the same, of legible print
LIKE_CONTRAST = 0.55  # the least ratio of two windows' contrasts; glare and blur give less
# Correlations of a window. Under the first two its print is unrelated, or differs, and over the
# third it agrees. If most exceed the last two, depth and blur cannot explain a mismatch.
UNRELATED, DIFFERS, AGREES, FAITHFUL, CLOSE = 0.5, 0.62, 0.7, 0.8, 0.87
WORD_WINDOWS = 3  # adjoining windows that must differ to count as another word
WORD_PRINT = 0.4  # share of a mismatched area that must be print
OTHER_PANEL = 0.17  # share of the view that must bear other print
RIM_POINTS = 96  # along the outline, at which the object's edge is sought
RIM_DEPTH = 2.5  # windows in from the outline, at which agreement is read
LEAST_RIM, INTACT_RIM = 15, 0.65  # points beside what differs, and the share of them on an edge
EDGE = 30.0  # grey levels across an edge, summed over the channels
_EDGE_OVER_CLUTTER = 3  # times the steps further from the outline, so that texture is no edge
_MOSTLY = 0.4  # share of 3×3 windows that must agree for their middle to count as agreeing
_MISMATCH_CONTRAST = 1.5 * TEXTURED  # grey levels; a fainter window correlates badly from noise
_PANEL_CONTRAST = 2 * TEXTURED  # grey levels; a plainer window may be something in front
_ACROSS = np.arange(-8, 9)[:, None]  # a patch's pixels from the outline
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def other_word(windows: Windows, seen: Array, agreeing: Array, errors: Array) -> bool:
    """Whether other print, in the same colours, lies amid parts that agree closely.

    A finger reaches in from the edge, and glare or blur takes contrast away, so neither counts.
    """
    correlation, stored, _, _ = windows
    textured = seen & (stored > TEXTURED)
    if 2 * np.count_nonzero(correlation[textured] > FAITHFUL) < np.count_nonzero(textured):
        return False
    live = _exposed_alike(windows, agreeing)
    low, high = np.minimum(stored, live), np.maximum(stored, live)
    mismatched = seen & (correlation < AGREES) & (high > _MISMATCH_CONTRAST)
    printed = mismatched & (low > PRINTED) & (low > LIKE_CONTRAST * high) & (errors < 1)
    other = printed & (correlation < DIFFERS)
    if np.count_nonzero(other) < WORD_WINDOWS:
        return False
    labels = cv2.connectedComponents(mismatched.view(np.uint8))[1].view(np.int32)
    inner = cv2.erode(seen.view(np.uint8), _NEIGHBOURS, borderValue=(0,)).view(np.bool_)
    for label in np.flatnonzero(np.bincount(labels[other]) >= WORD_WINDOWS):
        mismatch = labels == label
        if inner[mismatch].all() and printed[mismatch].mean() >= WORD_PRINT:
            near = cv2.dilate(mismatch.view(np.uint8), _NEIGHBOURS, iterations=2).view(np.bool_)
            ring = correlation[near & textured & ~mismatch]
            if 2 * np.count_nonzero(ring > CLOSE) > len(ring):
                return True
    return False


def other_panel(windows: Windows, agreeing: Array, weights: Array) -> bool:
    """Whether a large part shows unrelated print, while the rest agrees closely."""
    if 2 * np.count_nonzero(windows.correlation[agreeing] > CLOSE) < np.count_nonzero(agreeing):
        return False
    floor = np.maximum(LIKE_CONTRAST * windows.stored_contrast, _PANEL_CONTRAST)
    other = (windows.correlation < UNRELATED) & (_exposed_alike(windows, agreeing) > floor)
    return bool(weights[other].sum() >= OTHER_PANEL)


def uncovered(
    outline: Array, stored: Template, agreeing: Array, picture: Array, pose: Array
) -> bool:
    """Whether the object's edge shows beside what does not agree. Anything in front hides it."""
    rim, normals = _rim(outline)
    # A little way in from the rim, since siblings often share a printed frame.
    spokes = project(np.linalg.inv(stored.grid), rim) - np.array(agreeing.shape[::-1]) / 2
    inward = spokes * (1 - RIM_DEPTH / np.maximum(np.hypot(*spokes.T), RIM_DEPTH))[:, None]
    mostly = cv2.blur(agreeing.astype(np.float32), (3, 3)) > _MOSTLY
    beside = ~marked(mostly, as_points(inward + np.array(agreeing.shape[::-1]) / 2))
    if np.count_nonzero(beside) < LEAST_RIM:
        return False
    samples = project(pose, rim[:, None] + normals[:, None] * stored.to_view[0, 0] * _ACROSS)
    x, y = samples.T.reshape(2, RIM_POINTS, -1)
    strip = cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    profiles = cv2.blur(strip.astype(np.float32), (1, 5))
    steps = np.abs(profiles[:, 2:] - profiles[:, :-2]).sum(axis=2)
    clutter = np.minimum(steps[:, :3].mean(axis=1), steps[:, -3:].mean(axis=1))
    sharp = steps[:, 5:-5].max(axis=1) > np.maximum(EDGE, _EDGE_OVER_CLUTTER * clutter)
    # The object's edge keeps its distance from the rim. Edges in print that covers it jump about.
    offsets = steps[:, 4:-4].argmax(axis=1)
    steady = np.abs(offsets - np.roll(offsets, 2)) <= 1
    return bool((sharp & steady)[beside].mean() >= INTACT_RIM)


def _rim(outline: Array) -> tuple[Array, Array]:
    """Evenly spaced points along an outline, and the normal at each."""
    ring = np.vstack([outline, outline[:1]])
    lengths = np.r_[0, np.cumsum(np.hypot(*np.diff(ring, axis=0).T))]
    along = np.linspace(0, lengths[-1], RIM_POINTS, endpoint=False)
    rim = np.column_stack([np.interp(along, lengths, axis) for axis in ring.T])
    tangents = np.roll(rim, -1, axis=0) - np.roll(rim, 1, axis=0)
    return rim, tangents[:, ::-1] * (1, -1) / (np.hypot(*tangents.T)[:, None] + 1e-9)


def _exposed_alike(windows: Windows, agreeing: Array) -> Array:
    """The live contrast, as it would be in the view's light."""
    _, stored, live, _ = windows
    return np.asarray(live * (stored[agreeing].sum() / live[agreeing].sum()))
