"""The latest message of one input, and whether it can be believed."""

import math
from collections.abc import Sequence
from typing import Any

from prsrl_ros.errors import InputError
from prsrl_ros.robot.config import RobotConfig
from prsrl_ros.robot.entries import Input
from prsrl_ros.robot.fields import Field, wrapped


class Feed:
    """Reads fields only when sampled, so a sensor much faster than the control rate is cheap."""

    def __init__(self, source: Input, config: RobotConfig) -> None:
        self.source = source
        self.fields: list[Field] = [s.field for s in config.signals if s.input is source]
        self.values: Sequence[float] = ()  # of `fields`
        self._period_sec = config.spec.period_sec
        self._check_stamp = source.check_stamp and source.name not in config.setpoint_inputs
        self._jump_checks = [
            (self.fields.index(entry.measured.field), entry)
            for entry in config.state
            if entry.measured.input is source and entry.max_jump < math.inf
        ]
        self._unread: Any = None
        self._fault: str | None = None  # of the latest message
        self._stamp: tuple[int, int] | None = None
        self._heard_sec: float | None = None
        self._news_sec = self._values_sec = self._changed_sec = 0.0

    def receive(self, message: Any, now_sec: float) -> None:
        self._changed_sec = min(self._changed_sec, now_sec)  # The clock may have jumped back.
        self._heard_sec = now_sec
        stamp = _stamp(message) if self._check_stamp else None
        if stamp is None or stamp != self._stamp:
            self._unread, self._stamp, self._news_sec = message, stamp, now_sec

    def problem(self, now_sec: float) -> str | None:
        """Why `values` cannot be used now, or None if they can."""
        if self._heard_sec is None:
            return "is missing: no message yet"
        allowed_sec = self.source.max_age_sec
        if self._news_sec > now_sec + self._period_sec and allowed_sec < math.inf:
            self._heard_sec, self._stamp, self.values = None, None, ()
            return "is stale: the clock has jumped back since its last message"
        if (age := now_sec - self._heard_sec) > allowed_sec:
            return f"is stale: no message for {age:.3g} s (max_age_sec is {allowed_sec:.3g})"
        if (age := now_sec - self._news_sec) > allowed_sec:
            return f"is frozen: it has repeated one header stamp for {age:.3g} s (check_stamp)"
        if self._unread is not None:
            self._fault, self._unread = self._read(self._unread), None
        if not self._fault and (age := now_sec - self._changed_sec) > self.source.frozen_after_sec:
            return f"is frozen: its values have not changed for {age:.3g} s"
        return self._fault

    def _read(self, message: Any) -> str | None:
        try:
            values = [field.read(message) for field in self.fields]
        except InputError as error:
            return f"is not usable: {error}"
        jump = self._jump(values) if self.values else None
        if values != self.values:
            self._changed_sec = self._news_sec
        self.values, self._values_sec = values, self._news_sec
        return jump

    def _jump(self, values: list[float]) -> str | None:
        """A value that jumped is believed once the next message agrees with it."""
        periods = max((self._news_sec - self._values_sec) / self._period_sec, 1.0)
        for index, entry in self._jump_checks:
            change = values[index] - self.values[index]
            if entry.wrap or entry.measured.field.angle:
                change = wrapped(change)
            if abs(change) > entry.max_jump * periods:
                return (
                    f"jumped: {entry.measured.field} changed by {change:.3g} "
                    f"(max_jump is {entry.max_jump:g})"
                )
        return None


def _stamp(message: Any) -> tuple[int, int] | None:
    """None for a message that has no header, or whose sender leaves the stamp at zero."""
    stamp = getattr(getattr(message, "header", None), "stamp", None)
    return (stamp.sec, stamp.nanosec) if stamp and (stamp.sec or stamp.nanosec) else None
