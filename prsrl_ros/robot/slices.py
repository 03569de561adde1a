"""A robot's continuous operation, cut into episodes."""

from collections.abc import Callable
from dataclasses import replace

from prsrl_ros.learning.experience import EMPTY, Array, Ending, Observation, Source
from prsrl_ros.plants.ratings import Ratings
from prsrl_ros.plants.tally import EpisodeResult, Tally
from prsrl_ros.robot import Sample


class Slices:
    """Numbers a robot's samples as the observations of episodes."""

    def __init__(
        self,
        steps: int,
        period_sec: float,
        name_failure: Callable[[], str] = str,
        ratings: Ratings | None = None,
    ) -> None:
        self.ratings = ratings or Ratings()
        self._name_failure = name_failure
        self._steps = steps
        self._period_sec = period_sec
        self._tally = Tally(0)
        self._failing = False

    def start(self, episode: int, sample: Sample) -> Observation:
        """The first observation of the run. A robot that is found failed is not our failure."""
        self._tally, self._failing = Tally(episode, self.ratings.alone), sample.failed
        self.ratings.forget()
        valid = not (sample.problem or sample.failed)
        dt = self._period_sec
        return Observation(
            episode, 0, sample.state, 0.0, Ending.RUNNING, EMPTY, Source.NONE, dt, valid
        )

    def restart(self, sample: Sample) -> Observation:
        """The first observation after a reset. If that left the robot failed, it will count."""
        failing = self._failing
        observation = self.start(self._tally.episode, sample)
        self._failing &= failing
        return observation

    def fails(self, sample: Sample) -> bool:
        """Whether `sample` shows a failure that has not been counted."""
        return sample.failed and not self._failing

    def skip(self, sample: Sample, action: Array) -> Observation:
        """A period that is no step. Only a teacher that sees through us is shown it."""
        self._failing &= sample.failed or bool(sample.problem)
        self.ratings.forget()
        tally, dt = self._tally, self._period_sec
        return Observation(
            tally.episode,
            tally.steps,
            sample.state,
            0.0,
            Ending.RUNNING,
            action,
            Source.NONE,
            dt,
            False,
        )

    def go_on(self, last: Observation) -> Observation:
        """The last state of one episode as the first of the next."""
        self._tally = Tally(last.episode + 1, self.ratings.alone)
        valid = last.valid and not self._failing
        first = replace(last, episode=last.episode + 1, step=0, ending=Ending.RUNNING, valid=valid)
        return replace(first, reward=0.0, rating=0.0)

    def step(self, sample: Sample, action: Array, source: Source, armed: bool) -> Observation:
        """One failure is counted once, however long the robot stays beyond its limits."""
        failed = self.fails(sample)
        valid = not sample.problem and not self._failing
        self._failing = sample.failed or (self._failing and bool(sample.problem))
        step = self._tally.steps + 1
        ending = Ending.TIME_LIMIT if step >= self._steps else Ending.RUNNING
        observation = Observation(
            self._tally.episode,
            step,
            sample.state,
            sample.reward,
            Ending.FAILURE if failed else ending,
            action,
            source,
            self._period_sec,
            valid,
        )
        self.ratings.stamp(observation, armed)
        self._tally.add(observation, armed)
        if sample.problem:
            self._tally.miss(sample.problem)
        if failed:
            self._tally.failure = self._name_failure()
        return observation

    def result(self) -> EpisodeResult:
        return self._tally.result()
