"""The user's rules: where a condition holds, the learner's commands are bounded or barred."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from prsrl_ros.learning.experience import Array, Mask


class Rule(NamedTuple):
    name: str
    holds: Callable[[Array], Any]  # for states of shape (..., n)
    low: Array  # (m,), in the plant's units. Above `high`, it leaves the step to the teacher.
    high: Array


@dataclass(frozen=True)
class Rulebook:
    rules: tuple[Rule, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.rules)

    def bounds(self, states: Array) -> tuple[Array, Array, Mask]:
        """For states (..., n): the lowest and highest actions (..., m), and where there is none."""
        low, high = np.array(-np.inf), np.array(np.inf)
        for rule in self.rules:
            holds = np.broadcast_to(rule.holds(states), states.shape[:-1])[..., None]
            low = np.where(holds, np.maximum(low, rule.low), low)
            high = np.where(holds, np.minimum(high, rule.high), high)
        return low, high, np.asarray((low > high).any(axis=-1))

    def at(self, state: Array) -> "Ruling":
        return Ruling(tuple(rule for rule in self.rules if rule.holds(state)))


@dataclass(frozen=True)
class Ruling:
    """The rules that hold in one state."""

    rules: tuple[Rule, ...] = ()

    def enforce(self, action: Array) -> tuple[Array | None, str]:
        """The nearest allowed action, if there is any, and the reason if that is not `action`."""
        reason = ""
        for rule in self.rules:
            if _breaks(action, rule):
                action, reason = np.clip(action, rule.low, rule.high), f"rule:{rule.name}"
                if _breaks(action, rule):
                    return None, reason
        if reason and (broken := self.broken_by(action)):
            return None, broken
        return action, reason

    def broken_by(self, action: Array) -> str:
        return next((f"rule:{rule.name}" for rule in self.rules if _breaks(action, rule)), "")


def _breaks(action: Array, rule: Rule) -> bool:
    return bool((action < rule.low).any() or (action > rule.high).any())
