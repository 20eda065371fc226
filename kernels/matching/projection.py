"""Signatures: descriptors at half the size, in a form that matches better.

A signature is the square root of a descriptor (RootSIFT), on its 64 principal axes, as int8. The
axes are fixed, so signatures need no training and no database depends on them. They come from
drawn pictures of overlapping shapes; `python benchmarks/axes.py` computes them again.
"""

from pathlib import Path

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.jit.compiler import kernel
from foveate.kernels.jit.dots import DESCRIPTOR, SIGNATURE, block_dots, interleave

UNIT = 200.0  # the length, in a signature's steps, of a root descriptor
AXIS_STEPS = 2048  # an axis's length in the file
AXES_FILE = Path(__file__).with_name("axes.txt")  # a row for each axis, then the mean along it
_ROOT_STEPS = 64
_ROOTS = np.rint(np.sqrt(np.arange(256)) * _ROOT_STEPS).astype(np.int16)

_table = np.loadtxt(AXES_FILE, np.int16)
_AXES = interleave(_table[:, :DESCRIPTOR])
_MEANS = (_table[:, DESCRIPTOR] * (UNIT / AXIS_STEPS)).astype(np.float32)


def project_descriptors(descriptors: Array) -> Array:
    """The (N, 64) int8 signatures of (N, 128) uint8 descriptors."""
    return _sign(np.require(descriptors, np.uint8, ("C", "W")), _AXES, _MEANS)


@kernel
def _sign(descriptors: Array, axes: Array, means: Array) -> Array:
    signatures = np.empty((len(descriptors), SIGNATURE), np.int8)
    roots, dots = np.empty(DESCRIPTOR, np.int16), np.empty(SIGNATURE, np.int32)
    for i in range(len(descriptors)):
        total = np.int32(1)
        for k in range(DESCRIPTOR):
            total = np.int32(total + descriptors[i, k])
            roots[k] = _ROOTS[descriptors[i, k]]
        for block in range(len(axes)):
            block_dots(axes, block, roots, 0, dots, block)
        gain = np.float32(UNIT / (AXIS_STEPS * _ROOT_STEPS) / np.sqrt(total))
        for k in range(len(means)):
            # Raised above zero, where dropping the fraction rounds.
            raised = np.float32(dots[k]) * gain - means[k] + np.float32(128.5)
            signatures[i, k] = np.int32(min(max(raised, np.float32(1)), np.float32(255))) - 128
    return signatures
