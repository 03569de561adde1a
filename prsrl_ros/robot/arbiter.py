"""Who commands in each control period: a person, the learner, the teacher, or the stop command."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from prsrl_ros.learning.actor import Choice
from prsrl_ros.learning.experience import EMPTY, Array, Observation, Source
from prsrl_ros.learning.task import Box
from prsrl_ros.robot.rules import Rules


@dataclass(frozen=True)
class Verdict:
    action: Array
    source: Source
    reason: str


class _Offer(NamedTuple):
    action: Array = EMPTY
    expires_sec: float = -math.inf


class Arbiter:
    """Told of each observation and of the commands for it, it gives one verdict a period.

    It keeps no clock and sends nothing, so it is the same for a simulated plant and a robot.
    """

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.latch = "shadow"
        """Why only the teacher drives, or nothing once the learner is armed."""
        self.paused = False
        self.taken_over = False
        self.permitted = not rules.has_dead_man
        self.proposal: Choice | None = None  # the learner's, for this period
        self._advice = _Offer()
        self._persons = _Offer()
        self._advised = False  # in this period
        self._previous = EMPTY

    @property
    def armed(self) -> bool:
        return not (self.latch or self.paused) and self.permitted

    @property
    def advice(self) -> Array:
        return self._advice.action

    def hear_dead_man(self, *, held: bool) -> None:
        """Letting go of the button is a takeover, and so it latches."""
        if self.permitted and not held:
            self.disarm("dead_man")
        self.permitted = held

    def disarm(self, cause: str) -> None:
        self.latch = self.latch or cause

    def open(self, observation: Observation) -> None:
        """Start the period in which `observation` is answered."""
        self._observation = observation
        self.proposal = None
        self._advised = self.rules.teacher_streams

    def hear_teacher(self, action: Array, sent_sec: float, *, current: bool) -> None:
        """Take checked advice; `current` if it answers this period's observation."""
        self._advice = _Offer(action, sent_sec + self.rules.advice_max_age_sec)
        self._advised |= current

    def lose_teacher(self) -> None:
        """The teacher's last word was an error, so its earlier advice no longer stands."""
        self._advice = _Offer()

    def shift_clock(self, jump_sec: float) -> None:
        """The clock jumped: what was fresh just before still is."""
        self._advice = _Offer(self._advice.action, self._advice.expires_sec + jump_sec)
        self._persons = _Offer(self._persons.action, self._persons.expires_sec + jump_sec)

    def has_teacher(self, now_sec: float) -> bool:
        return now_sec <= self._advice.expires_sec

    def hear_person(self, action: Array, sent_sec: float) -> None:
        self._persons = _Offer(action, sent_sec + self.rules.person_max_age_sec)

    def decide(self, now_sec: float, *, deadline: bool) -> Verdict | None:
        """The verdict, or None while it may still change. At the `deadline` there is one."""
        verdict = self._choose(now_sec, deadline)
        if verdict is None:
            return None
        action = verdict.action
        if len(self._previous) and verdict.source is not Source.FALLBACK:
            change = self.rules.max_change
            action = Box(self._previous - change, self._previous + change).clip(action)
        self._previous = action
        return Verdict(action, verdict.source, verdict.reason)

    def _choose(self, now_sec: float, deadline: bool) -> Verdict | None:
        if self.taken_over and now_sec <= self._persons.expires_sec:
            return Verdict(self._persons.action, Source.HUMAN, "takeover")
        if not (self._advised or deadline):
            return None
        if not self.has_teacher(now_sec):
            self.disarm("teacher_missing")
            return Verdict(self.rules.stop, Source.FALLBACK, "teacher_missing")

        if self.taken_over and not self.rules.person_max_age_sec:
            # The person drives past us. Whatever still listens to us gets the teacher's command.
            return Verdict(self._advice.action, Source.HUMAN, "takeover")
        proposal = self.proposal
        if reason := self._veto():
            return Verdict(self._advice.action, Source.TEACHER, reason)
        if proposal is None:
            return (
                Verdict(self._advice.action, Source.TEACHER, "learner_late") if deadline else None
            )
        if proposal.source is not Source.LEARNER:
            return Verdict(self._advice.action, Source.TEACHER, proposal.reason)
        action = proposal.action
        sound = len(action) == len(self.rules.stop) and 0 <= proposal.teacher_weight <= 1
        if not (sound and self.rules.task.actions.contains(action)):
            return Verdict(self._advice.action, Source.TEACHER, "bad_command")
        return Verdict(proposal.with_advice(self._advice.action), Source.LEARNER, proposal.reason)

    def _veto(self) -> str:
        """Why the learner may not act, whatever its gate says."""
        if self.latch:
            return self.latch
        if self.paused:
            return "paused"
        if not self.permitted:
            return "dead_man"
        if not self._observation.valid:
            return "invalid_observation"
        if not self.rules.task.soft_limits.contains(self._observation.state):
            return "soft_limits"
        return "" if self._advised else "teacher_late"
