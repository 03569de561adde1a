"""What the robot really got, where something after us can change the command."""

import math
from collections import deque

import numpy as np

from prsrl_ros.learning.experience import EMPTY, Array, Source
from prsrl_ros.robot.arbiter import Verdict
from prsrl_ros.robot.rules import Rules

_TOLERANCE = 0.02  # of the bounds' width


class Downstream:
    """A smoother only ever moves from its last output towards a recent command of ours.

    Anything else is the work of someone else, such as a joystick or a collision monitor, and
    counts as a person's step: neither the teacher nor the learner is judged by it.
    """

    def __init__(self, rules: Rules, max_age_sec: float) -> None:
        self._rules = rules
        self._max_age_sec = max_age_sec
        self._tolerance = _TOLERANCE * (rules.task.actions.high - rules.task.actions.low)
        self._sent: deque[tuple[float, Array]] = deque()
        self._action = self._explained = EMPTY
        self._heard_sec = -math.inf

    def note_sent(self, action: Array, now_sec: float) -> None:
        sent = self._sent
        if len(action):
            sent.append((now_sec, action))
        while len(sent) > 1 and not 0 <= now_sec - sent[0][0] <= self._max_age_sec:
            sent.popleft()

    def hear(self, action: Array, now_sec: float) -> None:
        """An empty action is one that could not be read."""
        self._action, self._heard_sec = action, now_sec

    def applied(self, verdict: Verdict, now_sec: float) -> Verdict | None:
        """`verdict` as it came out at the robot, or None if that is not known."""
        action, allowance = self._action, self._rules.allowance
        if not len(action):
            return None
        at_rest = allowance is not None and allowance.may_rest(action)
        if now_sec - self._heard_sec > self._max_age_sec and not at_rest:
            return None
        before = [self._explained] if len(self._explained) else []
        causes = np.array([sent for _, sent in self._sent] + before or [action])
        low, high = causes.min(axis=0) - self._tolerance, causes.max(axis=0) + self._tolerance
        explained = ((low <= action) & (action <= high)).all()
        # Kept strictly between its causes, so that it cannot creep along after someone else.
        self._explained = (
            action.clip(causes.min(axis=0), causes.max(axis=0)) if explained else EMPTY
        )
        return Verdict(action, verdict.source if explained else Source.HUMAN, verdict.reason)
