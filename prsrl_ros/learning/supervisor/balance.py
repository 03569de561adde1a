"""Notices a changed plant: the same motion now takes other actions.

Smoothed over some steps, the applied action follows from the state and its rate of change, whoever
drives. A payload or a weak actuator upsets that balance even while good control hides the error.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prsrl_ros.learning.experience import EMPTY, Array, Episode
from prsrl_ros.learning.ridge import LinearFit

_SMOOTHING = 15  # steps
_WARM_UP = 3 * _SMOOTHING
_SAMPLES = 50  # of an episode
_FOLDS = 5
_ROWS_PER_INPUT = 3
_LEAST_ERROR = 0.01  # of an action's range
MARGIN = 2.0  # times the largest error on episodes that the fit had not seen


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
            if smoother.is_warm and not step % (len(episode) // _SAMPLES + 1):
                rows.append(smoother.row())
    size = 2 * episode.states.shape[1] + episode.actions.shape[1]
    return np.array(rows).reshape(-1, size)


@dataclass(frozen=True)
class Balance:
    fit: LinearFit
    allowed: Array  # (m,), the largest error that is no news

    @classmethod
    def of(cls, episodes: Sequence[Array], action_size: int) -> "Balance | None":
        """From each episode's `samples`, once there are enough to know its own errors."""
        episodes = [rows for rows in episodes if len(rows)]
        if len(episodes) < 2 * _FOLDS:
            return None
        rows = np.concatenate(episodes)
        motion, actions = rows[:, :-action_size], rows[:, -action_size:]
        if len(rows) < _ROWS_PER_INPUT * motion.shape[1]:
            return None
        folds = np.repeat(np.arange(len(episodes)) % _FOLDS, list(map(len, episodes)))
        errors = [
            actions[held] - LinearFit.of(motion[~held], actions[~held])(motion[held])
            for held in folds == np.arange(_FOLDS)[:, None]
        ]
        largest = np.abs(np.concatenate(errors)).max(axis=0)
        return cls(LinearFit.of(motion, actions), MARGIN * largest + 2 * _LEAST_ERROR)

    def upset(self, row: Array) -> tuple[int, float] | None:
        """The action that is furthest beyond its allowance, and its error; None if none is."""
        size = len(self.allowed)
        errors = row[-size:] - self.fit(row[:-size])
        worst = int(np.argmax(np.abs(errors) / self.allowed))
        return (worst, float(errors[worst])) if abs(errors[worst]) > self.allowed[worst] else None
