"""An ensemble of local models: linear dynamics and a concave quadratic reward in each region."""

from dataclasses import dataclass

import numpy as np

from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.guided.dynamics import fit_dynamics
from prsrl_ros.learning.guided.history import Transitions
from prsrl_ros.learning.guided.regression import FOLDS, moments, regress

_JUMP = 6.0  # standard deviations of the one-step error
_REWARD_ROWS = 1500
_MOST_PRODUCTS = 300  # beyond this the reward has squares but no cross terms


@dataclass(frozen=True)
class Ensemble:
    """M models that differ from each other by as much as the data leave uncertain."""

    dynamics: Array  # (M, J, n, d + m), the next state from (history, action)
    reward: Array  # (M, J, k, k), a quadratic form in `reward_inputs`


def reward_inputs(histories: Array, actions: Array, following: Array) -> Array:
    """(1, state, next state, action), along the last axis."""
    return np.concatenate([histories[..., : 1 + following.shape[-1]], following, actions], -1)


def fit_ensemble(steps: Transitions, weights: Array) -> Ensemble:
    """Fit to `steps`, which count in each region by `weights` (N, J)."""
    latest = slice(-_REWARD_ROWS, None)
    return Ensemble(
        _spread_out(fit_dynamics(steps, weights)), _reward(steps[latest], weights[latest])
    )


def without_jumps(steps: Transitions) -> Array:
    """1 for each step, but 0 where the state jumped, as it does when a goal is replaced."""
    inputs = np.hstack([steps.histories[:, : 1 + steps.states.shape[1]], steps.actions])
    change = steps.following - steps.states
    fit = regress(inputs, change, np.ones((len(steps), 1)), inputs.shape[1]).mean(axis=0)[0]
    errors = np.abs(change - inputs @ fit.T)
    return (errors <= _JUMP * np.sqrt((errors**2).mean(axis=0)) + 1e-12).all(axis=1).astype(float)


def _reward(steps: Transitions, weights: Array) -> Array:
    """Linear in all of `reward_inputs`, and curved in the next state and the action."""
    inputs = reward_inputs(steps.histories, steps.actions, steps.following)
    size, flat = inputs.shape[1], 1 + steps.states.shape[1]
    mean, spread = moments(inputs[:, flat:], weights.sum(axis=1))
    standardise = np.hstack([-mean[:, None], np.zeros((len(mean), flat - 1)), np.eye(len(mean))])
    standardise /= spread[:, None]
    curved = inputs @ standardise.T

    first, second = np.triu_indices(len(mean), 1)
    if len(first) > _MOST_PRODUCTS:
        first, second = first[:0], second[:0]
    first, second = (np.concatenate([np.arange(len(mean)), pair]) for pair in (first, second))
    features = np.hstack([inputs, curved[:, first] * curved[:, second]])
    fit = _spread_out(regress(features, steps.rewards[:, None], weights, size + len(mean)))[:, :, 0]

    curvature = np.zeros((*fit.shape[:2], len(mean), len(mean)))
    curvature[..., first, second] = fit[..., size:]
    curvature = (curvature + curvature.swapaxes(-1, -2)) / 2
    form = standardise.T @ curvature @ standardise
    form[..., 0, :] += fit[..., :size] / 2
    form[..., :, 0] += fit[..., :size] / 2

    # Upward curvature would promise endless gains. Remove it, keeping each region's own slope.
    values, vectors = np.linalg.eigh(curvature)
    upward = (vectors * values.clip(min=0)[..., None, :]) @ vectors.swapaxes(-1, -2)
    centred = np.tile(standardise, (weights.shape[1], 1, 1))
    centred[..., 0] -= weights.T @ curved / (weights.sum(axis=0)[:, None] + 1e-12)
    return form - centred.swapaxes(-1, -2) @ upward @ centred


def _spread_out(fits: Array) -> Array:
    """The jackknife: scale leave-one-fold-out fits so that their spread is the standard error."""
    mean = fits.mean(axis=0)
    return mean + np.sqrt(FOLDS - 1) * (fits - mean)
