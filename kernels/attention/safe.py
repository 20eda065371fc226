"""SAFE, Draper and Lionelle's model: fixations in x, y and scale."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.attention.features import FINEST, LEVEL_BLUR, FeatureMaps
from foveate.kernels.attention.safe_pyramid import CENTRE, Level, build_levels, finest_grid
from foveate.kernels.attention.salience import Fixation, Salience, biased, peak_scale
from foveate.kernels.attention.sampling import Grid, resample, sample_image, stretch
from foveate.kernels.attention.summits import summits

_GROUPS = {"intensity": slice(0, 1), "colour": slice(1, 3), "edges": slice(3, 5)}
RADIUS = 1.92 * CENTRE  # cells: where the mask turns from centre to surround
_SAME_PEAK = 3 * CENTRE  # cells; closer summits count as one, as noise splits and joins them
_FAINT = 0.002  # share of the highest summit, below which a summit is ignored
_ROUNDING = 0.01  # standard deviations: the most that a blank picture's rounding errors reach
_SPOTLIGHT = RADIUS  # cells: the σ of the window that ties a region to its scale


class _Summit(NamedTuple):
    x: float
    y: float
    height: float
    level: int


class SafeSalience(Salience):
    def __init__(
        self, image: Array, features: FeatureMaps, bias: Array | None, mask_scale: float
    ) -> None:
        super().__init__(features, bias)
        grid = finest_grid(self.size, mask_scale)
        if grid == features.grids[FINEST]:
            bgr = features.bgr
        else:
            bgr = sample_image(image, grid, LEVEL_BLUR * grid.x.step)
        self._levels = build_levels(bgr, LEVEL_BLUR, grid, self.size)

    @cached_property
    def _pyramid(self) -> list[Array]:
        """The salience maps, with a common peak of 1."""
        maps = _to_unit_peak([level.salience for level in self._levels], _ROUNDING)
        if self._bias is None:
            return maps
        pairs = zip(maps, self._levels, strict=True)
        return _to_unit_peak([biased(m, self._onto(level, self._bias)) for m, level in pairs], 0)

    @cached_property
    def map(self) -> Array:
        return _to_unit_peak([self._flatten(self._pyramid)], 0)[0]

    @property
    def channels(self) -> dict[str, Array]:
        return {
            name: self._flatten([level.subchannels[group].sum(axis=0) for level in self._levels])
            for name, group in _GROUPS.items()
        }

    def scan(
        self, *, boost: Array | None = None, allow: Array | None = None, revisit: bool = False
    ) -> Iterator[Fixation]:
        """SAFE has no clock, so it never revisits."""
        # A boost or a bias raises a place at every scale, which would give it several fixations.
        across_scales = not (boost is None and allow is None and self._bias is None)
        chosen: list[_Summit] = []
        for summit in self._summits(boost, allow):
            rivals = (other for other in chosen if across_scales or other.level == summit.level)
            if any(self._same_peak(summit, other) for other in rivals):
                continue
            if allow is None or self._allowed(allow, summit):
                chosen.append(summit)
                yield self._fixation(summit)

    def _summits(self, boost: Array | None, allow: Array | None) -> Iterator[_Summit]:
        """The summit of each watershed basin at each scale, highest first."""
        drives = self._pyramid
        if boost is not None:
            drives = [
                drive + self._onto(level, boost) * level.window
                for drive, level in zip(drives, self._levels, strict=True)
            ]
        if allow is not None:
            pairs = zip(drives, self._levels, strict=True)
            drives = _to_unit_peak([drive * self._onto(level, allow) for drive, level in pairs], 0)
        found = [summits(drive, _FAINT) for drive in drives]
        numbers = np.repeat(np.arange(len(found)), [len(rows) for rows in found])
        table = np.concatenate(found)
        for index in np.argsort(-table[:, 2], kind="stable"):
            column, row, height = table[index].tolist()
            grid = self._levels[numbers[index]].grid
            x, y = grid.x.pixel(column, self.size[0]), grid.y.pixel(row, self.size[1])
            yield _Summit(x, y, height, int(numbers[index]))

    def _same_peak(self, one: _Summit, other: _Summit) -> bool:
        step = self._levels[min(one.level, other.level)].grid.x.step
        return math.hypot(one.x - other.x, one.y - other.y) < _SAME_PEAK * step

    def _allowed(self, allow: Array, summit: _Summit) -> bool:
        return bool(allow[Grid.over(self.size, *allow.shape).cell(summit.x, summit.y, self.size)])

    def _fixation(self, summit: _Summit) -> Fixation:
        x, y, level = summit.x, summit.y, self._levels[summit.level]
        row, column = level.grid.cell(x, y, self.size)
        saliency = float(self._pyramid[summit.level][row, column])
        radius, features = RADIUS * level.grid.x.step, self.features_at(x, y)
        winning_map = self._winning_map(level, row, column)
        return Fixation(x, y, radius, saliency, features, winning_map, self.size)

    def _winning_map(self, level: Level, row: int, column: int) -> Array:
        """The strongest subchannel at the fixation's scale, under a spotlight of that scale."""
        strongest = level.subchannels[level.subchannels[:, row, column].argmax()]
        down, across = (
            np.exp(-0.5 * ((np.arange(axis.cells, dtype=np.float32) - at) / _SPOTLIGHT) ** 2)
            for axis, at in zip(level.grid, (row, column), strict=True)
        )
        lit = strongest * down.clip(_FAINT)[:, None] * across.clip(_FAINT)
        return _moved(lit, level.grid, self._tiling(level))

    def _tiling(self, level: Level) -> Grid:
        """A grid about as fine as a level's, that covers just the picture."""
        rows, columns = (max(round(side / level.grid.x.step), 1) for side in self.size[::-1])
        return Grid.over(self.size, rows, columns)

    def _onto(self, level: Level, plane: Array) -> Array:
        tiling = self._tiling(level)
        return _moved(stretch(plane, tiling.y.cells, tiling.x.cells), tiling, level.grid)

    def _flatten(self, maps: list[Array]) -> Array:
        """The highest value at any scale."""
        tiling = self._tiling(self._levels[0])
        planes = [
            _moved(m, level.grid, tiling) for m, level in zip(maps, self._levels, strict=True)
        ]
        highest: Array = np.max(planes, axis=0)
        return highest


def _moved(plane: Array, old: Grid, new: Grid) -> Array:
    return plane if old == new else resample(plane[None], old, new)[0]


def _to_unit_peak(maps: list[Array], blank: float) -> list[Array]:
    scale = peak_scale(max(plane.max() for plane in maps), blank)
    return [plane * scale for plane in maps]
