"""The guided policy: cases say where it may act, and local linear laws say how."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from prsrl_ros.learning.case_base import CaseBase
from prsrl_ros.learning.experience import Array, Indices
from prsrl_ros.learning.guided.regions import Regions
from prsrl_ros.learning.guided.regression import blend
from prsrl_ros.learning.policy import Suggestion

_ONE = np.ones(1)
_NOISE_AT_EDGE = 0.25


@dataclass(frozen=True, kw_only=True)
class Controller:
    """One linear law for each of J regions, blended smoothly."""

    regions: Regions
    gains: Array  # (J, m, d), from a history to an action
    opening: Array  # (J, m, 1 + n), the same from the state alone, while the history is short
    teacher: Array  # (J, m, d), the gains that imitate the teacher
    deferred: Array  # (J,), 1 where the teacher must act, else 0

    @cached_property
    def both(self) -> Array:
        return np.concatenate([self.gains, self.teacher], axis=1)

    def actions(self, histories: Array) -> Array:
        """The actions for `histories` (N, d), before clipping."""
        return blend(self.gains, histories, self.regions.weights(histories))

    def on(self, regions: Regions, parents: Indices) -> "Controller":
        """The same behaviour on finer regions, each of which lies in one of `parents`."""
        return Controller(
            regions=regions,
            gains=self.gains[parents],
            opening=self.opening[parents],
            teacher=self.teacher[parents],
            deferred=self.deferred[parents],
        )

    def deferring(self) -> "Controller":
        """A controller that leaves every step to the teacher."""
        return replace(self, deferred=np.ones_like(self.deferred))


@dataclass(frozen=True, kw_only=True)
class GuidedPolicy:
    cases: CaseBase
    controller: Controller
    theta: float
    sigma: float
    noise: float = 1.0  # the share of sigma that is still needed

    def __len__(self) -> int:
        return len(self.cases)

    def suggest(self, state: Array, applied: Array, memory: Array) -> Suggestion:
        controller = self.controller
        distance, case = self.cases.nearest(state)
        history = np.concatenate((_ONE, state, applied, memory) if len(memory) else (_ONE, state))
        size = controller.gains.shape[2]
        if len(history) == size:
            laws = controller.both @ history
        else:
            laws = controller.opening @ history[: 1 + len(state)]
        weights = controller.regions.weights(history) if len(laws) > 1 else _ONE
        actions = np.minimum(np.maximum(weights.dot(laws), -1.0), 1.0)
        action, imitation = actions.reshape(2, -1)

        departure = action - imitation
        length = math.sqrt(departure.dot(departure) / len(action))
        reach = self.cases.values[case] if case >= 0 else 0.0
        if length > reach:
            action = imitation + reach / length * departure
        inside = min(1.0, max(_NOISE_AT_EDGE, 2 * (1 - distance / self.theta)))
        return Suggestion(
            action=action,
            distance=distance,
            case=case,
            theta=self.theta,
            sigma=self.sigma,
            noise_scale=inside * self._noise_scale,
            memory=history[1 : size - len(state) - len(action)],
            hazard=2 * float(weights.dot(controller.deferred)),
        )

    @cached_property
    def _noise_scale(self) -> Array:
        return np.full(self.cases.actions.shape[1], self.noise)
