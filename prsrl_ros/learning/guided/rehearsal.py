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

_REPLAYED_STEPS = 1500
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
    count = max(_REPLAYED_STEPS // horizon, _PROBES)
    rows = _stretches(relevance, horizon, count + _PROBES, rng)  # (H, W)
    record = steps[rows]
    weights = controller.regions.weights(record.histories)
    spread = moments(steps.histories, relevance)[1]

    # The last few stretches are probes: a disturbance, and a coin toss for who responds.
    probe = np.arange(rows.shape[1]) >= count
    teachers = (weights @ controller.deferred >= 0.5) | (probe & (rng.random(rows.shape) < 0.5))
    kick = probe[:, None] * (record.histories[0] - record.histories[-1])
    goes_on = probe | (np.diff(record.episodes, axis=0, append=record.episodes[-1:]) == 0)

    gains = np.einsum("hwj,cjmd->hcwmd", weights, candidates)
    planned = np.einsum("hcwmd,hwd->hcwm", gains, record.histories)
    imitation = np.einsum("hwj,jmd->hwmd", weights, controller.teacher)
    gains = np.where(teachers[:, None, :, None, None], imitation[:, None], gains)
    planned = np.where(teachers[:, None, :, None], record.actions[:, None], planned)
    recorded = np.where(probe[:, None], planned.clip(-1, 1), record.actions[:, None])
    dynamics = np.einsum("hwj,ejni->hewin", weights, ensemble.dynamics, optimize=True)
    farthest = _FARTHEST * spread[1 : 1 + steps.states.shape[1]]

    # From here on the axes are (model, stretch, candidate, entry), and values are departures.
    shape = len(ensemble.dynamics), rows.shape[1], len(candidates)
    history = np.broadcast_to(1e-3 * kick[:, None], (*shape, kick.shape[1]))
    departures = []
    for t in range(len(rows)):
        response = np.einsum("cwmd,ewcd->ewcm", gains[t], history)
        action = (planned[t].swapaxes(0, 1) + response).clip(-1, 1) - recorded[t].swapaxes(0, 1)
        following = (np.concatenate([history, action], -1) @ dynamics[t]).clip(-farthest, farthest)
        departures.append(reward_inputs(history, action, following))
        history = advanced(history, action, following) * goes_on[t, :, None, None]

    size = np.linalg.norm(1e-3 * kick[probe] / spread) + 1e-300
    growth = np.linalg.norm(history[:, probe] / spread, axis=(1, 3)) / size
    moved = np.array(departures)[:, :, :count]
    returns, failed = _consequences(
        moved, steps[rows[:, :count]], weights[:, :count], ensemble, limits
    )
    return Rehearsal(returns.transpose(2, 0, 1), failed.transpose(2, 0, 1), growth.T)


def _stretches(relevance: Array, horizon: int, count: int, rng: np.random.Generator) -> Indices:
    """Runs of consecutive rows, as columns, drawn by their relevance."""
    odds = np.convolve(relevance, np.ones(horizon), mode="valid")
    return np.arange(horizon)[:, None] + rng.choice(len(odds), count, p=odds / odds.sum())


def _consequences(
    moved: Array, record: Transitions, weights: Array, ensemble: Ensemble, limits: Box
) -> tuple[Array, Mask]:
    """Returns and failures (M, W, C), from the departures (H, M, W, C, k) of `reward_inputs`."""
    before = reward_inputs(record.histories, record.actions, record.following)[:, None, :, None]
    forms = np.einsum("hwj,ejkl->hewkl", weights, ensemble.reward, optimize=True)
    extra = ((moved @ forms) * (moved + 2 * before)).sum(axis=(0, -1))

    n = record.following.shape[-1]
    was, would_be = (inputs[..., 1 + n : 1 + 2 * n] for inputs in (before, before + moved))
    failed = (limits.contains(was) & ~limits.contains(would_be)).any(axis=0)
    return record.rewards.sum(axis=0)[:, None] + extra, failed
