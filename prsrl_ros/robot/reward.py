"""A robot's reward: from the entries' weights and targets, or from an expression."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Array
from prsrl_ros.robot.actions import ActionEntry
from prsrl_ros.robot.entries import StateEntry
from prsrl_ros.robot.expressions import Expression, Scope, Vocabulary
from prsrl_ros.robot.geometry import wrapped
from prsrl_ros.robot.section import Section


class _Cost(NamedTuple):
    name: str
    of_action: bool
    entry: int
    weight: float
    target: float
    wrap: bool = False


@dataclass(frozen=True)
class Reward:
    expression: Expression | None
    costs: tuple[_Cost, ...]

    @classmethod
    def parse(
        cls,
        robot: Section,
        vocabulary: Vocabulary,
        state: Sequence[StateEntry],
        action: Sequence[ActionEntry],
        *,
        needed: bool = True,
    ) -> "Reward":
        terms = [_Cost(e.name, False, i, e.weight, e.target, e.wrap) for i, e in enumerate(state)]
        terms += [_Cost(e.name, True, i, e.weight, e.target) for i, e in enumerate(action)]
        costs = tuple(term for term in terms if term.weight)
        if "reward" not in robot:
            if needed and all(cost.of_action for cost in costs):
                raise InputError(
                    "robot has no reward: give a state entry a weight, or set robot.reward; "
                    "or let a person give it, with rating:=alone"
                )
            return cls(None, costs)
        expression = vocabulary.parse(robot, "reward")
        if costs:
            raise InputError(f"robot.reward is given, so {costs[0].name} cannot have a weight")
        if not (expression.slots or expression.uses_frames or expression.uses_action):
            raise robot.error("reward", "must depend on an input, a state entry or an action")
        return cls(expression, ())

    def __str__(self) -> str:
        terms = (f"{cost.weight!r} ({cost.name} - {cost.target!r})^2" for cost in self.costs)
        return str(self.expression or "-" + " - ".join(terms))

    @property
    def is_stated(self) -> bool:
        """Whether a state and the action that led to it are all that it depends on."""
        return not self.expression or (self.expression.is_instant and not self.expression.reads)

    def __call__(self, states: Array, actions: Array) -> Array:
        """If it `is_stated`: the rewards (N,) for reaching states (N, n) by actions (N, m).

        A reward is not finite where the expression has no value, as for the root of a negative.
        """
        scope = Scope(state=states.T, action=actions.T)
        with np.errstate(all="ignore"):
            rewards = self.expression.root(scope) if self.expression else self._weighted(scope)
        return np.zeros(len(states)) + rewards

    def value(self, scope: Scope) -> float:
        """For the period that ends now."""
        return self.expression.value(scope) if self.expression else self._weighted(scope)

    def _weighted(self, scope: Scope) -> Any:
        reward = 0.0
        for _, of_action, entry, weight, target, wrap in self.costs:
            error = (scope.action if of_action else scope.state)[entry] - target
            reward = reward - weight * (wrapped(error) if wrap else error) ** 2
        return reward
