"""Keypoints as parallel arrays."""

from dataclasses import dataclass

import numpy as np

from foveate.kernels.arrays import Array


@dataclass(frozen=True, slots=True)
class Keypoints:
    """SIFT keypoints, strongest first."""

    table: Array  # (N, 5) float32: x, y, scale, angle, response
    descriptors: Array  # (N, 128) uint8

    @classmethod
    def empty(cls) -> Keypoints:
        return cls(np.zeros((0, 5), np.float32), np.zeros((0, 128), np.uint8))

    @property
    def xy(self) -> Array:
        """Positions in pixels; (0, 0) is the centre of the top left pixel."""
        return self.table[:, :2]

    @property
    def scale(self) -> Array:
        """The σ of the blur at which each was found, in pixels."""
        return self.table[:, 2]

    @property
    def angle(self) -> Array:
        """Radians, from the x axis towards the y axis (clockwise on a screen)."""
        return self.table[:, 3]

    @property
    def response(self) -> Array:
        """The height of the scale-space extremum."""
        return self.table[:, 4]

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, chosen: slice | Array) -> Keypoints:
        return Keypoints(self.table[chosen], self.descriptors[chosen])

    def moved(self, zoom: float, dx: float, dy: float) -> Keypoints:
        """The same keypoints where (x, y) has become (zoom · x + dx, zoom · y + dy)."""
        table = self.table.copy()
        table[:, :3] *= zoom
        table[:, :2] += (dx, dy)
        return Keypoints(table, self.descriptors)
