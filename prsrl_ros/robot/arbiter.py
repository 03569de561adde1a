"""Who commands at each moment: a person, the teacher, the teacher with the learner's correction,
or the stop command."""

import math
from dataclasses import dataclass, replace

import numpy as np

from prsrl_ros.learning.actor import Choice
from prsrl_ros.learning.experience import EMPTY, Array, Observation, Source
from prsrl_ros.learning.rules import Ruling
from prsrl_ros.learning.task import Box
from prsrl_ros.robot.advice import Presence
from prsrl_ros.robot.advisers import Advisers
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
    teacher: int = 0  # of several, the one whose advice it rests on


class Arbiter:
    """It decides on a correction once a period, and adds that to whatever advice is newest.

    It keeps no clock and sends nothing, so it is the same for a simulated plant and a robot.
    """

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._advisers = Advisers(rules)
        self.advices = self._advisers.advices
        self.teacher, self.advice = 0, self.advices[0]
        """Of several teachers, the one that counts now, and its advice."""
        self._chosen = 0  # by the learner, for as long as a correction would hold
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
        self._driving = False  # the robot last got our correction, our stop or another teacher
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

    def hear_teacher(
        self, action: Array, sent_sec: float, now_sec: float, teacher: int = 0
    ) -> None:
        self._wake(now_sec)
        self.advices[teacher].hear(action, sent_sec)

    def hear_person(self, action: Array, sent_sec: float) -> None:
        self._person = (action, sent_sec + self.rules.person_max_age_sec)

    def shift_clock(self, jump_sec: float) -> None:
        for advice in self.advices:
            advice.shift_clock(jump_sec)
        self._person = (self._person[0], self._person[1] + jump_sec)
        self._awake_sec += jump_sec
        self._correction_ends_sec = -math.inf

    def presence(self, now_sec: float) -> Presence:
        """That of the teacher who counts now."""
        self._wake(now_sec)
        if len(self.advices) > 1:
            self._turn_to_speaker(now_sec)
        return self.advice.presence(now_sec)

    def advise(self, observation: Observation, now_sec: float) -> None:
        """Write the advice that is live into `observation`."""
        self._wake(now_sec)
        observation.hear(self._advisers.offers(now_sec, armed=self.armed))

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
        in_time = now_sec <= self._opened_sec + self.rules.period_sec
        calm = self.rules.task.soft_limits.contains(observation.state)
        sound = proposal is not None and self._is_sound(proposal)
        heeded = sound and in_time and calm and observation.valid
        chosen = proposal.teacher if proposal and heeded else 0
        holds = now_sec <= self._correction_ends_sec and chosen == self.teacher
        before = self._correction if holds else self._zero
        if reason := self._veto() or ("" if observation.valid else "invalid_observation"):
            correction = self._zero
        elif not (advised and self.advice.steady):
            correction, reason = self._zero, "teacher_late"
        elif not calm:
            correction, reason = self._towards(self._zero, before), "soft_limits"
        elif proposal is None and not deadline:
            return None
        elif proposal is None or not in_time:
            correction, reason = self._zero, "learner_late"
        elif not sound:
            correction, reason = self._zero, "bad_command"
        elif proposal.source is not Source.LEARNER:
            correction, reason = self._towards(self._zero, before), proposal.reason
        else:
            wanted = self._wanted(proposal, observation.advice)
            correction, reason = self._towards(wanted, before), proposal.reason
            reason = "teacher_holds" if wanted.any() and not correction.any() else reason
        self._correction_ends_sec = self._opened_sec + _CORRECTION_PERIODS * self.rules.period_sec
        self._chosen, self._reason = chosen, reason
        self.presence(now_sec)
        self._correction = correction if chosen == self.teacher else self._zero
        return self.command(now_sec)

    def command(self, now_sec: float) -> Verdict:
        """What the robot should have now. Ask again whenever someone has spoken."""
        verdict = self._choose(now_sec)
        if verdict.source is not Source.LEARNER:
            self._correction = self._zero
        if self.teacher:
            verdict = replace(verdict, teacher=self.teacher)
        if self.presence(now_sec) is not Presence.UNHEARD:
            stands_in = verdict.source is Source.TEACHER and self.teacher > 0
            self._driving = stands_in or verdict.source in (Source.LEARNER, Source.FALLBACK)
        return verdict

    def _choose(self, now_sec: float) -> Verdict:
        presence, advice, allowance = (
            self.presence(now_sec),
            self.advice.action,
            self.rules.allowance,
        )
        if self._person_drives(now_sec):
            return Verdict(self._person[0], Source.HUMAN, "takeover")
        if presence is Presence.GONE or (self.teacher and self.rules.transparent and self._veto()):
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
        undisturbed = self.latch == "teacher_missing" and not self.paused
        ours = self._driving and (undisturbed or self.teacher > 0)
        if stop is None or (self.rules.transparent and not ours):
            return Verdict(EMPTY, Source.NONE, "teacher_missing")
        action = np.where(np.isnan(stop), last, stop) if len(last) else stop
        return Verdict(action, Source.FALLBACK, "teacher_missing")

    def _turn_to_speaker(self, now_sec: float) -> None:
        """A correction is meant for one teacher's advice, and goes with that teacher."""
        chosen = self._chosen if now_sec <= self._correction_ends_sec else 0
        speaker = self._advisers.speaker(chosen, self.teacher, now_sec, armed=self.armed)
        if speaker != self.teacher:
            self.teacher, self.advice, self._correction = speaker, self.advices[speaker], self._zero

    def _is_sound(self, proposal: Choice) -> bool:
        vectors = [proposal.action] if proposal.source is Source.LEARNER else []
        vectors += [proposal.advice] if proposal.teacher else []
        known = proposal.teacher < len(self.advices) and 0 <= proposal.teacher_weight <= 1
        return known and all(len(v) == len(self._zero) and np.isfinite(v).all() for v in vectors)

    def _wanted(self, proposal: Choice, advice: Array) -> Array:
        """The correction that the learner asks for."""
        bounds, advice = self.rules.task.actions, proposal.advice if proposal.teacher else advice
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
            for advice in self.advices:
                advice.excuse(gap_sec - self.rules.period_sec, now_sec)


def _kept_by(ruling: Ruling) -> Box | None:
    if not ruling.rules:
        return None
    lows, highs = [rule.low for rule in ruling.rules], [rule.high for rule in ruling.rules]
    return Box(np.max(lows, axis=0), np.min(highs, axis=0))
