"""The multiplexer's rule: the controller has the robot, except while a run keeps claiming it."""

import math
from collections.abc import Callable
from typing import Generic, TypeVar

Message = TypeVar("Message")

OVERRIDE_SUFFIX = "/override"
"""Appended to the robot's command topic, it names the topic on which a run claims the robot."""

CLAIM_PERIODS = 2.5  # a run that sends nothing for this long has lost the robot
ANSWER_PERIODS = 0.8  # and so has one that keeps a message of the controller's waiting this long


class Switch(Generic[Message]):
    """It never looks into a message. Call `release` when the time is `due_sec`."""

    def __init__(self, send: Callable[[Message], None]) -> None:
        self.due_sec = math.inf
        self._send = send
        self._latest: Message | None = None  # the controller's
        self._heard_sec = -math.inf
        self._withheld = False
        self._corrects = False
        self._period_sec = 0.0

    def hear_controller(self, message: Message, now_sec: float) -> None:
        self._latest, self._heard_sec, self._withheld = message, now_sec, True
        if math.isinf(self.due_sec) or now_sec >= self.due_sec:
            self.release(now_sec)
        elif self._corrects:
            self.due_sec = min(self.due_sec, now_sec + ANSWER_PERIODS * self._period_sec)

    def override(self, message: Message, corrects: bool, period_sec: float, now_sec: float) -> None:
        """`corrects` if it is the controller's message with a correction, and not a stop."""
        self._corrects, self._period_sec = corrects, period_sec
        self.due_sec = now_sec + CLAIM_PERIODS * period_sec
        self._send(message)

    def release(self, now_sec: float) -> None:
        """A robot may keep its last command for ever, so a correction is taken back.

        A stop or a person's command stays, unless the controller has just spoken.
        """
        fresh = now_sec - self._heard_sec <= CLAIM_PERIODS * self._period_sec
        if self._latest is not None and (self._corrects or (self._withheld and fresh)):
            self._send(self._latest)
        self.due_sec, self._corrects, self._withheld = math.inf, False, False
