"""An ensemble of local models: linear dynamics and a concave quadratic reward in each region."""

from dataclasses import dataclass

import numpy as np

from prsrl_ros.learning.experience import Array, Indices
from prsrl_ros.learning.guided.dynamics import fit_dynamics
from prsrl_ros.learning.guided.history import Transitions
from prsrl_ros.learning.guided.regression import FOLDS, held_out, moments, regress

ESS = 2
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
    """A quadratic in the action and in the state before or after it, whichever fits better."""
    inputs = reward_inputs(steps.histories, steps.actions, steps.following)
    n, size = steps.states.shape[1], inputs.shape[1]
    mean, spread = moments(inputs, weights.sum(axis=1))
    standardise = (np.eye(size) - np.outer(mean, np.eye(1, size))) / spread[:, None]
    rewards, relevance = steps.rewards[:, None], weights.sum(axis=1, keepdims=True)

    def error(chosen: Array) -> float:
        features = _polynomial(inputs @ chosen.T, np.diag_indices(len(chosen)))
        fits = regress(features, rewards, relevance, features.shape[1])
        return float((relevance * (held_out(fits, features, relevance) - rewards) ** 2).sum())

    chosen = min((standardise[np.r_[k : k + n, 1 + 2 * n : size]] for k in (1, 1 + n)), key=error)
    variables, count = inputs @ chosen.T, len(chosen)
    pairs = np.hstack([np.diag_indices(count), np.triu_indices(count, 1)])
    first, second = pairs[:, : count if pairs.shape[1] > _MOST_PRODUCTS else None]
    fit = regress(_polynomial(variables, (first, second)), rewards, weights, 1 + ESS * count)
    fit = _spread_out(fit)[:, :, 0]
    curvature = np.zeros((*fit.shape[:2], count, count))
    curvature[..., first, second] = fit[..., 1 + count :]

    # Upward curvature would promise endless gains. Remove it, keeping each region's own slope.
    values, vectors = np.linalg.eigh((curvature + curvature.swapaxes(-1, -2)) / 2)
    upward = (vectors * values.clip(min=0)[..., None, :]) @ vectors.swapaxes(-1, -2)
    centres = weights.T @ variables / (weights.sum(axis=0)[:, None] + 1e-12)
    slope = fit[..., 1 : 1 + count] + 2 * (upward @ centres[..., None])[..., 0]
    form = chosen.T @ (curvature - upward) @ chosen
    form[..., 0, :] += slope @ chosen
    return (form + form.swapaxes(-1, -2)) / 2


def _polynomial(variables: Array, pairs: tuple[Indices, ...]) -> Array:
    products = variables[:, pairs[0]] * variables[:, pairs[1]]
    return np.hstack([np.ones((len(variables), 1)), variables, products])


def _spread_out(fits: Array) -> Array:
    """The jackknife: scale leave-one-fold-out fits so that their spread is the standard error."""
    mean = fits.mean(axis=0)
    return mean + np.sqrt(FOLDS - 1) * (fits - mean)
