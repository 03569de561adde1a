"""The check of new gains before they fly: recorded flight, replayed as they would have flown it.

The models only predict how far the flight would have departed from the record. So the real
disturbances, goals and starts stay in, and no model's drift does.
"""

from dataclasses import dataclass

import numpy as np

from prsrl_ros.learning.criteria import Criterion, Outcomes
from prsrl_ros.learning.experience import Array, Indices, Mask
from prsrl_ros.learning.guided.history import Transitions, advanced
from prsrl_ros.learning.guided.model import Ensemble, reward_inputs
from prsrl_ros.learning.guided.policy import Controller
from prsrl_ros.learning.guided.regression import moments
from prsrl_ros.learning.task import Box

_REPLAYED_STEPS = 600
_STRETCHES = 6, 16
_KICK = 1e-3
_PROBES = 4
_GROWTH = 3.0  # of a disturbance, that counts as unstable
_FARTHEST = 30.0  # standard deviations from the record


@dataclass(frozen=True)
class Rehearsal:
    """How C sets of gains did on M models. The first set is the one that flies now."""

    returns: Array  # (C, M, W), on W stretches of flight
    failed: Mask  # (C, M, W), whether it left the soft limits
    growth: Array  # (C, M), of a disturbance, when a coin decides between it and the teacher

    def choice(self, criterion: Criterion) -> int:
        """The best set that is as safe as the first, and better by more than the models differ."""
        gains = (self.returns - self.returns[0]).mean(axis=2)
        failures = self.failed.sum(axis=(1, 2))
        unstable = (self.growth > _GROWTH * np.maximum(self.growth[0], 1 / 2)).any(axis=1)
        scores = {
            index: criterion(Outcomes(self.returns[index] - gains[index].std(), self.failed[index]))
            for index in np.flatnonzero(~unstable & (failures <= failures[0])).tolist()
        }
        return max(scores, key=scores.__getitem__)


def rehearse(
    candidates: Array,
    controller: Controller,
    ensemble: Ensemble,
    steps: Transitions,
    relevance: Array,
    horizon: int,
    limits: Box,
    rng: np.random.Generator,
) -> Rehearsal:
    """Replay stretches of `horizon` steps with each of `candidates` (C, J, m, d) as the gains."""
    count = int(np.clip(_REPLAYED_STEPS // horizon, *_STRETCHES))
    record = steps[_stretches(relevance, horizon, count + _PROBES, rng)]  # (H, W)
    weights = controller.regions.weights(record.histories)
    spread = moments(steps.histories, relevance)[1]
    farthest = _FARTHEST * spread[1 : 1 + steps.states.shape[1]]

    # The last few stretches are probes: a small kick, and a coin toss for who responds.
    probe = np.arange(count + _PROBES) >= count
    kick = _KICK * probe[:, None] * (record.histories[0] - record.histories[-1])
    heads = probe & (rng.random(record.rewards.shape) < 0.5)
    teachers = (heads | (weights @ controller.deferred >= 0.5))[..., None]
    goes_on = probe | (np.diff(record.episodes, axis=0, append=record.episodes[-1:]) == 0)

    laws, imitation = _Local(candidates), _Local(controller.teacher)
    dynamics, reward = _Local(ensemble.dynamics[:, None]), _Local(ensemble.reward[:, None])
    planned = laws(record.histories[:, None], weights[:, None])  # (H, C, W, m)
    planned = np.where(teachers[:, None], record.actions[:, None], planned)
    recorded = np.where(probe[:, None], planned.clip(-1, 1), record.actions[:, None])

    # These are departures from the record, with axes (model, candidate, stretch, entry).
    history = np.tile(kick, (len(ensemble.dynamics), len(candidates), 1, 1))
    departures = []
    for t, shares in enumerate(weights):
        response = np.where(teachers[t], imitation(history, shares), laws(history, shares))
        action = np.minimum(np.maximum(planned[t] + response, -1), 1) - recorded[t]
        following = dynamics(np.concatenate([history, action], axis=-1), shares)
        following = np.minimum(np.maximum(following, -farthest), farthest)
        departures.append(reward_inputs(history, action, following)[:, :, :count])
        history = advanced(history, action, following) * goes_on[t, :, None]
    growth = np.linalg.norm(history[:, :, probe] / spread, axis=(2, 3))
    growth /= np.linalg.norm(kick / spread) + 1e-300

    moved = np.stack(departures, axis=2).reshape(*growth.shape, horizon * count, -1)
    record = record[np.tile(~probe, (horizon, 1))]
    before = reward_inputs(record.histories, record.actions, record.following)
    extra = reward(moved, controller.regions.weights(record.histories)) * (moved + 2 * before)
    rewards = (record.rewards + extra.sum(axis=-1)).reshape(*growth.shape, horizon, count)
    n = len(farthest)
    left = ~limits.contains(record.following + moved[..., 1 + n : 1 + 2 * n])
    failed = (left & limits.contains(record.following)).reshape(rewards.shape).any(axis=2)
    return Rehearsal(rewards.mean(axis=2).swapaxes(0, 1), failed.swapaxes(0, 1), growth.T)


class _Local:
    """Matrices (..., J, q, p), applied to rows (..., N, p) and blended by weights (..., N, J)."""

    def __init__(self, matrices: Array) -> None:
        *batch, self._regions, _, size = matrices.shape
        self._side_by_side = matrices.reshape(*batch, -1, size).swapaxes(-1, -2).copy()

    def __call__(self, rows: Array, weights: Array) -> Array:
        each = rows @ self._side_by_side
        if self._regions == 1:
            return each
        return (weights[..., None, :] @ each.reshape(*each.shape[:-1], self._regions, -1))[
            ..., 0, :
        ]


def _stretches(relevance: Array, horizon: int, count: int, rng: np.random.Generator) -> Indices:
    """Runs of consecutive rows, as columns, drawn by their relevance."""
    odds = np.convolve(relevance, np.ones(horizon), mode="valid")
    return np.arange(horizon)[:, None] + rng.choice(len(odds), count, p=odds / odds.sum())
