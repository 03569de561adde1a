"""How the guided policies of format 1 act. Nothing makes or improves them any more."""

import math
from dataclasses import dataclass

import numpy as np

from prsrl_ros.learning.case_base import CaseBase
from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.policy import Situation, Suggestion
from prsrl_ros.learning.task import Box

_LOST, _WELL_KNOWN = 1.5, 0.75  # of theta
_CALM_STEPS = 3


@dataclass(frozen=True, kw_only=True)
class ImitationPolicy:
    """A blend of J linear laws of a history (1, x, a₋₁, x₋₁, ...), in the teacher's place."""

    cases: CaseBase  # a value is how far from the imitation an action near that case may be
    theta: float
    borders: Array  # (J - 1, 1 + n), of a tree of regions: each gives a logit from (1, state)
    sides: Array  # (J, J - 1), the side of each border that a region is on: 1, -1, or 0 for both
    gains: Array  # (J, m, d)
    imitation: Array  # (J, m, d), of the teacher
    deferred: Array  # (J,), 1 where the teacher must act
    rest: Array  # (m,), stands in for the actions before a start
    soft_low: Array
    soft_high: Array

    def __len__(self) -> int:
        return len(self.cases)

    def suggest(self, situation: Situation) -> Suggestion:
        """The memory is for how many steps the teacher still keeps the plant, and the history."""
        state, size, memory = situation.state, len(self.rest), situation.memory
        past = self.gains.shape[2] - 1 - len(state) - size
        ours = len(memory) == 1 + past and memory[0] >= 0
        if ours and len(situation.applied):
            history = np.concatenate(([1.0], state, situation.applied, memory[1:]))
        else:
            depth = (past + size) // (len(state) + size)
            history = np.concatenate(([1.0], state, *(self.rest, state) * depth))

        logits = self.borders @ history[: 1 + len(state)]
        weights = np.exp(-(np.abs(self.sides) * np.logaddexp(0, -self.sides * logits)).sum(axis=1))
        action, imitation = (
            (weights @ (x @ history)).clip(-1, 1) for x in (self.gains, self.imitation)
        )
        distance, case = self.cases.nearest(state)
        departure = math.dist(action, imitation) / math.sqrt(size)
        if departure > (reach := self.cases.values.item(case) if case >= 0 else 0.0):
            action = imitation + reach / departure * (action - imitation)

        held = memory[0] if ours else 0
        if distance > _LOST * self.theta or not Box(self.soft_low, self.soft_high).contains(state):
            held = _CALM_STEPS
        elif held:
            held = held - 1 if distance < _WELL_KNOWN * self.theta else _CALM_STEPS
        return Suggestion(
            action=action,
            distance=distance,
            case=case,
            theta=self.theta,
            sigma=0.0,
            noise_scale=np.zeros(size),
            memory=np.append(held, history[1 : 1 + past]),
            hazard=1.0 if held else 2 * float(weights @ self.deferred),
        )
