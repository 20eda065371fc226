"""Itti and Koch's model: conspicuity maps, the saliency map and the scan path."""

import math
from collections.abc import Iterator
from functools import cached_property

import cv2
import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.attention.features import SALIENCY_LEVEL, normalize
from foveate.kernels.attention.gaussian import blur
from foveate.kernels.attention.network import Network
from foveate.kernels.attention.salience import Fixation, Salience, biased, peak_scale
from foveate.kernels.attention.sampling import stretch
from foveate.kernels.attention.shape import flood

# The channels that make up each conspicuity map.
_GROUPS = {"intensity": slice(0, 1), "colour": slice(1, 3), "orientation": slice(3, 7)}
_FAINT = 1.0  # a sum of normalized maps that peaks below this is not stretched to full range
_SMOOTHING = 0.9  # σ in cells, so that a peak's height does not depend on how the cells cut it
_FOCUS = 2  # cells: the least radius of a fixation
# Not quite all: a few wide regions would end the scan with most of the picture unseen.
_REGION_INHIBITION = 0.9
_DILATION = np.ones((3, 3), np.uint8)


class IttiSalience(Salience):
    @cached_property
    def _conspicuity(self) -> Array:
        """N(·) of the three conspicuity maps (equations 5 to 7)."""
        sums = blur(self._features.maps.sum(axis=1), _SMOOTHING)
        sums[_GROUPS["orientation"]] = normalize(sums[_GROUPS["orientation"]], _FAINT)
        return normalize(np.array([sums[group].sum(axis=0) for group in _GROUPS.values()]), _FAINT)

    @cached_property
    def map(self) -> Array:
        saliency: Array = self._conspicuity.sum(axis=0)  # equation 8, but for its constant
        saliency *= peak_scale(saliency.max())
        if self._bias is not None:
            saliency = biased(saliency, stretch(self._bias, *saliency.shape))
            saliency *= peak_scale(saliency.max())
        return saliency

    @property
    def channels(self) -> dict[str, Array]:
        return dict(zip(_GROUPS, self._conspicuity, strict=True))

    def scan(
        self, *, boost: Array | None = None, allow: Array | None = None, revisit: bool = False
    ) -> Iterator[Fixation]:
        drive = self.map
        if boost is not None:
            drive = drive + stretch(boost, *drive.shape)
        if allow is not None:
            drive = drive * stretch(allow, *drive.shape)
        if not drive.any():
            return
        network = Network(drive, revisit=revisit)
        while winner := network.next_winner():
            x, y = self._pixel(drive, *winner)
            winning_map = self._winning_map(*winner)
            region = flood(winning_map, x, y, self.size)
            saliency, features = float(self.map[winner]), self.features_at(x, y)
            yield Fixation(x, y, self._radius(region), saliency, features, winning_map, self.size)
            network.inhibit(self._inhibition(region, *winner))

    def _pixel(self, drive: Array, row: int, column: int) -> tuple[float, float]:
        grid = self._features.grids[SALIENCY_LEVEL]
        x = grid.x.pixel(_summit(drive[row], column), self.size[0])
        y = grid.y.pixel(_summit(drive[:, column], row), self.size[1])
        return x, y

    def _winning_map(self, row: int, column: int) -> Array:
        """The strongest feature map of the strongest conspicuity map."""
        group = list(_GROUPS.values())[self._conspicuity[:, row, column].argmax()]
        values = self._features.maps[group, :, row, column]
        member, scale = divmod(int(values.argmax()), values.shape[1])
        channel = group.start + member
        winning_map: Array = self._features.contrast(scale, slice(channel, channel + 1))[0]
        return winning_map

    def _radius(self, region: Array) -> float:
        """Of a disc with the region's area."""
        share = max(cv2.countNonZero(region) / region.size, math.pi * _FOCUS**2 / self.map.size)
        return math.sqrt(min(share, 1) * self.size[0] * self.size[1] / math.pi)

    def _inhibition(self, region: Array, row: int, column: int) -> Array:
        cells = cv2.dilate(stretch(region, *self.map.shape), _DILATION)
        strength = cv2.blur(cells, _DILATION.shape) * np.float32(_REGION_INHIBITION)
        return cv2.circle(strength, (column, row), _FOCUS + 1, (1,), cv2.FILLED)


def _summit(line: Array, index: int) -> float:
    """Where, within one cell, a parabola through it and its neighbours peaks."""
    if not 0 < index < len(line) - 1:
        return index
    before, here, after = line[index - 1 : index + 2].tolist()
    bend = 2 * here - before - after
    return index + (min(max((after - before) / (2 * bend), -0.49), 0.49) if bend > 0 else 0.0)
