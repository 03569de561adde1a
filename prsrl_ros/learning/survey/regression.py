"""Ridge regression that does not depend on units."""

from dataclasses import dataclass

import numpy as np

from prsrl_ros.learning.experience import Array

_RIDGE = 1e-3


@dataclass(frozen=True)
class LinearFit:
    """An affine map from d inputs to k outputs."""

    centre: Array  # (d,)
    slopes: Array  # (d, k)
    level: Array  # (k,), the output at the centre
    error: Array  # (k,), the residuals' standard deviation

    @classmethod
    def of(cls, inputs: Array, outputs: Array) -> "LinearFit":
        """Fit `outputs` (T, k) to `inputs` (T, d)."""
        centre, spread, level = inputs.mean(axis=0), spread_of(inputs), outputs.mean(axis=0)
        standard = (inputs - centre) / spread
        gram = standard.T @ standard + _RIDGE * len(inputs) * np.eye(len(centre))
        slopes = np.linalg.solve(gram, standard.T @ (outputs - level))
        error = (outputs - standard @ slopes).std(axis=0)
        return cls(centre, slopes / spread[:, None], level, error)

    def __call__(self, inputs: Array) -> Array:
        return self.level + (inputs - self.centre) @ self.slopes


def spread_of(points: Array) -> Array:
    """Each column's standard deviation, or 1 for one that never moved."""
    spread = points.std(axis=0)
    return np.where(spread > 1e-9 * np.abs(points).max(axis=0), spread, 1.0)
