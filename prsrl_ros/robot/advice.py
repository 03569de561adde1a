"""The teacher's latest advice, and what its silence means."""

import math
from enum import Enum, auto

from prsrl_ros.learning.experience import EMPTY, Array
from prsrl_ros.robot.rules import Rules


class Presence(Enum):
    LIVE = auto()
    UNHEARD = auto()  # since a stall of our own
    UNREADABLE = auto()  # a controller that still commands, but with no action that we can read
    IDLE = auto()  # a controller that came to rest and fell silent, or has not begun
    GONE = auto()


class Advice:
    def __init__(self, rules: Rules) -> None:
        self.action = EMPTY
        self.repeated = False  # it is the same as the one before
        self.steady = False  # the one before was still fresh when it came
        self._rules = rules
        self._sent_sec = self._expires_sec = self._woke_sec = -math.inf
        self._refused = False

    def hear(self, action: Array, sent_sec: float) -> None:
        self.repeated = action.tolist() == self.action.tolist()
        self.steady = sent_sec <= self._expires_sec or not self._rules.transparent
        self.action, self._sent_sec, self._refused = action, sent_sec, False
        self._expires_sec = max(self._expires_sec, sent_sec + self._rules.advice_max_age_sec)

    def refuse(self) -> None:
        """The teacher's last word was no action, so its earlier advice no longer stands."""
        self._refused = True

    def excuse(self, stall_sec: float, now_sec: float) -> None:
        """We were not listening, so that time does not count as the teacher's silence."""
        if now_sec - stall_sec <= self._expires_sec:
            self._expires_sec += stall_sec
            self._woke_sec = now_sec

    def shift_clock(self, jump_sec: float) -> None:
        """The clock jumped: what was fresh just before still is."""
        self._sent_sec += jump_sec
        self._expires_sec += jump_sec
        self._woke_sec += jump_sec

    @property
    def at_rest(self) -> bool:
        """Whether silence from here on would be idleness."""
        rules = self._rules
        if self._refused or rules.allowance is None or not rules.transparent:
            return False
        return not len(self.action) or rules.allowance.may_rest(self.action)

    def may_be_idle(self, now_sec: float) -> bool:
        """Whether it is at rest and has missed a period, though not yet its allowed age."""
        return self.at_rest and now_sec - self._sent_sec > self._rules.period_sec

    def presence(self, now_sec: float) -> Presence:
        if self._refused:
            return Presence.UNREADABLE if self._rules.transparent else Presence.GONE
        if now_sec > self._expires_sec:
            return Presence.IDLE if self.at_rest else Presence.GONE
        return Presence.UNHEARD if self._sent_sec < self._woke_sec else Presence.LIVE
