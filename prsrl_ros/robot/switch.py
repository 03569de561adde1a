"""The multiplexer's rule: the controller has the robot, except while a run keeps claiming it."""

import math
from collections.abc import Callable
from typing import Generic, TypeVar

from prsrl_ros.errors import InputError

Message = TypeVar("Message")

OVERRIDE_SUFFIX = "/override"
"""Appended to the robot's command topic, it names the topic on which a run claims the robot."""

CLAIM_PERIODS = 2.5  # a run that sends nothing for this long has lost the robot
_LONGEST_SEC = 1e6


class Switch(Generic[Message]):
    """It never looks into a message itself. Call `release` when the time is `due_sec`."""

    def __init__(self, send: Callable[[Message], None]) -> None:
        self.due_sec = math.inf
        self._send = send
        self._latest: Message | None = None  # the controller's
        self._heard_sec = -math.inf
        self._withheld = False
        self._edit: Callable[[Message], Message | None] | None = None
        self._corrected = False  # what the robot last got
        self._period_sec = 0.0

    def hear_controller(self, message: Message, now_sec: float) -> None:
        self._latest, self._heard_sec, self._withheld = message, now_sec, True
        if math.isinf(self.due_sec) or now_sec >= self.due_sec:
            self.release(now_sec)
        elif self._edit:
            self._send_corrected(now_sec)

    def correct(
        self,
        edit: Callable[[Message], Message | None],
        lasts_sec: float,
        max_age_sec: float,
        now_sec: float,
    ) -> None:
        """Send what `edit` makes of the controller's latest message, and of those that follow.

        Where it gives None, as for a stop, the controller has the robot back. A message
        older than `max_age_sec` is not repeated: the run may hear a controller that we do not.
        """
        _check_span(lasts_sec)
        if now_sec - self._heard_sec <= max_age_sec:
            self._edit, self.due_sec = edit, now_sec + lasts_sec
            self._send_corrected(now_sec)

    def override(
        self, message: Message, period_sec: float, now_sec: float, *, corrects: bool = False
    ) -> None:
        """Send a stop, or a person's or another teacher's command, in the controller's place."""
        _check_span(period_sec)
        self._period_sec, self.due_sec = period_sec, now_sec + CLAIM_PERIODS * period_sec
        self._edit, self._corrected = None, corrects
        self._send(message)

    def release(self, now_sec: float) -> None:
        """A robot may keep its last command for ever, so a correction is taken back.

        A stop or a person's command stays, unless the controller has just spoken.
        """
        fresh = now_sec - self._heard_sec <= CLAIM_PERIODS * self._period_sec
        if self._latest is not None and (self._corrected or (self._withheld and fresh)):
            self._send(self._latest)
        self.due_sec, self._edit, self._corrected, self._withheld = math.inf, None, False, False

    def _send_corrected(self, now_sec: float) -> None:
        edited = self._edit(self._latest) if self._edit and self._latest is not None else None
        if edited is None:
            self.release(now_sec)
        else:
            self._corrected, self._withheld = True, False
            self._send(edited)


def _check_span(span_sec: float) -> None:
    """A claim without an end would outlive the run that made it."""
    if not 0 <= span_sec <= _LONGEST_SEC:
        raise InputError(f"its time must be from 0 to {_LONGEST_SEC:g} s, not {span_sec:g}")
