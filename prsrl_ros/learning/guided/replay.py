"""Recorded flight, replayed as other gains would have flown it.

The models only predict how far the flight would have departed from the record. So the real
disturbances, goals and starts stay in, and no model's drift does. Each of the M models replays
its own W stretches of H steps.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from prsrl_ros.learning.experience import Array, Indices, Mask
from prsrl_ros.learning.guided.history import Transitions, advanced
from prsrl_ros.learning.guided.model import Ensemble, reward_inputs
from prsrl_ros.learning.guided.policy import Controller
from prsrl_ros.learning.guided.regression import FOLDS, moments

_STEPS = 3600  # that are replayed
_RELEVANT = 0.5  # of the most relevant stretch
_FARTHEST = 30.0  # standard deviations from the record
_KICK = 1e-9
OVERDRIVE = 1.3

Back = Callable[[int, Array], Array]
"""From a step's number and the worth of an output, the worth of the inputs."""


@dataclass(frozen=True)
class Flights:
    """What C sets of gains would have done. Arrays begin with the axes (H, C, M, W)."""

    histories: Array
    actions: Array
    following: Array
    rewards: Array

    @property
    def reward_inputs(self) -> Array:
        return reward_inputs(self.histories, self.actions, self.following)

    def only(self, candidate: int) -> "Flights":
        return Flights(*(part[:, candidate, None] for part in vars(self).values()))


class Stretches:
    """The part of the record that is replayed. Arrays begin with the axes (H, 1, M, W)."""

    def __init__(
        self, steps: Transitions, relevance: Array, controller: Controller, horizon: int
    ) -> None:
        rows, live = _dealt(steps.episodes, relevance, horizon, FOLDS)
        self.live: Mask = live[:, None]  # False beyond the end of a short stretch
        self.record = steps[rows[:, None]]
        self.weights = controller.regions.weights(self.record.histories)
        self.teachers: Mask = (self.weights @ controller.deferred >= 0.5)[..., None]
        self.spread = moments(steps.following, relevance)[1]

    def mean_rewards(self, flights: Flights) -> Array:
        """Shape (C, M, W)."""
        return (flights.rewards * self.live).sum(axis=0) / self.live.sum(axis=0)

    def adjoint(
        self, flight: Flights, paid: Array, plant: Back, laws: Back, imitation: Back
    ) -> Array:
        """How each action changes the rewards to come. `paid` is the worth of `reward_inputs`."""
        n, m, d = (x.shape[-1] for x in (flight.following, flight.actions, flight.histories))
        paid, free = paid * self.live[..., None], np.abs(flight.actions) < 1
        worth, slopes = np.zeros_like(flight.histories[0]), np.empty_like(flight.actions)
        for t in reversed(range(len(slopes))):
            # `worth` is that of the next history, (1, next state, action, state, ...).
            back = plant(t, worth[..., 1 : 1 + n] + paid[t, ..., -n - m : -m])
            slope = back[..., d:] + worth[..., 1 + n : 1 + n + m] + paid[t, ..., -m:]
            slopes[t] = slope = slope * free[t]
            back[..., 1 : d - n - m] += worth[..., 1 + n + m :]
            back[..., : 1 + n + m] += paid[t, ..., : 1 + n + m]
            feedback = laws(t, slope)
            if self.teachers[t].any():
                feedback = np.where(self.teachers[t], imitation(t, slope), feedback)
            worth = back[..., :d] + feedback
        return slopes * ~self.teachers


class Replay:
    """On linear models, and with each step in the regions where it was recorded."""

    def __init__(self, stretches: Stretches, controller: Controller, ensemble: Ensemble) -> None:
        self.stretches, self.ensemble, self._imitation = stretches, ensemble, controller.teacher

    def fly(self, candidates: Array) -> Flights:
        """Replay with each of `candidates` (C, J, m, d) as the gains."""
        record, weights = self.stretches.record, self.stretches.weights
        laws, teachers = candidates[:, None], self.stretches.teachers
        planned = np.where(teachers, record.actions, Blend(laws)(record.histories, weights))
        moved = self._departures(laws, planned, record.actions, teachers, 1.0)
        recorded = record.histories, record.actions, record.following
        histories, actions, following = (x + dx for x, dx in zip(recorded, moved, strict=True))
        before, after = reward_inputs(*recorded), reward_inputs(histories, actions, following)
        extra = Blend(self.ensemble.reward)(after - before, weights) * (after + before)
        return Flights(histories, actions, following, record.rewards + extra.sum(axis=-1))

    def gradient(self, gains: Array, flight: Flights) -> Array:
        """How each action of the flight of `gains` changes the rewards to come."""
        weights = self.stretches.weights

        def back(matrices: Array) -> Back:
            transposed = Blend(matrices.swapaxes(-1, -2))
            return lambda t, worth: transposed(worth, weights[t])

        paid = 2 * Blend(self.ensemble.reward)(flight.reward_inputs, weights)
        plant, laws, imitation = map(back, (self.ensemble.dynamics, gains, self._imitation))
        return self.stretches.adjoint(flight, paid, plant, laws, imitation)

    def growth(self, candidates: Array, rng: np.random.Generator) -> Array:
        """How much a small kick grows under each candidate, in the worst of two hard cases.

        In one the actuators are stronger than the models say. In the other a coin decides at
        each step between the candidate and the teacher, as it does at the edge of the gate.
        """
        teachers = self.stretches.teachers[..., :2, :].copy()
        teachers[..., 0, :] |= rng.random(teachers[..., 0, :].shape) < 0.5
        kick = np.zeros_like(self.stretches.record.actions[..., :2, :])
        kick[0] = _KICK * rng.standard_normal(kick.shape[1:])
        strength = np.array([[1.0], [OVERDRIVE]])
        *_, moved = self._departures(candidates[:, None], kick, 0 * kick, teachers, strength)
        sizes = ((moved / self.stretches.spread) ** 2).sum(axis=-1)
        half = len(sizes) // 2
        growth = sizes[half:].sum(axis=0) / (sizes[:half].sum(axis=0) + 1e-300)
        return np.where(sizes.max(axis=0) < 1, growth, np.inf).max(axis=(1, 2))

    def _departures(
        self, gains: Array, planned: Array, recorded: Array, teachers: Mask, strength: Array | float
    ) -> tuple[Array, Array, Array]:
        """How histories, actions and next states depart from the record, given other plans."""
        dynamics, laws, imitation = map(Blend, (self.ensemble.dynamics, gains, self._imitation))
        shape = (len(planned), len(gains), *planned.shape[2:4])
        histories = np.zeros((*shape, gains.shape[-1]))
        actions, following = (
            np.empty((*shape, k)) for k in (gains.shape[-2], len(self.stretches.spread))
        )
        history, farthest = histories[0], _FARTHEST * self.stretches.spread
        for t, weights in enumerate(self.stretches.weights[..., : shape[-1], :]):
            response = laws(history, weights)
            if teachers[t].any():
                response = np.where(teachers[t], imitation(history, weights), response)
            action = np.minimum(np.maximum(planned[t] + strength * response, -1), 1) - recorded[t]
            state = dynamics(np.concatenate([history, action], axis=-1), weights)
            state = np.minimum(np.maximum(state, -farthest), farthest)
            histories[t], actions[t], following[t] = history, action, state
            history = advanced(history, action, state)
        return histories, actions, following


class Blend:
    """Matrices (..., J, q, p), applied to rows (..., W, p) and blended by weights (..., W, J)."""

    def __init__(self, matrices: Array) -> None:
        *batch, self._regions, _, size = matrices.shape
        self._side_by_side = matrices.reshape(*batch, -1, size).swapaxes(-1, -2).copy()

    def __call__(self, rows: Array, weights: Array) -> Array:
        each = rows @ self._side_by_side
        if self._regions == 1:
            return each
        each = each.reshape(*each.shape[:-1], self._regions, -1)
        return (weights[..., None, :] @ each)[..., 0, :]


def _dealt(episodes: Indices, relevance: Array, horizon: int, models: int) -> tuple[Indices, Mask]:
    """Cut episodes into stretches, and deal out the latest relevant ones: rows (H, M, W)."""
    pieces = [
        piece
        for rows in np.split(np.arange(len(episodes)), np.flatnonzero(np.diff(episodes)) + 1)
        for piece in np.array_split(rows, -(-len(rows) // horizon))
    ][::-1]
    means = np.array([relevance[piece].mean() for piece in pieces])
    least = min(_RELEVANT * means.max(), np.sort(means)[-models:][0])
    pieces = [piece for piece, mean in zip(pieces, means, strict=True) if mean >= least]
    length = max(map(len, pieces))
    count = max(2, -(-min(len(pieces), _STEPS // length) // models))
    dealt = np.resize([(piece[0], piece[-1]) for piece in pieces], (count, models, 2)).T
    rows = dealt[0] + np.arange(length)[:, None, None]
    return np.minimum(rows, dealt[1]), rows <= dealt[1]
