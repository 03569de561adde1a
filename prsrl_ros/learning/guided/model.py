"""An ensemble of local models: linear dynamics and a concave quadratic reward in each region."""

from dataclasses import dataclass

import numpy as np

from prsrl_ros.learning.experience import Array, Indices, Mask
from prsrl_ros.learning.guided.dynamics import fit_dynamics
from prsrl_ros.learning.guided.history import Transitions
from prsrl_ros.learning.guided.home import Home
from prsrl_ros.learning.guided.regression import held_out, jackknife, moments, regress

_JUMP = 5.0  # times the usual change
_LATEST = slice(-1500, None)  # the steps that a reward is fitted to
_ROWS_PER_PRODUCT = 3  # of the quadratic
_UNEXPLAINED = 0.06  # the most of the reward's variance that a quadratic may leave
_CHATTER = 0.015  # the cost of changing the actions by σ, in standard deviations of the reward
_STRAYING = 0.001  # likewise, that of one entry being one spread from home
_RIDGE = 0.001  # on the slopes of a first-order model


@dataclass(frozen=True)
class Ensemble:
    """M models that differ from each other by as much as the data leave uncertain."""

    dynamics: Array  # (M, J, n, d + m), how the next state depends on (history, action)
    reward: Array  # (M, J, k, k), a quadratic form in `reward_inputs`


def reward_inputs(histories: Array, actions: Array, following: Array) -> Array:
    """(1, state, last action, next state, action), along the last axis."""
    newest = 1 + following.shape[-1] + actions.shape[-1]
    return np.concatenate([histories[..., :newest], following, actions], -1)


def fit_quadratic(steps: Transitions, weights: Array, costs: Array) -> Ensemble | None:
    """Fit to `steps`, which count in each region by `weights` (N, J), if a quadratic fits."""
    smooth = weights * without_jumps(steps, weights.sum(axis=1))[:, None]
    reward = _quadratic_reward(steps[_LATEST], smooth[_LATEST])
    if reward is None:
        return None
    return Ensemble(jackknife(fit_dynamics(steps, smooth)), reward - costs)


def restraint(steps: Transitions, relevance: Array, home: Home, sigma: float) -> Array:
    """Two small costs to take from the reward, as a quadratic form in `reward_inputs`.

    One is for restless actions, which would wear the actuators and leave no margin for the
    models' errors. The other is for straying from `home`: a reward may care little about an entry
    that is fatal at some distance.
    """
    n, m = steps.states.shape[1], steps.actions.shape[1]
    entries = np.eye(1 + 2 * (n + m))
    chatter = (entries[-m:] - entries[1 + n : 1 + n + m]) / sigma
    straying = (entries[-n - m : -m] - np.outer(home.centre, entries[0])) / home.spread[:, None]
    costs = _CHATTER / m * chatter.T @ chatter + _STRAYING * straying.T @ straying
    spread = moments(steps.rewards[_LATEST], relevance[_LATEST])[1]
    return np.nan_to_num(spread, posinf=0) * costs


def without_jumps(steps: Transitions, relevance: Array, size: float = _JUMP) -> Mask:
    """The steps in which no entry of the state jumped, as one does when a goal is replaced."""
    change = steps.following - steps.states
    surprise = np.diff(change, axis=0, prepend=0) * (steps.ages[:, None] > 0)
    surprise = np.minimum(np.abs(surprise), np.abs(change))
    smooth = np.ones(len(steps), dtype=bool)
    for _ in range(3):
        usual = np.sqrt(np.average(surprise**2, axis=0, weights=relevance * smooth + 1e-300))
        smooth[:] = (surprise <= _JUMP * usual).all(axis=1)
    return np.asarray((surprise <= size * usual).all(axis=1))


def fit_first_order(steps: Transitions, weights: Array) -> Ensemble:
    """Linear models of the variation within episodes.

    Between episodes everything drifts together as the policy improves, which says little of what
    causes what. Such models show which way to move, but not how to respond.
    """
    steps, weights = steps[_LATEST], weights[_LATEST]
    n, m, d = steps.states.shape[1], steps.actions.shape[1], steps.histories.shape[1]
    table = np.column_stack([steps.states, steps.actions, steps.following, steps.rewards])
    table = _within_episodes(table, steps.episodes)
    features = np.column_stack([np.ones(len(steps)), table[:, : n + m]])
    fits = regress(features, table[:, n + m :], weights, 1, ((1e-6, _RIDGE),))
    slopes = jackknife(fits)[..., 1:]

    size = 1 + 2 * (n + m)
    dynamics = np.zeros((*slopes.shape[:2], n, d + m))
    dynamics[..., np.r_[1 : 1 + n, d : d + m]] = slopes[:, :, :n]
    reward = np.zeros((*slopes.shape[:2], size, size))
    reward[..., 0, np.r_[1 : 1 + n, size - m : size]] = slopes[:, :, n]
    return Ensemble(dynamics, _symmetric(reward))


def _quadratic_reward(steps: Transitions, weights: Array) -> Array | None:
    """A quadratic in the action and the state before or after it, if that fits far better."""
    inputs = reward_inputs(steps.histories, steps.actions, steps.following)
    n, m, size = steps.states.shape[1], steps.actions.shape[1], inputs.shape[1]
    rewards, relevance = steps.rewards[:, None], weights.sum(axis=1, keepdims=True)
    mean, spread = moments(inputs, relevance[:, 0])
    standardise = (np.eye(size) - np.outer(mean, np.eye(1, size))) / spread[:, None]

    count = n + m
    pairs = np.hstack([np.diag_indices(count), np.triu_indices(count, 1)])
    if relevance.sum() < _ROWS_PER_PRODUCT * pairs.shape[1]:
        return None

    def fitted(chosen: Array, products: int, weights: Array) -> tuple[float, Array]:
        variables, (first, second) = inputs @ chosen.T, pairs[:, :products]
        features = np.hstack([inputs[:, :1], variables, variables[:, first] * variables[:, second]])
        fits = regress(features, rewards, weights, 1 + 2 * count)
        errors = held_out(fits, features, weights) - rewards
        return float((relevance * errors**2).sum()), fits

    options = (standardise[np.r_[k : k + n, size - m : size]] for k in (1, 1 + n + m))
    chosen = min(options, key=lambda option: fitted(option, count, relevance)[0])
    error, fits = fitted(chosen, pairs.shape[1], weights)
    variation = (relevance * _within_episodes(rewards, steps.episodes) ** 2).sum()
    if not error < _UNEXPLAINED * variation:
        return None

    fit = jackknife(fits)[:, :, 0]
    curvature = np.zeros((*fit.shape[:2], count, count))
    curvature[..., pairs[0], pairs[1]] = fit[..., 1 + count :]

    # Upward curvature would promise endless gains. Remove it, keeping each region's own slope.
    values, vectors = np.linalg.eigh(_symmetric(curvature))
    upward = (vectors * values.clip(min=0)[..., None, :]) @ vectors.swapaxes(-1, -2)
    centres = weights.T @ inputs @ chosen.T / (weights.sum(axis=0)[:, None] + 1e-12)
    slope = fit[..., 1 : 1 + count] + 2 * (upward @ centres[..., None])[..., 0]
    form = chosen.T @ (curvature - upward) @ chosen
    form[..., 0, :] += slope @ chosen
    return _symmetric(form)


def _within_episodes(table: Array, episodes: Indices) -> Array:
    """Each row less the mean of its episode."""
    _, starts, counts = np.unique(episodes, return_index=True, return_counts=True)
    return table - np.repeat(np.add.reduceat(table, starts) / counts[:, None], counts, axis=0)


def _symmetric(matrices: Array) -> Array:
    return (matrices + matrices.swapaxes(-1, -2)) / 2
