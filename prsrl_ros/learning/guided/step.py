"""One step of improvement: climb the replay inside a trust region, then rehearse the result."""

from dataclasses import dataclass

import numpy as np

from prsrl_ros.learning.criteria import Criterion, Outcomes
from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.guided import constants as c
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.guided.replay import SINGLE, Replay, Rollout
from prsrl_ros.learning.guided.reward import Reward
from prsrl_ros.learning.task import Box

_FIRST_STRIDE = 0.1  # of the radius
_LEAST_VARIANCE = 1e-4  # of a feature, in spreads


class Objective:
    """What a replay is worth in a step, as a share of what the reward now lacks.

    The reward is expanded to second order around the rollout of the present `law`. Where a member's
    replay of an episode is far from the record it leans more on the model, and counts for less. So
    does a costly episode, or a law would buy its gains there by doing worse in calm ones.
    """

    def __init__(
        self, log: Log, replay: Replay, reward: Reward, law: Array, kicks: Array, roughest: Array
    ) -> None:
        """`roughest` (m,) is the RMS change in a step that the actions are allowed."""
        self.replay, self.kicks, self._reward, self._roughest = replay, kicks, reward, roughest
        self._recorded = log.rewards[replay.rows]
        self._rest = self._recorded - reward(replay.steps())
        self.best = float(np.quantile(log.rewards[log.rows], 0.999))
        gaps = [self.best - log.rewards[log.latest(i) & ~log.latest(i - 1)] for i in (3, 2, 1)]
        lacks = [float(gap.mean()) for gap in gaps if len(gap)]
        usual = float(np.median(lacks))
        self.unit = max(min(usual, max(lacks[-1], usual / 3)), 1e-12)
        self.unrest = reward.unrest / self.unit
        self.prices = (c.ROUGHNESS_PRICE + self.unrest * roughest**2 * len(roughest)).astype(SINGLE)

        self.present = replay.fly(law, kicks)
        replayed = self.rewards(self.present)
        groups = log.episodes[replay.rows[0]] * c.MEMBERS + np.arange(c.MEMBERS)[:, None]
        groups = np.unique(groups, return_inverse=True)[1].reshape(groups.shape)

        def by_episode(values: Array) -> Array:
            parts = (x.sum(axis=0).ravel() for x in (values * replay.live, replay.live))
            return np.divide(*(np.bincount(groups.ravel(), part) for part in parts))[groups]

        unlike = by_episode(np.abs(replayed - self._recorded)) / self.unit
        hardship = by_episode(self.best - replayed).clip(min=0) / self.unit
        weights = replay.live / (1 + unlike) / (c.CALM + np.fmin(hardship, 1 / c.CALM))
        self.weights = (weights / weights.sum()).astype(SINGLE)[..., None]
        expansion = reward.expansion(replay.steps(self.present))
        self.slopes, self.bends = (
            replay.on_departures(part * self.weights / self.unit) for part in expansion
        )

    def rewards(self, rollout: Rollout) -> Array:
        """No step is believed to earn much more than the best ever did."""
        rewards = self._rest + self._reward(self.replay.steps(rollout))
        return np.minimum(rewards, np.maximum(self.best, self._recorded) + self.unit)

    def roughness(self, rollout: Rollout) -> tuple[float, Array]:
        """The cost of the actions' changes, and its gradient in their departures."""
        replay, size = self.replay, len(self._roughest)
        changes = np.diff(rollout.departures[..., -size:], axis=0, prepend=SINGLE(0))
        changes = (changes + (replay.after - replay.before)[..., -size:]) / self._roughest
        weights = self.weights * (1 - replay.inputs[..., -1:]) / size
        shares = (weights * changes**2).sum(axis=(0, 1, 2))
        excess, steepness = _hinge(shares.sum() / c.ROUGHNESS_MARGIN**2)
        prices = self.prices + SINGLE(steepness / c.ROUGHNESS_MARGIN**2)
        gradient = 2 * prices * weights * changes / self._roughest
        gradient[:-1] -= gradient[1:].copy()
        return float(self.prices @ shares + excess), gradient


@dataclass(frozen=True, kw_only=True)
class Trust:
    """How far one step may move the replayed flight, in closed loop (RMS, in spreads)."""

    states: Array  # (n,)
    actions: Array  # (m,)
    fence: Box  # (n,), which the states should not cross
    goals: Array  # (N, L·k), histories of the entries that we do not move, from all the log
    gains: float  # from 0 to 1: how freely the gains may change, beside the offset


def climbed(objective: Objective, law: Array, basis: Array, trust: Trust) -> Array:
    """A change of `law`, by L-BFGS on features that are whitened over the replay."""
    from scipy.optimize import minimize

    replay, weights, size = objective.replay, objective.weights, len(trust.actions)
    directions = _directions(replay, weights, basis, trust)
    scale = _FIRST_STRIDE * trust.actions
    damping = c.GAIN_DAMPING * _FIRST_STRIDE**2 * np.r_[0.1, np.ones(directions.shape[1] - 1)]
    reach = np.r_[1 / trust.states, np.zeros(size), 1 / trust.actions].astype(SINGLE)
    n, states = len(trust.states), replay.after[..., : len(trust.states)]
    low, high = (
        (trust.fence.low - states).astype(SINGLE),
        (trust.fence.high - states).astype(SINGLE),
    )

    def trespass(rollout: Rollout) -> tuple[float, Array]:
        beyond = rollout.departures[..., :n] - np.clip(rollout.departures[..., :n], low, high)
        pushes = c.FENCE_PRICE * weights * beyond
        return float((pushes * beyond).sum()), 2 * pushes

    level = objective.roughness(objective.present)[0] + trespass(objective.present)[0]

    def cost(flat: Array) -> tuple[float, Array]:
        x = flat.reshape(-1, size)
        rollout = replay.fly(law + directions @ x * scale, objective.kicks)
        moved = rollout.departures - objective.present.departures
        mean_slopes = objective.slopes + objective.bends * moved
        gradient = -mean_slopes - objective.bends * moved

        pulls = moved * weights * reach**2
        filled = (moved * pulls).reshape(-1, len(reach)).sum(axis=0, dtype=float)
        excess, steepness = _hinge(filled)
        gradient += pulls * (2 * c.DAMPING + steepness).astype(SINGLE)
        roughness, smoothing = objective.roughness(rollout)
        gradient[..., -size:] += smoothing
        trespassed, pushes = trespass(rollout)
        gradient[..., :n] += pushes

        value = c.DAMPING * filled.sum() + excess.sum() / 2 + roughness + trespassed - level
        value += damping @ (x**2).sum(axis=1) - float((mean_slopes * moved).sum(dtype=float))
        slopes = (
            directions.T @ replay.gradient(rollout, gradient) * scale + 2 * damping[:, None] * x
        )
        if not np.isfinite(value + slopes.sum()):
            return 100.0, flat
        # An unstable trial would otherwise send the line search back to almost nothing.
        return (
            (value, slopes.ravel())
            if value < 0
            else (np.log1p(value), slopes.ravel() / (1 + value))
        )

    options = {"maxfun": c.ITERATIONS, "maxiter": c.ITERATIONS, "ftol": 1e-4}
    start = np.zeros(directions.shape[1] * size)
    best = minimize(cost, start, jac=True, method="L-BFGS-B", options=options).x
    return directions @ best.reshape(-1, size) * scale


def rehearsed(
    objective: Objective, law: Array, change: Array, criterion: Criterion, steps: int
) -> float:
    """The share of `change` that does best on other, longer stretches; 0 if none gains."""
    present = objective.rewards(objective.present)
    shares = objective.weights[..., 0] * np.prod(present.shape[1:])
    usual = (
        steps * (present * objective.replay.live).sum(axis=0) / objective.replay.live.sum(axis=0)
    )

    def score(share: float) -> float:
        rollout = objective.replay.fly(law + share * change, objective.kicks)
        gains = ((objective.rewards(rollout) - present) * shares).sum(axis=0)
        returns = usual + steps * (gains - objective.unit * objective.roughness(rollout)[0])
        finite = np.isfinite(returns).all()
        return criterion(Outcomes(returns, np.zeros(returns.shape, bool))) if finite else -np.inf

    return max((0.0, *c.SHARES), key=score)


def _directions(replay: Replay, weights: Array, basis: Array, trust: Trust) -> Array:
    """Changes of a law, as columns: the offset, then uncorrelated ones of unit variance.

    A law of one frame, which is all that few data allow, gets no gain on its own last action. Such
    gains drift until it integrates, and then it runs away wherever the plant saturates.
    """
    from scipy.linalg import block_diag

    frame = np.eye(replay.after.shape[-1])
    if len(basis) == 1:
        frame = frame[:, : -replay.action_size]
    lags = block_diag(np.kron(basis.T, frame), np.eye(2)[:, 1:])
    features, weights = replay.inputs.reshape(weights.size, -1) @ lags, weights.ravel()
    mean = weights @ features
    covariance = ((features - mean).T * weights) @ (features - mean)
    covariance += c.OTHER_GOALS * np.cov((trust.goals @ lags[:-2]).T)
    spread = np.sqrt(np.diag(covariance) + _LEAST_VARIANCE)
    variances, axes = np.linalg.eigh(covariance / np.outer(spread, spread))
    white = (
        trust.gains * axes / np.sqrt(variances.clip(min=0) + c.WHITENING_FLOOR) / spread[:, None]
    )
    offset = np.eye(len(lags))[:, -2:-1]
    return np.hstack([offset, (lags - offset * mean) @ white])


def _hinge(share: Array | float) -> tuple[Array, Array]:
    """A penalty that starts smoothly at 1 and ends up linear, and its slope."""
    excess = np.maximum(share - 1, 0)
    return excess**2 / (1 + excess), 1 - 1 / (1 + excess) ** 2
