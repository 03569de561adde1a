"""Smooth models of a nonlinear plant or reward: ridge regression on random cosines."""

from dataclasses import dataclass

import numpy as np

from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.guided.history import Transitions
from prsrl_ros.learning.guided.regression import (
    feature_moments,
    held_out,
    jackknife,
    moments,
    regress,
)

_MOST_WAVES = 300
_ROWS_PER_WAVE = 4
_MOST_ENTRIES = 3  # that one wave depends on
_FREQUENCY = 0.7  # radians for one standard deviation of a state entry
_ACTION_FREQUENCY = 0.2  # most plants are nearly linear in the action
_PENALTIES = tuple((1e-6, optional) for optional in (1e3, 1e-1, 3e-3, 1e-4, 1e-5))


@dataclass(frozen=True)
class Waves:
    """Features of inputs (..., p): the inputs themselves, standardised, and K cosines of them."""

    mean: Array  # (p,)
    spread: Array  # (p,)
    frequencies: Array  # (p, K); the first input is 1, so the first row holds the phases

    def __call__(self, inputs: Array) -> Array:
        standard = (inputs - self.mean) / self.spread
        return np.concatenate([standard, np.cos(self._angles(standard))], axis=-1)

    def back(self, inputs: Array, worth: Array) -> Array:
        """What the inputs are worth, given the `worth` of their features."""
        direct, of_waves = np.split(worth, [len(self.mean)], axis=-1)
        sines = np.sin(self._angles((inputs - self.mean) / self.spread))
        return (direct - (of_waves * sines) @ self.frequencies.T) / self.spread

    def _angles(self, standard: Array) -> Array:
        return (standard @ self.frequencies).astype(np.float32)  # far faster, and exact enough


@dataclass(frozen=True)
class SmoothEnsemble:
    """M models that give, from (history, action), the change of state and then the reward."""

    waves: Waves
    coefficients: Array  # (M, n + 1, p + K)
    errors: Array  # (n + 1,), the share of each output's variance left in held-out steps
    linear_errors: Array  # the same without the cosines

    def __call__(self, inputs: Array) -> Array:
        """Inputs and outputs end with the axes (M, W, entry)."""
        return self.waves(inputs) @ self.coefficients.swapaxes(1, 2)

    def back(self, inputs: Array, worth: Array) -> Array:
        """What the inputs are worth, given the `worth` of the outputs."""
        return self.waves.back(inputs, worth @ self.coefficients)


def fit_smooth(steps: Transitions, relevance: Array, rng: np.random.Generator) -> SmoothEnsemble:
    n, m, d = steps.states.shape[1], steps.actions.shape[1], steps.histories.shape[1]
    inputs, present = np.hstack([steps.histories, steps.actions]), np.r_[1 : 1 + n, d : d + m]
    mean, spread = feature_moments(inputs, np.ones(len(steps)))
    # Earlier states predict a smooth flight well, but a replay that leans on them runs away.
    spread[1 + n : d].reshape(-1, m + n)[:, m:] = np.inf

    count = min(_MOST_WAVES, len(steps) // _ROWS_PER_WAVE)
    used = rng.random((n + m, count)).argsort(axis=0) <= rng.integers(_MOST_ENTRIES, size=count)
    sizes = np.repeat([_FREQUENCY, _ACTION_FREQUENCY], [n, m])[:, None]
    frequencies = np.zeros((d + m, count))
    frequencies[present] = sizes * used * rng.standard_normal(used.shape)
    frequencies[0] = rng.uniform(0, 2 * np.pi, count)
    waves = Waves(mean, spread, frequencies)

    order = np.r_[0, present, 1 + n : d, d + m : d + m + count]
    features, weights = waves(inputs)[:, order], relevance[:, None]
    targets = np.column_stack([steps.following - steps.states, steps.rewards])
    units = moments(targets, relevance)[1]

    def fitted(features: Array) -> tuple[Array, Array]:
        fits = regress(features, targets, weights, 1 + n + m, _PENALTIES)
        misses = (held_out(fits, features, weights) - targets) / units
        return fits, np.average(misses**2, axis=0, weights=relevance)

    fits, errors = fitted(features)
    coefficients = jackknife(fits)[:, 0][..., np.argsort(order)]
    return SmoothEnsemble(waves, coefficients, errors, fitted(features[:, : d + m])[1])
