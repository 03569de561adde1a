"""The plant's own account of an episode."""

from dataclasses import dataclass

from prsrl_ros.learning.experience import EMPTY, Array, Ending, Observation, Source


@dataclass(frozen=True, kw_only=True)
class EpisodeResult:
    episode: int
    steps: int
    total_reward: float
    failed: bool
    teacher_share: float
    learner_share: float
    armed_share: float  # the steps in which the learner was allowed to act
    carry: Array  # what the plant carries into the next episode


class Tally:
    """Adds up one episode's observations, from the first step on."""

    def __init__(self, episode: int) -> None:
        self.episode = episode
        self.steps = 0
        self._total_reward = 0.0
        self._failed = False
        self._steps_by = [0] * len(Source)
        self._armed_steps = 0

    def add(self, observation: Observation, armed: bool = True) -> None:
        self.steps += 1
        self._total_reward += observation.reward
        self._failed = observation.ending is Ending.FAILURE
        self._steps_by[observation.applied_by] += 1
        self._armed_steps += armed

    def result(self, carry: Array = EMPTY) -> EpisodeResult:
        steps = max(self.steps, 1)
        return EpisodeResult(
            episode=self.episode,
            steps=self.steps,
            total_reward=self._total_reward,
            failed=self._failed,
            teacher_share=self._steps_by[Source.TEACHER] / steps,
            learner_share=self._steps_by[Source.LEARNER] / steps,
            armed_share=self._armed_steps / steps,
            carry=carry,
        )
