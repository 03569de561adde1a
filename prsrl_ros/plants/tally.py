"""The plant's own account of an episode."""

import math
import textwrap
from dataclasses import dataclass

from prsrl_ros.learning.experience import EMPTY, Array, Ending, Observation, Source
from prsrl_ros.learning.rating.credit import FEWEST_RATINGS, approval

_LONGEST_CAUSE = 250  # characters


@dataclass(frozen=True, kw_only=True)
class EpisodeResult:
    episode: int
    steps: int
    total_reward: float  # NaN if data were missing
    failed: bool
    teacher_share: float
    learner_share: float
    armed_share: float  # the steps in which the learner was allowed to act
    carry: Array  # what the plant carries into the next episode
    note: str = ""  # which limit a failure broke, and why there is no return


class Tally:
    """Adds up one episode's observations, from the first step on."""

    def __init__(self, episode: int, by_ratings: bool = False) -> None:
        """`by_ratings`, the return is the number of steps times the person's approval."""
        self.episode = episode
        self._by_ratings = by_ratings
        self._net_rating = self._ratings = 0.0
        self.steps = 0
        self._total_reward = 0.0
        self._failed = False
        self._steps_by = [0] * len(Source)
        self._armed_steps = 0
        self._blind_steps = 0
        self._blindness = ""
        self.failure = ""
        """What went wrong, in words."""

    def add(self, observation: Observation, armed: bool = True) -> None:
        self.steps += 1
        self._total_reward += observation.reward
        self._net_rating += observation.rating
        self._ratings += abs(observation.rating)
        self._failed = observation.ending is Ending.FAILURE
        self._steps_by[observation.applied_by] += 1
        self._armed_steps += armed

    def miss(self, cause: str) -> None:
        """The last step's reward is not known, and so neither is the return."""
        self._total_reward = math.nan
        self._blind_steps += 1
        self._blindness = self._blindness or textwrap.shorten(cause, _LONGEST_CAUSE)

    def result(self, carry: Array = EMPTY) -> EpisodeResult:
        steps = max(self.steps, 1)
        notes = [f"failed: {self.failure}"] if self.failure else []
        if self._blind_steps:
            notes.append(f"no data in {self._blind_steps} steps: {self._blindness}")
        total = self._total_reward
        if self._by_ratings:
            rated = approval(self._net_rating, self._ratings)
            total += math.nan if rated is None else self.steps * rated
            notes += [f"fewer than {FEWEST_RATINGS} ratings"] * (rated is None)
        return EpisodeResult(
            episode=self.episode,
            steps=self.steps,
            total_reward=total,
            failed=self._failed,
            teacher_share=self._steps_by[Source.TEACHER] / steps,
            learner_share=self._steps_by[Source.LEARNER] / steps,
            armed_share=self._armed_steps / steps,
            carry=carry,
            note="; ".join(notes),
        )


def breach(name: str, unit: str, value: float, low: float, high: float) -> str:
    """Which limit a state entry is beyond, in words, or nothing."""
    if low <= value <= high:
        return ""
    side, limit = ("below", low) if value < low else ("above", high)
    amount = f"{value:.4g} {unit}".strip().removesuffix(" 1")
    return f"{name} is {amount}, {side} its limit of {limit:g}"
