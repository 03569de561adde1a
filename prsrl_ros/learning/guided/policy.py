"""The guided policy: cases say where it may act, and local linear laws say how."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from prsrl_ros.learning.case_base import CaseBase
from prsrl_ros.learning.experience import Array, Indices
from prsrl_ros.learning.guided.history import Transitions
from prsrl_ros.learning.guided.regions import Regions
from prsrl_ros.learning.guided.regression import blend
from prsrl_ros.learning.policy import Suggestion

_ONE = np.ones(1)
_NOISE_AT_EDGE = 0.25
_AVERAGING = 0.3


@dataclass(frozen=True, kw_only=True)
class Controller:
    """One linear law for each of J regions, blended smoothly."""

    regions: Regions
    gains: Array  # (J, m, d), from a history to an action
    teacher: Array  # (J, m, d), the gains that imitate the teacher
    deferred: Array  # (J,), 1 where the teacher must act, else 0
    rest: Array  # (m,), the teacher's mean action, which stands in for those before a start

    @property
    def depth(self) -> int:
        """How many earlier steps a history holds."""
        n = self.regions.borders.shape[1] - 1
        return (self.gains.shape[2] - 1 - n) // (n + len(self.rest))

    def same_as(self, other: "Controller") -> bool:
        return np.array_equal(self.gains, other.gains)

    def imitating(self) -> "Controller":
        return replace(self, gains=self.teacher)

    def actions(self, histories: Array) -> Array:
        """The actions for `histories` (N, d), before clipping."""
        return blend(self.gains, histories, self.regions.weights(histories))

    def surplus(self, steps: Transitions) -> Array:
        """By how much the actions of `steps` exceed those that this controller would apply."""
        return steps.actions - self.actions(steps.histories).clip(-1, 1)

    def on(self, regions: Regions, parents: Indices) -> "Controller":
        """The same behaviour on finer regions, each of which lies in one of `parents`."""
        return Controller(
            regions=regions,
            gains=self.gains[parents],
            teacher=self.teacher[parents],
            deferred=self.deferred[parents],
            rest=self.rest,
        )

    def succeeded_by(self, newer: "Controller") -> "Controller":
        """`newer`; but shifts alone are averaged in, as they jitter around the best one."""
        if not np.array_equal(self.gains[..., 1:], newer.gains[..., 1:]):
            return newer
        return replace(newer, gains=self.gains + _AVERAGING * (newer.gains - self.gains))

    def deferring(self) -> "Controller":
        """A controller that leaves every step to the teacher."""
        return replace(self, deferred=np.ones_like(self.deferred))


@dataclass(frozen=True, kw_only=True)
class GuidedPolicy:
    """A case's value is its reach: how far from the imitation an action near it may be (RMS)."""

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
        if len(memory):
            history = np.concatenate((_ONE, state, applied, memory))
        else:
            history = np.concatenate((_ONE, state, *(controller.rest, state) * controller.depth))
        laws = self._laws.dot(history)
        if len(controller.deferred) > 1:
            weights = controller.regions.weights(history)
            laws = weights.dot(laws.reshape(len(weights), -1))
        *numbers, deferred = laws.tolist()
        numbers = [-1.0 if x < -1 else 1.0 if x > 1 else x for x in numbers]
        m = len(numbers) // 2
        action, imitation = numbers[:m], numbers[m:]

        departure = math.dist(action, imitation) / math.sqrt(m)
        reach = self.cases.values.item(case) if case >= 0 else 0.0
        if departure > reach:
            action = [
                b + reach / departure * (a - b) for a, b in zip(action, imitation, strict=True)
            ]
        inside = min(1.0, max(_NOISE_AT_EDGE, 2 * (1 - distance / self.theta)))
        return Suggestion(
            action=np.array(action),
            distance=distance,
            case=case,
            theta=self.theta,
            sigma=self.sigma,
            noise_scale=self._noise_scale if inside == 1 else inside * self._noise_scale,
            memory=history[1 : -len(state) - m],
            hazard=2 * deferred,
        )

    @cached_property
    def _noise_scale(self) -> Array:
        return np.full(self.cases.actions.shape[1], self.noise)

    @cached_property
    def _laws(self) -> Array:
        """Rows that give each region's action, its imitation's, and whether it is deferred."""
        controller = self.controller
        size = controller.gains.shape[2]
        deferred = controller.deferred[:, None, None] * np.eye(1, size)
        return np.hstack([controller.gains, controller.teacher, deferred]).reshape(-1, size)
