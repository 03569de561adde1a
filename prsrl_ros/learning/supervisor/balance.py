"""Notices a changed plant: the same motion now takes other actions.

Smoothed over some steps, the applied action follows from the state and its rate of change, whoever
drives. A payload or a weak actuator upsets that balance even while good control hides the error.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from prsrl_ros.learning.experience import EMPTY, Array, Episode, Indices
from prsrl_ros.learning.ridge import LinearFit
from prsrl_ros.learning.standardiser import Standardiser

_SMOOTHING = 15  # steps
_WARM_UP = 3 * _SMOOTHING
_SAMPLES = 50  # of an episode
_FOLDS = 5
_ROWS_PER_INPUT = 3
_LEAST_ERROR = 0.01  # of an action that is scaled to [-1, 1]
_MOST_CURVED = 12
_RANKING = 0.1  # a penalty under which collinear entries do not look important
_WINDOW = 200  # steps
MARGIN = 2.5  # times the error that one episode in ten exceeds, on a fit that had not seen it


class Smoother:
    """Two low-pass filters in a row, over states and actions."""

    def __init__(self) -> None:
        self.steps = 0
        self._first = self._second = EMPTY

    def add(self, state: Array, action: Array) -> None:
        signals = np.concatenate((state, action))
        if not self.steps:
            self._first, self._second, self._size = signals, signals, len(state)
        self._first = self._first + (signals - self._first) / _SMOOTHING
        self._second = self._second + (self._first - self._second) / _SMOOTHING
        self.steps += 1

    @property
    def is_warm(self) -> bool:
        return self.steps > _WARM_UP

    def row(self) -> Array:
        """The state's rate of change, the state, and the action."""
        return np.concatenate(((self._first - self._second)[: self._size], self._second))


def samples(episode: Episode) -> Array:
    """Some of the smoother's rows, shape (K, 2n + m)."""
    smoother, rows = Smoother(), []
    for step, valid in enumerate(episode.valid.tolist()):
        if valid:
            smoother.add(episode.states[step + 1], episode.actions[step])
            if smoother.is_warm and not step % _stride(len(episode)):
                rows.append(smoother.row())
    size = 2 * episode.states.shape[1] + episode.actions.shape[1]
    return np.array(rows).reshape(-1, size)


@dataclass(frozen=True)
class Balance:
    """Linear in the motion, and quadratic in those of its entries that matter most."""

    fit: LinearFit
    curved: Indices  # those entries
    reach: Array  # (3, curved): their lowest, middle and highest values
    window: int  # steps, over which errors are averaged
    allowed: Array  # (m,), the largest error that is no news

    @classmethod
    def of(cls, episodes: Sequence[Array], action_size: int, steps: int) -> "Balance | None":
        """From each episode's `samples`, once there are enough. `steps` is their length."""
        episodes = [rows for rows in episodes if len(rows)]
        if len(episodes) < 2 * _FOLDS:
            return None
        rows = np.concatenate(episodes)
        motion, actions = rows[:, :-action_size], rows[:, -action_size:]
        if len(rows) < _ROWS_PER_INPUT * motion.shape[1]:
            return None
        inputs, outputs = (Standardiser.of(part)(part) for part in (motion, actions))
        sizes = np.abs(LinearFit.of(inputs, outputs, penalty=_RANKING).slopes).max(axis=1)
        curved = np.argsort(-sizes)[: min(_MOST_CURVED, math.isqrt(len(rows) // _ROWS_PER_INPUT))]
        reach = np.quantile(motion[:, curved], [0.01, 0.5, 0.99], axis=0)
        terms, errors = _terms(motion, curved, reach), np.empty_like(actions)
        folds = np.repeat(np.arange(len(episodes)) % _FOLDS, list(map(len, episodes)))
        for held in folds == np.arange(_FOLDS)[:, None]:
            errors[held] = actions[held] - LinearFit.of(terms[~held], actions[~held])(terms[held])

        window, largest = min(_WINDOW, steps // 2), []
        for own in np.split(errors, np.cumsum(list(map(len, episodes)))[:-1]):
            count = min(max(window // _stride(steps), 1), len(own))
            largest.append(np.abs(sliding_window_view(own, count, 0).mean(axis=-1)).max(axis=0))
        allowed = MARGIN * np.quantile(largest, 0.9, axis=0) + _LEAST_ERROR
        return cls(LinearFit.of(terms, actions), curved, reach, window, allowed)

    def errors(self, row: Array) -> Array:
        size = len(self.allowed)
        return row[-size:] - self.fit(_terms(row[:-size], self.curved, self.reach))


def _terms(motion: Array, curved: Indices, reach: Array) -> Array:
    x = motion[..., curved].clip(reach[0], reach[2]) - reach[1]
    products = (x[..., :, None] * x[..., None, :])[..., np.tri(len(curved), dtype=bool)]
    return np.concatenate([motion, products], axis=-1)


def _stride(steps: int) -> int:
    return steps // _SAMPLES + 1
