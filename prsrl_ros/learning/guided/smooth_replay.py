"""Recorded flight, replayed on smooth models and with the regions' borders in play."""

import numpy as np

from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.guided.history import advanced
from prsrl_ros.learning.guided.model import reward_inputs
from prsrl_ros.learning.guided.policy import Controller
from prsrl_ros.learning.guided.replay import OVERDRIVE, Back, Blend, Flights, Stretches
from prsrl_ros.learning.guided.smooth import SmoothEnsemble

_BEYOND = 0.5  # of the recorded range, by which a replay may leave it
_BETTER = 0.1  # the same, for rewards above the best
_HOLD = 0.96  # of a departure lasts to the next step, so that a replay stays where the models hold


class SmoothReplay:
    """A kick may rightly grow here, as it does in a swing-up or a gait.

    So stability is not tested apart. Instead every second model has stronger actuators, and a
    change that leaves no margin for them loses reward.
    """

    def __init__(
        self, stretches: Stretches, controller: Controller, models: SmoothEnsemble, costs: Array
    ) -> None:
        self.stretches, self._models, self._costs = stretches, models, costs
        self._regions, self._imitation = controller.regions, Blend(controller.teacher)
        self._teacher_gains = controller.teacher
        record = stretches.record
        self._strength = np.resize([1.0, OVERDRIVE], len(models.coefficients))[:, None, None]

        # What the models and the imitation miss of each recorded step is replayed as it was.
        seen = np.concatenate([record.following - record.states, record.rewards[..., None]], -1)
        self._missed = seen - models(np.concatenate([record.histories, record.actions], -1))
        self._unimitated = record.actions - self._imitation(record.histories, stretches.weights)
        self._states = _widened(record.following, _BEYOND)
        self._rewards = _widened(record.rewards, _BETTER)

    def fly(self, candidates: Array) -> Flights:
        """Replay with each of `candidates` (C, J, m, d) as the gains."""
        record, n = self.stretches.record, len(self.stretches.spread)
        laws = Blend(candidates[:, None])
        history, flown = record.histories[0].repeat(len(candidates), axis=0), []
        for t, teachers in enumerate(self.stretches.teachers):
            weights = self._regions.weights(history)
            action = laws(history, weights)
            if teachers.any():
                advice = self._unimitated[t] + self._imitation(history, weights)
                action = np.where(teachers, advice, action)
            action = (record.actions[t] + self._strength * (action - record.actions[t])).clip(-1, 1)
            outcome = self._models(np.concatenate([history, action], -1)) + self._missed[t]
            departure = history[..., 1 : 1 + n] + outcome[..., :n] - record.following[t]
            state = (record.following[t] + _HOLD * departure).clip(*self._states)
            flown.append((history, action, state, outcome[..., n].clip(*self._rewards)))
            history = advanced(history, action, state)
        histories, actions, following, rewards = map(np.array, zip(*flown, strict=True))
        paid = reward_inputs(histories, actions, following)
        return Flights(histories, actions, following, rewards - (paid @ self._costs * paid).sum(-1))

    def gradient(self, gains: Array, flight: Flights) -> Array:
        """How each action of the flight of `gains` changes the rewards to come."""
        n, live = len(self.stretches.spread), self.stretches.live[..., None]
        inputs = np.concatenate([flight.histories, flight.actions], -1)

        def plant(t: int, worth: Array) -> Array:
            back = self._models.back(inputs[t], np.concatenate([_HOLD * worth, live[t]], -1))
            back[..., 1 : 1 + n] += _HOLD * worth
            return back

        def feedback(laws: Array) -> Back:
            return lambda t, worth: self._through(laws, flight.histories[t], self._strength * worth)

        paid = -2 * flight.reward_inputs @ self._costs
        laws, imitation = feedback(gains), feedback(self._teacher_gains)
        return self._strength * self.stretches.adjoint(flight, paid, plant, laws, imitation)

    def _through(self, gains: Array, histories: Array, worth: Array) -> Array:
        """What histories are worth, given the `worth` of the actions that `gains` make of them."""
        pulls = np.tensordot(worth, gains, (-1, 1))  # (..., J, d)
        back = (self._regions.weights(histories)[..., None] * pulls).sum(axis=-2)
        of_weights = (pulls * histories[..., None, :]).sum(axis=-1)
        return back + self._regions.back(histories, of_weights)


def _widened(values: Array, above: float) -> tuple[Array, Array]:
    low, high = (extreme(values, axis=(0, 1, 2, 3)) for extreme in (np.min, np.max))
    return low - _BEYOND * (high - low), high + above * (high - low)
