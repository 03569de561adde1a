"""New gains: the linear-quadratic optimum on the models, held near the gains that fly now."""

import numpy as np

from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.guided.history import Transitions, advanced
from prsrl_ros.learning.guided.model import Ensemble, reward_inputs
from prsrl_ros.learning.guided.policy import Controller
from prsrl_ros.learning.guided.regression import moments

# What moving one action by σ is charged, in standard deviations of the reward.
_CHARGES = np.array([0.5, 0.1, 0.02, 0.004])
_FROZEN = 1e9
CHARGE = 0.003
DOUBT = 2
SLOPES = 1
DEBUG = 0
_UNSEEN = 1e-4


def propose(
    controller: Controller,
    ensemble: Ensemble,
    steps: Transitions,
    weights: Array,
    horizon: int,
    sigma: float,
    radius: float,
    charge: float,
) -> Array:
    """Sets of gains, shape (C, J, m, d), from cautious to bold.

    In no region does one change the actions on `steps` by more than `radius` sigmas (RMS).
    """
    spread = np.nan_to_num(moments(steps.rewards, weights.sum(axis=1))[1], posinf=1.0)
    charges = charge * (1 + _FROZEN * controller.deferred) * spread / sigma**2
    with np.errstate(all="ignore"):  # the value of an unstable model may overflow
        members = _optimum(controller.gains, ensemble, _passes(weights), charges, horizon)
    members = np.nan_to_num(members - controller.gains, posinf=0, neginf=0)
    agreed = np.zeros_like(controller.gains)
    for j, weight in enumerate(weights.T):
        if weight.sum() > 1:
            directions, coordinates = _principal_directions(steps.histories, weight)
            moves = members[:, j] @ directions
            mean = moves.mean(axis=0)
            share = 1 - DOUBT * moves.var(axis=0).sum(axis=0) / ((mean**2).sum(axis=0) + 1e-300)
            share = share.clip(min=0)
            share[1:] *= SLOPES
            share[0] = max(share[0], 0.2)
            if DEBUG:
                print(
                    np.round(share[0], 2),
                    np.round(np.linalg.norm(mean[:, 0]) / sigma, 2),
                    np.round(np.linalg.norm(mean[:, 1:]) / sigma, 2),
                    np.round(np.linalg.norm((mean * share)[:, 1:]) / sigma, 2),
                )
            agreed[j] = mean * share @ coordinates
    changes = np.array([agreed, agreed])

    total = 0
    for j, weight in enumerate(weights.T):
        squares = (steps.histories.T * weight) @ steps.histories / (weight.sum() + 1e-12)
        lengths = np.sqrt(
            np.abs((changes[:, j] @ squares * changes[:, j]).sum(axis=2).mean(axis=1))
        )
        shares = np.minimum(1, radius * sigma / (lengths + 1e-300)) * (weight.sum() > 1)
        total += weight.sum() * lengths[0] ** 2 / weights.sum()
        changes[:, j] *= (shares * [0.3, 1])[:, None, None]
    return controller.gains + changes, np.clip(
        charge * np.clip(np.sqrt(total) / sigma / radius, 0.3, 5), CHARGE, 100
    )


def _principal_directions(histories: Array, weight: Array) -> tuple[Array, Array]:
    """The mean history and one standard deviation along each principal axis, as columns.

    Also returns their inverse, which fades out along axes where the data hardly vary.
    """
    rows = weight > 1e-3 * weight.max()
    histories, weight = histories[rows], weight[rows]
    mean, spread = moments(histories, weight)
    standard = (histories - mean) / spread * np.sqrt(weight / weight.sum())[:, None]
    variances, axes = np.linalg.eigh(standard.T @ standard)
    variances = variances.clip(min=0)
    directions = np.nan_to_num(spread, posinf=0)[:, None] * axes * np.sqrt(variances)
    coordinates = (axes * np.sqrt(variances) / (variances + _UNSEEN)).T / spread
    coordinates[:, 0] = -coordinates @ mean
    return np.column_stack([mean, directions]), np.vstack([np.eye(1, len(mean)), coordinates])


def _passes(weights: Array) -> Array:
    """How likely a step from each region (row) is to end in each region (column)."""
    member = weights.argmax(axis=1)
    counts = 1e-9 * np.eye(weights.shape[1])
    np.add.at(counts, (member[:-1], member[1:]), weights[:-1].sum(axis=1))
    return counts / counts.sum(axis=1, keepdims=True)


def _optimum(
    gains: Array, ensemble: Ensemble, passes: Array, charges: Array, horizon: int
) -> Array:
    """Riccati's recursion on the mean model, coupled across regions, for each row of `charges`.

    Every matrix here is applied to the row vector (history, action).
    """
    regions, m, d = gains.shape
    inputs = np.tile(np.eye(d + m), (len(ensemble.dynamics), regions, 1, 1))
    parts = inputs[..., :d], inputs[..., d:], _transposed(ensemble.dynamics)
    step, paid = advanced(*parts), reward_inputs(*parts)
    back = _transposed(step).copy()
    departure = parts[1] - parts[0] @ _transposed(gains)
    reward = paid @ ensemble.reward @ _transposed(paid)
    reward = reward - charges[..., None, None] * (departure @ _transposed(departure))

    value = np.zeros((len(step), regions, d, d))
    for _ in range(horizon):
        quality = reward + step @ value @ back
        best = -np.linalg.inv(quality[..., d:, d:]) @ quality[..., d:, :d]
        value = quality[..., :d, :d] + quality[..., :d, d:] @ best
        value = (value + _transposed(value)) / 2
        if regions > 1:
            value = (passes @ value.reshape(len(step), regions, -1)).reshape(value.shape)
    return best


def _transposed(matrices: Array) -> Array:
    return matrices.swapaxes(-1, -2)
