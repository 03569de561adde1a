"""Gates: each gives the risk of a state, which is the probability that the teacher acts."""

import math
from collections.abc import Callable

import numpy as np

from prsrl_ros.learning.experience import Observation
from prsrl_ros.learning.policy import Suggestion
from prsrl_ros.learning.task import Task
from prsrl_ros.settings import Settings

Gate = Callable[[Observation, Suggestion, Settings], float]
"""Called for each step in order. It gets the settings each time, as some change live."""

GateFactory = Callable[[Task], Gate]
"""Makes a gate afresh whenever the plant was reset, so a gate may keep state."""

BLEND = "blend"
"""The name of the one gate whose answer is the teacher's weight in the action, not a chance."""

HELD = frozenset(("soft_limits", "sigmoid", "undisplaced", "step"))
"""The gates that answer for danger. If a policy `holds`, their risk leads to a `Handover`."""


def sigmoid_risk(distance: float, theta: float, k: float, *, displaced: bool = True) -> float:
    """Equation 4, or equation 6 if not `displaced`.

    Departure: as printed, equation 4 moves the midpoint right. We move it left, to θ - θ/k, as
    the paper's prose and its figure 5 have it.
    """
    if not math.isfinite(distance):
        return 1.0
    return 0.5 + 0.5 * math.tanh((k * (distance / theta - 1) + displaced) / 2)


def sigmoid(_: Observation, suggestion: Suggestion, settings: Settings) -> float:
    return sigmoid_risk(suggestion.distance, suggestion.theta, settings.k)


def undisplaced(_: Observation, suggestion: Suggestion, settings: Settings) -> float:
    return sigmoid_risk(suggestion.distance, suggestion.theta, settings.k, displaced=False)


def step(_: Observation, suggestion: Suggestion, __: Settings) -> float:
    """Equation 3."""
    return 0.0 if suggestion.distance < suggestion.theta else 1.0


def always(_: Observation, __: Suggestion, ___: Settings) -> float:
    return 1.0


def never(_: Observation, __: Suggestion, ___: Settings) -> float:
    return 0.0


def hazard(_: Observation, suggestion: Suggestion, __: Settings) -> float:
    """The supervisor, or the policy itself, calls for the teacher."""
    return float(not suggestion.hazard < 1)


def cloning(observation: Observation, _: Suggestion, settings: Settings) -> float:
    """PI-SRL's first step: the teacher demonstrates."""
    return float(observation.episode <= settings.clone_episodes and not settings.deploy)


def teachers_turn(observation: Observation, _: Suggestion, __: Settings) -> float:
    """Odd episodes are the teacher's, for comparison."""
    return float(observation.episode % 2)


def soft_limits(task: Task) -> Gate:
    box = task.soft_limits
    limited = np.flatnonzero(np.isfinite(box.low) | np.isfinite(box.high))
    bounds = [(int(i), float(box.low[i]), float(box.high[i])) for i in limited]

    def gate(observation: Observation, _: Suggestion, __: Settings) -> float:
        state = observation.state.tolist()
        for i, low, high in bounds:
            if not low <= state[i] <= high:
                return 1.0
        return 0.0

    return gate


def stateless(gate: Gate) -> GateFactory:
    return lambda _: gate
