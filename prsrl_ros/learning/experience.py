"""What happened on the plant: one observation, and the record of one episode."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]

EMPTY: Array = np.empty(0)


class Source(IntEnum):
    """Who chose an action."""

    NONE = 0
    TEACHER = 1
    LEARNER = 2
    HUMAN = 3
    FALLBACK = 4


class Ending(IntEnum):
    """How an episode ended."""

    RUNNING = 0
    TIME_LIMIT = 1
    FAILURE = 2


@dataclass(slots=True)
class Observation:
    """A state, with the action (in the plant's units) that led to it and that action's reward.

    After a reset `applied` is empty. An observation that is not `valid` (a stale sensor, a value
    that is not finite) is never acted on by the learner or learned from.
    """

    episode: int
    step: int
    state: Array
    reward: float
    ending: Ending
    applied: Array
    applied_by: Source
    dt: float
    valid: bool = True
    advice: Array = field(default_factory=lambda: EMPTY)  # the teacher's for this state, if known
    rating: float = 0.0  # a person's "good"s less their "bad"s, since the previous observation
    all_advice: Array = field(default_factory=lambda: EMPTY)
    """(K m,): of each of several teachers in turn, NaN where one is silent."""

    @classmethod
    def of(cls, message: Any) -> "Observation":
        """From anything with these fields, such as a message that is live or read from a bag."""
        return cls(
            message.episode,
            message.step,
            np.array(message.state),
            message.reward,
            Ending(message.ending),
            np.array(message.applied),
            Source(message.applied_by),
            message.dt,
            message.valid,
            np.array(getattr(message, "advice", EMPTY)),  # bags of format 1 have none
            getattr(message, "rating", 0.0),
            np.array(getattr(message, "all_advice", EMPTY)),
        )

    @property
    def after_reset(self) -> bool:
        """False at the start of an episode that is only a slice of continuous operation."""
        return self.step == 0 and not len(self.applied)

    def hear(self, advices: Sequence[Array | None]) -> None:
        """Take each teacher's advice, or None from one that is silent."""
        self.advice = next((advice for advice in advices if advice is not None), EMPTY)
        self.all_advice = EMPTY
        if len(advices) > 1:
            silence = np.full(len(self.advice), np.nan)
            self.all_advice = np.concatenate([silence if a is None else a for a in advices])

    def advised_by(self, teacher: int) -> "Observation":
        """With the advice of one of several teachers."""
        return replace(self, advice=self.all_advice.reshape(-1, len(self.advice))[teacher])

    def follows(self, previous: "Observation") -> bool:
        """Whether one valid transition leads here from `previous`."""
        adjacent = self.episode == previous.episode and self.step == previous.step + 1
        return adjacent and self.valid and previous.valid


@dataclass(frozen=True, kw_only=True)
class Episode:
    """T transitions. Row t leads from `states[t]` to `states[t + 1]`.

    In real time T varies, and rows that are not `valid` span a gap: their action and reward
    mean nothing. Actions are scaled to [-1, 1].
    """

    states: Array  # (T + 1, n)
    actions: Array  # (T, m), what was really applied
    rewards: Array  # (T,)
    sources: Indices  # (T,), of Source
    valid: Mask  # (T,)
    cases: Indices  # (T,), the nearest case of the policy that flew, or -1
    failed: bool
    advice: Array = field(default_factory=lambda: EMPTY)  # (T, m), NaN where it was not heard
    noise: Array = field(default_factory=lambda: EMPTY)  # (T, m), the standard draws that explored
    after_reset: bool = False  # whether the first state is the plant's first
    withdrawals: int = 0  # how many policies the supervisor withdrew
    changed: bool = False  # whether it found that the plant has changed
    ratings: Array = field(default_factory=lambda: EMPTY)  # (T,), heard on reaching states[t + 1]
    teachers: Indices | None = None  # (T,), whose advice it was; -1 if there was no choice

    def __len__(self) -> int:
        return len(self.rewards)

    def by(self, source: Source) -> Mask:
        """The valid rows whose action `source` chose."""
        mask: Mask = self.valid & (self.sources == source)
        return mask

    @property
    def switches(self) -> Mask:
        """The rows after which another of several teachers advises."""
        teachers = np.zeros(len(self)) if self.teachers is None else self.teachers.clip(min=0)
        switches: Mask = np.diff(teachers, append=teachers[-1:]) != 0
        return switches

    @property
    def known_advice(self) -> Array:
        """The advice (T, m), or else the action where that was the teacher's; otherwise NaN."""
        own = np.where(self.by(Source.TEACHER)[:, None], self.actions, np.nan)
        return np.where(np.isnan(self.advice), own, self.advice) if self.advice.size else own

    @property
    def total_reward(self) -> float:
        """The return, with each gap counted at the mean reward."""
        seen = self.rewards[self.valid]
        return float(seen.mean() * len(self)) if len(seen) else 0.0
