"""The one way in which columns are centred and scaled."""

from typing import NamedTuple

import numpy as np

from prsrl_ros.learning.experience import Array

_STILL = 1e-9  # a column that varies by less than this share of its size only shows rounding


class Standardiser(NamedTuple):
    centre: Array  # (d,)
    spread: Array  # (d,), above zero

    @classmethod
    def of(
        cls, points: Array, weights: Array | None = None, still: Array | float = 1.0
    ) -> "Standardiser":
        """From `points` (N, d). `still` is the spread of a column that never moved."""
        centre = np.average(points, axis=0, weights=weights)
        spread = np.sqrt(np.average((points - centre) ** 2, axis=0, weights=weights))
        return cls(centre, np.where(spread > _STILL * np.abs(centre), spread, still))

    def __call__(self, points: Array) -> Array:
        return (points - self.centre) / self.spread
