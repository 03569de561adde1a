"""A smooth model of how the person would rate a state."""

from dataclasses import dataclass

import numpy as np

from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.rating.credit import Credits
from prsrl_ros.learning.ridge import sparse_slopes
from prsrl_ros.learning.standardiser import Standardiser

_ROUNDING = 0.2  # of an entry's spread, over which a kink is smoothed
_DOUBT = 6.0  # multiplies the ratings' variance, so that chance seldom makes an entry count
_RATINGS_PER_ENTRY = 5  # before anything is fitted
_HABIT = 0.01  # what it costs an entry to be one spread from where it usually is


@dataclass(frozen=True, kw_only=True)
class Opinion:
    """A sum over entries of a line, a parabola and a rounded absolute value.

    The last two only ever bend down, or the learner would be drawn to states that nobody rated.
    A faint parabola holds each entry where it usually is, or what nobody minds would drift.
    """

    centres: Array  # (n,)
    spreads: Array  # (n,)
    slopes: Array  # (3n,)
    level: float = 0.0

    @classmethod
    def none(cls, size: int) -> "Opinion":
        return cls(centres=np.zeros(size), spreads=np.ones(size), slopes=np.zeros(3 * size))

    @classmethod
    def of(cls, credited: Credits) -> "Opinion":
        """Each rating is fitted by the mean over the states that it was credited to."""
        size, weights = credited.states.shape[-1], credited.weights
        if len(weights) < _RATINGS_PER_ENTRY * size:
            return cls.none(size)
        states = credited.states.reshape(-1, size)
        usual, spreads = Standardiser.of(states)
        centres = np.where((states.min(axis=0) <= 0) & (states.max(axis=0) >= 0), 0.0, usual)
        terms = _terms((credited.states - centres) / spreads).mean(axis=1)
        bends, allowed = np.arange(3 * size) >= size, np.ones(3 * size, dtype=bool)
        while True:
            slopes = allowed * sparse_slopes(terms * allowed, credited.values, weights, _DOUBT)[0]
            if not (upward := bends & (slopes > 0)).any():
                break
            allowed &= ~upward
        if slopes.any():
            slopes += _HABIT * np.r_[2 * (usual - centres) / spreads, -np.ones(size), [0] * size]
        return cls(centres=centres, spreads=spreads, slopes=slopes, level=-(terms @ slopes).max())

    def __call__(self, states: Array) -> Array:
        """How far the expected rating of `states` (N, n) is below that of the best rated ones."""
        return self.level + _terms((states - self.centres) / self.spreads) @ self.slopes


def _terms(x: Array) -> Array:
    return np.concatenate([x, x * x, np.hypot(x, _ROUNDING)], axis=-1)
