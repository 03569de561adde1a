"""The check of new gains before they fly."""

from dataclasses import dataclass

import numpy as np

from prsrl_ros.learning.criteria import Criterion, Outcomes
from prsrl_ros.learning.experience import Array, Mask

_DRIFT = 10.0  # a kick may grow this much where nothing holds the plant, as in a heading


@dataclass(frozen=True)
class Rehearsal:
    """How C sets of gains did on M models. The first set is the one to beat."""

    returns: Array  # (C, M, W), on W stretches of flight
    failed: Mask  # (C, M, W), whether it left the soft limits
    growth: Array  # (C,), of a small kick

    def gain(self, chosen: int) -> float:
        return float((self.returns[chosen] - self.returns[0]).mean())

    def choice(self, criterion: Criterion) -> int:
        """The best set that is safe, and better than the first by more than the models differ.

        A safe set is stable, or drifts no more than the first, or is far less unstable.
        """
        gains = (self.returns - self.returns[0]).mean(axis=2)
        doubt = gains.std(axis=1, ddof=1) / np.sqrt(gains.shape[1])
        failures, before = self.failed.sum(axis=(1, 2)), min(self.growth[0], 1e12)
        tolerated = max(1.0, min(1.1 * before, _DRIFT), before / _DRIFT)
        safe = (self.growth <= tolerated) & (failures <= failures[0])
        return max(
            (0, *np.flatnonzero(safe).tolist()),
            key=lambda c: criterion(Outcomes(self.returns[c] - doubt[c], self.failed[c])),
        )
