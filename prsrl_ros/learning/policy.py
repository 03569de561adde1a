"""The seam between acting and learning: what a policy answers, and what improves one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from prsrl_ros.learning.experience import EMPTY, Array, Episode
from prsrl_ros.learning.task import Task


class Situation(NamedTuple):
    """What a policy is asked about. Actions are scaled to [-1, 1]."""

    state: Array
    advice: Array = EMPTY  # the teacher's action for this state; empty if there is none
    applied: Array = EMPTY  # the action that led here; empty after a reset or a gap
    memory: Array = EMPTY  # of the last answer, which may be another policy's; empty after a reset
    by_learner: bool = False  # whether `applied` was the learner's
    after_reset: bool = True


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
    noise: Array = field(default_factory=lambda: EMPTY)  # (m,), standard; if empty, white is drawn
    hazard: float = 0.0  # 1 or more calls for the teacher, whatever the gates say
    holds: bool = False  # whether the risk of unknown states is answered by a handover, not a coin
    teacher: int = 0  # of several, the one whose advice counts; 0 is the observation's `advice`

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

    def suggest(self, situation: Situation) -> Suggestion:
        """A pure function."""


def warm_up(policy: Policy, task: Task) -> Suggestion:
    """Ask about nothing in particular, which builds a policy's index and shows that it is sound."""
    return policy.suggest(Situation(np.zeros(task.state_size), np.zeros(task.action_size)))


class Knowledge(Protocol):
    """All that a method has learned: a frozen dataclass that `runs/schema.py` describes."""

    @property
    def policy(self) -> Policy:
        """The policy for the next episode of learning."""

    @property
    def best(self) -> Policy:
        """The policy to evaluate and deploy."""


class Judgement(Enum):
    """What the supervisor made of an episode."""

    KEPT = auto()  # the candidate drove, and kept up with the policy behind it
    UNCLEAR = auto()  # it drove, but the episode does not tell
    DROPPED = auto()  # it was withdrawn, failed, or did clearly worse
    ABANDONED = auto()  # what has been kept is clearly worse than the teacher
    OTHER = auto()  # the teacher drove, or a frozen policy did


K = TypeVar("K", bound=Knowledge)


class Improver(Protocol[K]):
    """A learning rule. It holds settings only, so each call is a pure function."""

    def initial(self) -> K:
        """The knowledge before the first episode."""

    def update(
        self,
        knowledge: K,
        episode: Episode,
        rng: np.random.Generator,
        judgement: Judgement = Judgement.KEPT,
    ) -> K:
        """Learn from an episode for which `knowledge.policy` gave the suggestions.

        Unless the judgement is `OTHER`, which only a supervisor gives.
        """

    def absorb(self, knowledge: K, recorded: Sequence[Episode], rng: np.random.Generator) -> K:
        """Learn from recorded episodes, which other policies flew."""
