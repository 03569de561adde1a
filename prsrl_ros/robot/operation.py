"""Which periods of a robot's operation are steps, and which of those can be learned from."""

import math
from collections.abc import Callable
from typing import NamedTuple

from prsrl_ros.learning.experience import Array, Ending, Observation, Source
from prsrl_ros.plants.ratings import Ratings
from prsrl_ros.robot.advice import Presence
from prsrl_ros.robot.arbiter import STALL_PERIODS, Arbiter, Verdict
from prsrl_ros.robot.config import RobotConfig
from prsrl_ros.robot.downstream import Downstream
from prsrl_ros.robot.sampler import Sample, Sampler
from prsrl_ros.robot.slices import Slices

_GRACE_PERIODS, _LEAST_GRACE_SEC = 3, 0.5  # for the inputs to speak again after a break


class Period(NamedTuple):
    observation: Observation
    is_step: bool = True  # otherwise the run waits, and only the teacher hears of it


class Operation:
    """Idle time and resets are nobody's steps. Ask it once a period."""

    def __init__(
        self, robot: RobotConfig, arbiter: Arbiter, steps: int, ratings: Ratings | None = None
    ) -> None:
        self.sampler = sampler = Sampler(robot)
        self.slices = Slices(steps, arbiter.rules.period_sec, lambda: sampler.cause, ratings)
        self.downstream = (
            Downstream(arbiter.rules, robot.applied.max_age_sec) if robot.applied else None
        )
        self.latest = sampler.sample(0.0)
        self.on_trouble: Callable[[str, str], None] = lambda cause, _: arbiter.disarm(cause)
        self.waiting = False  # the last period was no step
        self.was_armed = False  # in the last step, before any failure disarmed it
        self._robot = robot
        self._arbiter = arbiter
        self._sampled_sec = self._grace_ends_sec = -math.inf

    def first(self, episode: int, now_sec: float) -> Observation:
        observation = self.slices.start(episode, self._sample(now_sec))
        observation.valid &= self._arbiter.presence(now_sec) is not Presence.IDLE
        return observation

    def next(self, verdict: Verdict, now_sec: float) -> Period:
        """What follows a period that was decided by `verdict`."""
        on_time = 0 <= now_sec - self._sampled_sec < STALL_PERIODS * self._arbiter.rules.period_sec
        idle = self._arbiter.presence(now_sec) is Presence.IDLE
        verdict, sample = self._outcome(verdict, now_sec)
        if idle or not on_time:
            self.allow(_LEAST_GRACE_SEC, now_sec)
        if (idle or self._is_excused(sample, now_sec)) and not self.slices.fails(sample):
            return self._wait(sample, verdict)

        if sample.problem:
            self.on_trouble("bad_input", sample.problem)
        self.was_armed = self._arbiter.armed
        observation = self.slices.step(sample, verdict.action, verdict.source, self.was_armed)
        if observation.ending is Ending.FAILURE:
            self.on_trouble("failure", f"the robot failed: {self.sampler.cause}")
        unseen = verdict.source is Source.HUMAN and not (self._robot.human or self.downstream)
        known = bool(len(verdict.action)) and not unseen
        observation.valid &= known and on_time and not (idle or self.waiting)
        self.waiting = False
        return Period(observation)

    def during_reset(self, verdict: Verdict, now_sec: float, *, over: bool) -> Period:
        """The next episode begins when the reset is `over` and the sensors have spoken again."""
        sample = self._sample(now_sec)
        if not over or (sample.problem and now_sec <= self._grace_ends_sec):
            return self._wait(sample, verdict)
        self.waiting = False
        return Period(self.slices.restart(sample))

    def allow(self, grace_sec: float, now_sec: float) -> None:
        """For this long, wait for a missing input and do not blame it."""
        least_sec = _GRACE_PERIODS * self._arbiter.rules.period_sec
        self._grace_ends_sec = now_sec + max(grace_sec, least_sec)

    def _outcome(self, verdict: Verdict, now_sec: float) -> tuple[Verdict, Sample]:
        """What the robot got in the period, and where that left it."""
        if not (self.downstream and self._robot.applied and len(verdict.action)):
            return verdict, self._sample(now_sec, verdict.action)
        if applied := self.downstream.applied(verdict, now_sec):
            return applied, self._sample(now_sec, applied.action)
        sample = self._sample(now_sec)
        unknown = f"{self._robot.applied.topic} does not say what was applied"
        return verdict, sample._replace(reward=0.0, problem=sample.problem or unknown)

    def _sample(self, now_sec: float, applied: Array | None = None) -> Sample:
        self.latest, self._sampled_sec = self.sampler.sample(now_sec, applied), now_sec
        return self.latest

    def _wait(self, sample: Sample, verdict: Verdict) -> Period:
        self.waiting = True
        return Period(self.slices.skip(sample, verdict.action), is_step=False)

    def _is_excused(self, sample: Sample, now_sec: float) -> bool:
        """An input that comes from the controller falls silent with it."""
        in_break = now_sec <= self._grace_ends_sec or self._arbiter.advice.may_be_idle(now_sec)
        return bool(sample.problem) and in_break
