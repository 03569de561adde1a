"""The latest messages of one input, and whether they can be believed."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from prsrl_ros.errors import InputError, unknown
from prsrl_ros.robot.config import RobotConfig
from prsrl_ros.robot.expressions.scope import Change, Reading
from prsrl_ros.robot.field_group import FieldGroup
from prsrl_ros.robot.signals import Input, Kind

_MAX_SENDERS = 64


@dataclass(eq=False, slots=True)
class _Sender:
    """The messages that carry one set of joints. On most topics that is all of them."""

    slots: list[int]  # of the signals that it gives
    group: FieldGroup | None  # of those, if they are all plain numbers
    unread: Any = None
    fault: str | None = None  # of the latest message
    stamp_sec: float | None = None
    heard_sec: float = 0.0
    news_sec: float = 0.0


class Feed:
    """Reads fields only when sampled, so a sensor much faster than the control rate is cheap.

    Several drivers may share a topic of joints. Each joint then has the age of its own messages.
    """

    def __init__(self, source: Input, config: RobotConfig, readings: list[Reading]) -> None:
        self.source = source
        self.senders: dict[frozenset[str], _Sender] = {}
        self._signals = {n: s for n, s in enumerate(config.signals) if s.input is source}
        self._by_joint = next((s.field for s in self._signals.values() if s.field.joint), None)
        self._readings = readings
        self._period_sec = config.spec.period_sec
        self._check_stamp = source.check_stamp and source.name not in config.setpoint_inputs
        self._is_px4 = source.type.startswith("px4_msgs/")
        self._jump_checks = [
            (entry.measured.reads[0].slot, entry, Change())
            for entry in config.state
            if entry.max_jump < math.inf and (s := entry.measured.signal) and s.input is source
        ]
        self._givers: dict[int, _Sender] = {}  # who last gave each signal
        self._needed: list[_Sender] = []
        self._changed_sec = math.inf

    def receive(self, message: Any, now_sec: float) -> None:
        self._changed_sec = min(self._changed_sec, now_sec)  # The clock may have jumped back.
        sender = self._sender(message)
        if sender.slots or not self._signals:
            self._need(sender)
        sender.heard_sec = now_sec
        stamp_sec = _stamp_sec(message, self._is_px4) if self._check_stamp else None
        if stamp_sec is None or stamp_sec != sender.stamp_sec:
            sender.unread, sender.stamp_sec, sender.news_sec = message, stamp_sec, now_sec

    def problem(self, now_sec: float) -> str | None:
        """Why its readings cannot be used now, or None if they can."""
        if not self.senders:
            return "is missing: no message yet"
        if len(self._givers) < len(self._signals):
            absent = next(s for slot, s in self._signals.items() if slot not in self._givers)
            heard = sorted({joint for joints in self.senders for joint in joints})
            return f"is missing {absent.path}: {unknown('joint', absent.field.joint or '', heard)}"
        for sender in self._needed:
            if problem := self._lateness(sender, now_sec):
                return problem
        for sender in self._needed:
            if sender.unread is not None:
                sender.fault, sender.unread = self._read(sender), None
        if fault := next((sender.fault for sender in self._needed if sender.fault), None):
            return fault
        if (age := now_sec - self._changed_sec) > self.source.frozen_after_sec:
            return f"is frozen: its values have not changed for {age:.3g} s"
        return None

    def _sender(self, message: Any) -> _Sender:
        try:
            joints = frozenset(self._by_joint.joints_in(message) if self._by_joint else ())
            named = True
        except InputError:  # which reading it will report
            joints, named = frozenset(), False
        if joints not in self.senders:
            if len(self.senders) >= _MAX_SENDERS:
                del self.senders[min(self.senders, key=lambda old: self.senders[old].heard_sec)]
            carried = {slot for slot, s in self._signals.items() if s.field.joint in joints}
            ours = bool(carried) or not self._by_joint
            slots = [
                slot
                for slot, signal in self._signals.items()
                if not named or slot in carried or (ours and not signal.field.joint)
            ]
            signals = [self._signals[slot] for slot in slots]
            plain = all(signal.kind is Kind.NUMBER for signal in signals)
            group = FieldGroup([signal.field for signal in signals]) if plain else None
            self.senders[joints] = _Sender(slots, group)
        return self.senders[joints]

    def _need(self, sender: _Sender) -> None:
        if self._needed != [sender]:
            self._givers |= dict.fromkeys(sender.slots, sender)
            self._needed = list(dict.fromkeys([*self._givers.values(), sender]))

    def _lateness(self, sender: _Sender, now_sec: float) -> str | None:
        allowed_sec = self.source.max_age_sec
        if sender.news_sec > now_sec + self._period_sec and allowed_sec < math.inf:
            self.senders, self._givers, self._needed = {}, {}, []
            return "is stale: the clock has jumped back since its last message"
        if (age := now_sec - sender.heard_sec) > allowed_sec:
            about = f" with {self._signals[sender.slots[0]].path}" if len(self.senders) > 1 else ""
            return f"is stale: no message{about} for {age:.3g} s (max_age_sec is {allowed_sec:.3g})"
        if (age := now_sec - sender.news_sec) > allowed_sec:
            return f"is frozen: it has repeated one header stamp for {age:.3g} s (check_stamp)"
        return None

    def _read(self, sender: _Sender) -> str | None:
        message, heard_sec = sender.unread, sender.news_sec
        slots = [slot for slot in sender.slots if self._givers[slot] is sender]
        group = sender.group if slots == sender.slots else None
        try:
            values = (group and group.read(message)) or [
                self._signals[slot].read(message) for slot in slots
            ]
        except InputError as error:
            return f"is not usable: {error}"
        watched, taken_sec = self.source.frozen_after_sec < math.inf, sender.stamp_sec or heard_sec
        for slot, value in zip(slots, values, strict=True):
            reading = self._readings[slot]
            if watched and not _same(value, reading.value):
                self._changed_sec = max(self._changed_sec, heard_sec)
            reading.value, reading.message = value, message
            reading.heard_sec, reading.taken_sec = heard_sec, taken_sec
        jumps = []
        for slot, entry, change in self._jump_checks:
            if self._givers[slot] is sender:
                name = self._signals[slot].path
                jumps.append(entry.jump(name, change, self._readings[slot].value, heard_sec))
        return next(filter(None, jumps), None)


def _same(new: Any, old: Any) -> bool:
    if isinstance(new, tuple) and isinstance(old, tuple):
        return all(map(_same, new, old))
    if isinstance(new, np.ndarray):
        return old is not None and np.array_equal(new, old, equal_nan=True)
    return bool(new == old)


def _stamp_sec(message: Any, px4: bool) -> float | None:
    """None for a message that has no stamp, or whose sender leaves it at zero."""
    if px4:
        return getattr(message, "timestamp", 0) / 1e6 or None
    stamp = getattr(getattr(message, "header", None), "stamp", None)
    return (stamp.sec + stamp.nanosec / 1e9 or None) if stamp else None
