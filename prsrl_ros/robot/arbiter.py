"""Who commands at each moment: a person, the teacher, the teacher with the learner's correction,
or the stop command."""

import math
from dataclasses import dataclass

import numpy as np

from prsrl_ros.learning.actor import Choice
from prsrl_ros.learning.experience import EMPTY, Array, Observation, Source
from prsrl_ros.learning.rules import Ruling
from prsrl_ros.learning.task import Box
from prsrl_ros.robot.advice import Advice, Presence
from prsrl_ros.robot.offset import Offset
from prsrl_ros.robot.rules import Rules

STALL_PERIODS = 1.9  # a tick this long after the last means that a whole period was missed
_CORRECTION_PERIODS = 1.95  # from its observation; the next one's deadline is always sooner


@dataclass(frozen=True)
class Verdict:
    action: Array  # empty if we do not know what the teacher wants
    source: Source
    reason: str
    offset: Offset | None = None  # of the learner's action: what to add to further advice


class Arbiter:
    """It decides on a correction once a period, and adds that to whatever advice is newest.

    It keeps no clock and sends nothing, so it is the same for a simulated plant and a robot.
    """

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.advice = Advice(rules)
        self.latch = "shadow"
        """Why only the teacher drives, or nothing once the learner is armed."""
        self.paused = False
        self.taken_over = False
        self.permitted = not rules.has_dead_man
        self.proposal: Choice | None = None  # the learner's, for this period
        self._observation: Observation | None = None
        self._opened_sec = self._awake_sec = math.nan
        self._zero: Array = np.zeros(rules.task.action_size)
        self._correction: Array = self._zero
        self._correction_ends_sec = -math.inf
        self._ruling = Ruling()  # the user's rules that hold in this period
        self._keep: Box | None = None  # where they keep the learner's actions
        self._reason = ""  # of the last decision
        self._driving = False  # our correction or our stop is what the robot last got
        self._person = (EMPTY, -math.inf)  # an action, and when it expires

    @property
    def armed(self) -> bool:
        return not (self.latch or self.paused) and self.permitted

    def hear_dead_man(self, *, held: bool) -> None:
        """Letting go of the button is a takeover, and so it latches."""
        if self.permitted and not held:
            self.disarm("dead_man")
        self.permitted = held

    def disarm(self, cause: str) -> None:
        self.latch = self.latch or cause

    def hear_teacher(self, action: Array, sent_sec: float, now_sec: float) -> None:
        self._wake(now_sec)
        self.advice.hear(action, sent_sec)

    def hear_person(self, action: Array, sent_sec: float) -> None:
        self._person = (action, sent_sec + self.rules.person_max_age_sec)

    def shift_clock(self, jump_sec: float) -> None:
        self.advice.shift_clock(jump_sec)
        self._person = (self._person[0], self._person[1] + jump_sec)
        self._awake_sec += jump_sec
        self._correction_ends_sec = -math.inf

    def presence(self, now_sec: float) -> Presence:
        """The teacher's."""
        self._wake(now_sec)
        return self.advice.presence(now_sec)

    def open(self, observation: Observation, now_sec: float) -> None:
        """Start the period in which `observation` is answered. Its advice may still be to come."""
        self._observation, self._opened_sec, self.proposal = observation, now_sec, None
        if self.rules.task.rules:
            self._ruling = self.rules.task.rules.at(observation.state)
            self._keep = _kept_by(self._ruling)

    def decide(self, now_sec: float, *, deadline: bool) -> Verdict | None:
        """Fix this period's correction, or give None while the advice or the learner may come."""
        observation, proposal = self._observation, self.proposal
        assert observation is not None
        advised = bool(len(observation.advice))
        if not (advised or deadline or self.rules.teacher_streams or self._person_drives(now_sec)):
            return None
        before = self._correction if now_sec <= self._correction_ends_sec else self._zero
        if reason := self._veto() or ("" if observation.valid else "invalid_observation"):
            correction = self._zero
        elif not (advised and self.advice.steady):
            correction, reason = self._zero, "teacher_late"
        elif not self.rules.task.soft_limits.contains(observation.state):
            correction, reason = self._towards(self._zero, before), "soft_limits"
        elif proposal is None and not deadline:
            return None
        elif proposal is None or now_sec > self._opened_sec + self.rules.period_sec:
            correction, reason = self._zero, "learner_late"
        elif proposal.source is not Source.LEARNER:
            correction, reason = self._towards(self._zero, before), proposal.reason
        elif (wanted := self._wanted(proposal, observation.advice)) is None:
            correction, reason = self._zero, "bad_command"
        else:
            correction, reason = self._towards(wanted, before), proposal.reason
            reason = "teacher_holds" if wanted.any() and not correction.any() else reason
        self._correction, self._reason = correction, reason
        self._correction_ends_sec = self._opened_sec + _CORRECTION_PERIODS * self.rules.period_sec
        return self.command(now_sec)

    def command(self, now_sec: float) -> Verdict:
        """What the robot should have now. Ask again whenever someone has spoken."""
        verdict = self._choose(now_sec)
        if verdict.source is not Source.LEARNER:
            self._correction = self._zero
        if self.presence(now_sec) is not Presence.UNHEARD:
            self._driving = verdict.source in (Source.LEARNER, Source.FALLBACK)
        return verdict

    def _choose(self, now_sec: float) -> Verdict:
        presence, advice, allowance = (
            self.presence(now_sec),
            self.advice.action,
            self.rules.allowance,
        )
        if self._person_drives(now_sec):
            return Verdict(self._person[0], Source.HUMAN, "takeover")
        if presence is Presence.GONE:
            return self._without_teacher()
        if presence is Presence.UNREADABLE:
            self.disarm("bad_advice")
            return Verdict(EMPTY, Source.TEACHER, "bad_advice")
        if presence is Presence.UNHEARD:
            return Verdict(EMPTY, Source.TEACHER, self._veto() or "teacher_late")
        if presence is Presence.IDLE:
            return Verdict(advice, Source.TEACHER, "idle")
        if self.taken_over and not self.rules.person_max_age_sec:
            # The person drives past us. Whatever still listens to us gets the teacher's command.
            return Verdict(advice, Source.HUMAN, "takeover")
        if reason := self._veto():
            return Verdict(advice, Source.TEACHER, reason)
        if allowance and allowance.is_stop(advice):
            return Verdict(advice, Source.TEACHER, "teacher_stops")
        if now_sec > self._correction_ends_sec:
            return Verdict(advice, Source.TEACHER, "learner_late")
        return self._corrected(advice, now_sec)

    def _corrected(self, advice: Array, now_sec: float) -> Verdict:
        """The user's rules come last, and so they beat the rate limits."""
        if not self._correction.any():
            return Verdict(advice, Source.TEACHER, self._reason)
        limits = self.rules.task.actions, self.rules.allowance
        action, reason = Offset(self._correction).added_to(advice, *limits), self._reason
        if self._keep is not None and action is not None:
            if broken := self._ruling.broken_by(action):
                reason = self._reason = broken
            action = Offset(self._correction, self._keep).added_to(advice, *limits)
        if action is None or not (correction := action - advice).any():
            return Verdict(advice, Source.TEACHER, reason)
        self._correction = correction
        offset = Offset(correction, self._keep, self._correction_ends_sec - now_sec)
        return Verdict(action, Source.LEARNER, reason, offset)

    def _without_teacher(self) -> Verdict:
        """A controller's silence is passed on, unless it fell silent while we were driving."""
        self.disarm("teacher_missing")
        stop, last = self.rules.stop, self.advice.action
        ours = self._driving and self.latch == "teacher_missing" and not self.paused
        if stop is None or (self.rules.transparent and not ours):
            return Verdict(EMPTY, Source.NONE, "teacher_missing")
        action = np.where(np.isnan(stop), last, stop) if len(last) else stop
        return Verdict(action, Source.FALLBACK, "teacher_missing")

    def _wanted(self, proposal: Choice, advice: Array) -> Array | None:
        """The correction that the learner asks for, or None if its command is unsound."""
        sized = len(proposal.action) == len(advice) and 0 <= proposal.teacher_weight <= 1
        if not (sized and np.isfinite(proposal.action).all()):
            return None
        bounds = self.rules.task.actions
        return bounds.clip(proposal.with_advice(advice)) - bounds.clip(advice)

    def _towards(self, wanted: Array, before: Array) -> Array:
        """One step within the rate limits. Positions that the teacher holds still stay still."""
        change, allowance = self.rules.max_change, self.rules.allowance
        if allowance and self.advice.repeated and wanted.any():
            change = np.where(allowance.positions, 0.0, change)
        return Box(before - change, before + change).clip(wanted)

    def _veto(self) -> str:
        """Why the learner may not act, whatever it and the state say."""
        return self.latch or ("paused" if self.paused else "" if self.permitted else "dead_man")

    def _person_drives(self, now_sec: float) -> bool:
        return self.taken_over and now_sec <= self._person[1]

    def _wake(self, now_sec: float) -> None:
        """We are called in every period, so a longer gap is a stall of our own."""
        gap_sec, self._awake_sec = now_sec - self._awake_sec, now_sec
        if gap_sec > STALL_PERIODS * self.rules.period_sec:
            self.advice.excuse(gap_sec - self.rules.period_sec, now_sec)


def _kept_by(ruling: Ruling) -> Box | None:
    if not ruling.rules:
        return None
    lows, highs = [rule.low for rule in ruling.rules], [rule.high for rule in ruling.rules]
    return Box(np.max(lows, axis=0), np.min(highs, axis=0))
