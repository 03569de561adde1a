"""The seam between acting and learning: what a policy answers, and what improves one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

import numpy as np

from prsrl_ros.learning.experience import EMPTY, Array, Episode


@dataclass(slots=True, kw_only=True)
class Suggestion:
    """A policy's answer for one state. Actions are scaled to [-1, 1]."""

    action: Array  # (m,), without noise
    distance: float  # to the nearest case; infinite if there is none
    case: int  # that case's index, or -1
    theta: float  # the radius of the known region
    sigma: float  # the exploration noise, unless the user sets one
    noise_scale: Array  # (m,), multiplies sigma in this state
    memory: Array  # handed back with the next state
    hazard: float = 0.0  # the policy's own warning: 0 is calm, 1 or more calls for the teacher

    # Learned across episodes, if a chosen gate or setting needs them (see survey/watching.py).
    visits: int = 0  # to states like this one
    worst_reward: float = -math.inf  # the lowest that soon followed in states like this one
    teacher_worst_reward: float = -math.inf  # the teacher's lowest, less its rewards' range
    forecast: Array = field(default_factory=lambda: EMPTY)  # (2n,), lowest and highest states ahead
    poor_episode: bool = False  # whether the last one calls for a demonstration
    controllability: Array = field(default_factory=lambda: EMPTY)  # (2m,), of lowering and raising


class Policy(Protocol):
    """An immutable snapshot that answers queries."""

    def __len__(self) -> int:
        """The number of cases."""

    def suggest(self, state: Array, applied: Array, memory: Array) -> Suggestion:
        """A pure function of the state, the action that led to it and the last answer's memory.

        `applied` and `memory` are empty at the start of an episode and after a gap. In real
        time the memory may come from the previous policy of the run.
        """


class Knowledge(Protocol):
    """All that a method has learned: a frozen dataclass that a checkpoint can store.

    Its fields are arrays, numbers, strings, such dataclasses, tuples of these, or None.
    """

    @property
    def policy(self) -> Policy:
        """The policy for the next episode of learning."""

    @property
    def best(self) -> Policy:
        """The policy to evaluate and deploy."""


K = TypeVar("K", bound=Knowledge)


class Improver(Protocol[K]):
    """A learning rule. It holds settings only, so each call is a pure function."""

    def initial(self) -> K:
        """The knowledge before the first episode."""

    def update(self, knowledge: K, episode: Episode, rng: np.random.Generator) -> K:
        """Learn from an episode for which `knowledge.policy` gave the suggestions."""

    def absorb(self, knowledge: K, recorded: Sequence[Episode], rng: np.random.Generator) -> K:
        """Learn from recorded episodes, which other policies flew."""
