"""The reward as a function of a step: the one that the user stated, or else a fit.

A step is two standardised frames side by side, shape (..., 2k): before the action, and after it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from prsrl_ros.learning.experience import Array, Indices
from prsrl_ros.learning.guided import constants as c
from prsrl_ros.learning.guided.fitting import robust_weights
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.ridge import residuals, sparse_slopes
from prsrl_ros.learning.standardiser import Standardiser
from prsrl_ros.learning.task import Task

_ROUNDING = 0.2  # of the latest episodes' spread, over which a kink is smoothed
_RICHNESS_FOR_CURVES = 40
_CANCELLING = 10.0  # the most that the entries' shares may vary, over what their sum does


class Reward(Protocol):
    @property
    def explained(self) -> float:
        """The share of the latest rewards' variance."""

    @property
    def unrest(self) -> Array:
        """For each action, the cost of the square of its change in a step."""

    def __call__(self, steps: Array) -> Array:
        """The rewards, but for a constant and the unrest."""

    def expansion(self, steps: Array) -> tuple[Array, Array]:
        """For each entry of the steps, the slope, and half the curvature where that is downward."""


def reward_of(
    log: Log, frames: Array, scaler: Standardiser, task: Task, *, frugal: bool = True
) -> Reward:
    """If `frugal`, few data get a mere line where that explains most: its slopes err less."""
    n, m = task.state_size, task.action_size
    rows, k = log.rows, n + 2 * m
    steps, recent = np.hstack([frames[rows], frames[rows + 1]]), log.latest(3)[rows]
    widths = _ROUNDING * steps[recent].std(axis=0) + 1e-6
    after, before = (np.r_[first : first + n, 2 * k - m : 2 * k] for first in (k, 0))
    if stated := task.reward:

        def function(steps: Array) -> Array:
            reached = scaler.centre + scaler.spread * steps[..., k:].reshape(-1, k)
            rewards = stated(reached[:, :n], task.actions.from_unit(reached[:, -m:]))
            return rewards.reshape(steps.shape[:-1])

        return StatedReward(function, after, widths[after], np.zeros(m))

    # A kink is most likely at zero, if an entry passes through it.
    zero = np.tile(scaler(np.r_[np.zeros(n), np.tile(task.actions.to_unit(np.zeros(m)), 2)]), 2)
    crossed = (steps.min(axis=0) <= zero) & (zero <= steps.max(axis=0))
    centres = np.where(crossed, zero, np.average(steps, 0, log.weights[rows]))

    rewards, near = log.rewards[rows, None], log.weights[rows] * np.where(recent, 1, 1e-6)
    variance = rewards[recent].var() + 1e-300

    def terms_of(entries: Indices) -> Array:
        return _terms(steps[:, entries] - centres[entries], widths[entries])

    def fitted(entries: Indices, *, curved: bool) -> FittedReward:
        terms = terms_of(entries)[:, : None if curved else n + m]
        own = terms.shape[1]
        terms = np.hstack([terms, curved * (steps[:, -m:] - steps[:, k - m : k]) ** 2])
        weights = near + 1e-3 * log.weights[rows]
        for _ in range(2):
            weights = robust_weights(log, rows, residuals(terms, rewards, weights))
        slopes = sparse_slopes(terms, rewards[:, 0], weights, c.DOUBT)[0]
        # Sensor noise blunts the reward's peak. An upward kink would fit that, and hide its cost.
        if (upward := (np.arange(len(slopes)) >= 2 * (n + m)) & (slopes > 0)).any():
            slopes = sparse_slopes(terms * ~upward, rewards[:, 0], weights, c.DOUBT)[0]
        explained = 1 - (rewards[:, 0] - terms @ slopes)[recent].var() / variance
        unrest, slopes = -slopes[own:], np.pad(slopes[:own], (0, 3 * (n + m) - own)).reshape(3, -1)
        used = slopes.any(axis=0)
        entries = entries[used]
        return FittedReward(
            entries, centres[entries], widths[entries], slopes[:, used], unrest, explained
        )

    few = frugal and log.richness < _RICHNESS_FOR_CURVES
    if (
        few
        and residuals(steps[:, before], rewards, log.weights[rows])[recent].var() <= variance / 2
    ):
        return fitted(before, curved=False)

    # A fit may find an identity of the plant's books, whose terms are huge and cancel. It would
    # magnify the model's errors. With both states it nearly always could, so a form has only one.
    best, other = sorted(
        (before, after), key=lambda x: near @ residuals(terms_of(x), rewards, near)[:, 0] ** 2
    )
    curve = fitted(best, curved=True)
    if curve.shares(steps[recent]).var(axis=0).sum() > _CANCELLING**2 * variance:
        curve = fitted(other, curved=True)
    line = fitted(before, curved=False) if few else None
    return line if line and 1 - curve.explained > (1 - line.explained) / 2 else curve


def _terms(x: Array, widths: Array) -> Array:
    return np.concatenate([x, x * x, np.sqrt(x * x + widths**2)], axis=-1)


@dataclass(frozen=True)
class FittedReward:
    """A sum over entries of a line, a parabola and a rounded absolute value."""

    entries: Indices
    centres: Array
    widths: Array
    slopes: Array  # (3, entries)
    unrest: Array
    explained: float

    def __call__(self, steps: Array) -> Array:
        return _terms(steps[..., self.entries] - self.centres, self.widths) @ self.slopes.ravel()

    def shares(self, steps: Array) -> Array:
        """What each entry adds to the rewards of `steps` (N, 2k)."""
        terms = _terms(steps[:, self.entries] - self.centres, self.widths)
        return (terms.reshape(len(steps), *self.slopes.shape) * self.slopes).sum(axis=1)

    def expansion(self, steps: Array) -> tuple[Array, Array]:
        """A kink gets the parabola that touches it on both sides, which never promises too much."""
        line, parabola, kink = self.slopes
        x = steps[..., self.entries] - self.centres
        bend = parabola + kink / (2 * np.hypot(x, self.widths))
        slopes, bends = np.zeros_like(steps), np.zeros_like(steps)
        slopes[..., self.entries], bends[..., self.entries] = line + 2 * bend * x, bend.clip(max=0)
        return slopes, bends


@dataclass(frozen=True)
class StatedReward:
    function: Callable[[Array], Array]
    entries: Indices
    widths: Array  # of the finite differences
    unrest: Array
    explained: float = 1.0

    def __call__(self, steps: Array) -> Array:
        return self.function(steps)

    def expansion(self, steps: Array) -> tuple[Array, Array]:
        slopes, bends, exact = np.zeros_like(steps), np.zeros_like(steps), steps.astype(float)
        middle = self(exact)
        for entry, width in zip(self.entries, self.widths, strict=True):
            shift = width * np.eye(1, steps.shape[-1], entry)[0]
            above, below = self(exact + shift), self(exact - shift)
            slopes[..., entry] = np.nan_to_num(above - below) / (2 * width)
            bends[..., entry] = np.fmin(above + below - 2 * middle, 0) / (2 * width**2)
        return slopes, bends
