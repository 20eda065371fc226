"""The leaky integrators and the winner-take-all network that choose Itti and Koch's fixations.

There is no noise, so a picture always gives the same scan path.
"""

import math

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.jit.compiler import kernel

SALIENCY_TAU = 0.5  # s: 50 nF over 100 nS
WINNER_TAU = 0.1  # s: 1 nF over 10 nS
EXCITATION = 50.0  # 1/s for each volt of saliency: 50 nS over 1 nF
REVERSAL = 0.1  # V
THRESHOLD = 0.001  # V
INHIBITION_TAU = 1.0  # s
STEP = 0.001  # s
PATIENCE = 2.0  # s without a spike, after which nothing is left to attend to


class Network:
    """Saliency neurons that charge towards their input, and a race among those that they excite."""

    def __init__(self, drive: Array, *, revisit: bool) -> None:
        """The strongest input becomes 1 V. With `revisit`, inhibition of return wears off."""
        self.time = 0.0
        self._drive = drive / max(drive.max(), np.finfo(np.float32).tiny)
        self._charge = np.zeros_like(self._drive)
        self._inhibition = np.zeros_like(self._drive)
        self._lasting = math.exp(-STEP / INHIBITION_TAU) if revisit else 1.0

    def next_winner(self) -> tuple[int, int] | None:
        """Run until a neuron fires, and give its row and column."""
        winner, steps = _race(
            self._drive.ravel(), self._charge.ravel(), self._inhibition.ravel(), self._lasting
        )
        self.time += steps * STEP
        return divmod(winner, self._drive.shape[1]) if winner >= 0 else None

    def inhibit(self, strength: Array) -> None:
        """Take a share, from 0 to 1, of each saliency neuron's charge and of its further input."""
        self._charge *= 1 - strength
        np.maximum(self._inhibition, strength, out=self._inhibition)


@kernel
def _race(drive: Array, charge: Array, inhibition: Array, lasting: float) -> tuple[int, int]:
    potential = np.empty(len(drive), np.float32)
    for i in range(len(drive)):
        potential[i] = 0  # each spike resets them all, through the inhibitory neuron
    charging, leak = np.float32(STEP / SALIENCY_TAU), np.float32(STEP / WINNER_TAU)
    excitation, reversal = np.float32(STEP * EXCITATION), np.float32(REVERSAL)
    for step in range(1, int(PATIENCE / STEP)):
        for i in range(len(drive)):
            inhibition[i] *= np.float32(lasting)
        for i in range(len(drive)):
            charge[i] += charging * (drive[i] - drive[i] * inhibition[i] - charge[i])
        fired = False
        for i in range(len(drive)):
            potential[i] += excitation * charge[i] * (reversal - potential[i]) - leak * potential[i]
            fired |= potential[i] >= np.float32(THRESHOLD)
        if fired:
            winner = 0
            for i in range(len(drive)):
                if potential[i] > potential[winner]:
                    winner = i
            return winner, step
    return -1, 0
